package text

import (
	"encoding/json"
	"testing"
)

func TestJSONIsSafeOnATerminalAndDecodesTheSame(t *testing.T) {
	const words = "a\x1b[1m \x7f \u009b2J \u202eb\u2066 <é€→>"
	line, err := JSONLine(map[string]string{words: words})
	var decoded map[string]string
	if err != nil || json.Unmarshal(line, &decoded) != nil || decoded[words] != words {
		t.Fatalf("%q does not decode to what was encoded: %v", line, err)
	}
	const escaped = `"a\u001b[1m \u007f \u009b2J \u202eb\u2066 <é€→>"`
	if want := "{" + escaped + ":" + escaped + "}\n"; string(line) != want {
		t.Errorf("got %q, want %q", line, want)
	}
}
