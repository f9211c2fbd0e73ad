package mcpserver

import (
	"bufio"
	"bytes"
	"encoding/json"
	"testing"
)

// FuzzFraming splits any input into lines as bytes.Lines does, and answers what it refuses with valid JSON.
func FuzzFraming(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":1,"method":"ping"}` + "\r\n\n" + `{"params":{"name":"x"},"id":"a\"b"}`, `{"id":{"a":1},"method":7}`, "\xff\n{", "",
	} {
		f.Add([]byte(seed), uint16(20))
	}
	f.Fuzz(func(t *testing.T, input []byte, limit uint16) {
		lines := bufio.NewReaderSize(bytes.NewReader(input), 16)
		for want := range bytes.Lines(input) {
			line, whole, _ := readLine(lines, int(limit))
			if whole != (len(want) <= int(limit)) || (whole && !bytes.Equal(line, want)) {
				t.Fatalf("%q was read as %q, whole: %v", want, line, whole)
			}
			for _, refusal := range []any{protocolError(idAtEdges(line), 1, tooLarge), readEnvelope(line).refusal()} {
				if encoded, err := json.Marshal(refusal); err != nil || len(encoded) > 10*MaxName {
					t.Fatalf("the refusal of %q is %q: %v", line, encoded, err)
				}
			}
		}
	})
}
