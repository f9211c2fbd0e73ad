package doctor

import (
	"strings"
	"testing"

	"session-bridge/internal/agent"
)

func TestAnotherVersionOfAnAgentIsNamed(t *testing.T) {
	for version, want := range map[string]string{"1.19.0": "ok X 1.19.0", "1.2.9": "warn X 1.2.9 is older", "2.0.0": "ok X 2.0.0 is newer", "": "warn the version"} {
		check := judgeRelease("x", agent.Release{Title: "X", Tested: "1.19.5"}, version, true)
		said := string(check.Status) + " " + check.Detail + check.Fix
		if !strings.HasPrefix(said, want) || strings.Contains(said, "next prompt") == (version == "1.19.0") {
			t.Errorf("%q: got %s", version, said)
		}
	}
}
