package overlap

import "testing"

func TestOnlyMacOSComposesTheAccentsOfAName(t *testing.T) {
	const decomposed, composed = "cafe\u0301.md", "caf\u00e9.md"
	if mac, linux := asGitSpells(decomposed, "darwin"), asGitSpells(decomposed, "linux"); mac != composed || linux != decomposed {
		t.Fatalf("macOS has %+q, and Linux %+q", mac, linux)
	}
}
