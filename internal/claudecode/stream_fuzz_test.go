package claudecode

import (
	"encoding/json"
	"testing"
)

// FuzzStreamLine reads any line of the client's output. A text that it keeps in pieces is the one that the decoder gives.
func FuzzStreamLine(f *testing.F) {
	for _, seed := range []string{
		`{"type":"result","result":"a\ud83d\ude00\n","errors":["x",7],"permission_denials":[{"tool_input":{"command":"ls"}}]}`,
		`{"type":"assistant","message":{"content":[{"type":"tool_result","content":[{"type":"text","text":"\u00e9"}]}]}}`, `{"result":null}`, "{", "",
	} {
		f.Add([]byte(seed), uint8(3))
	}
	f.Fuzz(func(t *testing.T, line []byte, size uint8) {
		message := ParseStreamLine(line)
		var whole struct{ Result string }
		if message == nil || json.Unmarshal(line, &whole) != nil || whole.Result == "" {
			return
		}
		got := ""
		for rest := message.Result; len(rest) > 0; {
			var piece string
			piece, rest = rest.cut(1 + int(size))
			got += piece
		}
		if got != whole.Result {
			t.Fatalf("got %q, want %q", got, whole.Result)
		}
	})
}
