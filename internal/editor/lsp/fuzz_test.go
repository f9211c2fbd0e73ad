package lsp

import (
	"encoding/json"
	"testing"
)

// FuzzResults decodes anything that a server might answer, in each of the forms that have decoders of ours, and uses it.
func FuzzResults(f *testing.F) {
	for _, seed := range []string{
		`[{"uri":"file:///a%20b","range":{"start":{"line":1}}},{"targetUri":"file:///b"}]`, `{"name":"x","kind":99,"location":{"uri":"x"}}`,
		`[{"language":"go","value":"x"},"y"]`, `{"documentChanges":[{"kind":"rename"},{"textDocument":{"uri":"file:///a"},"edits":[{}]}],"changes":{"a":[]}}`,
		`{"title":"t","command":{"command":"c"}}`, "null", "[null]",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var locations List[Location]
		var symbols List[Kept[Symbol]]
		var action Action
		var edit WorkspaceEdit
		for _, into := range []any{&locations, &symbols, &action, &edit, new(Markup)} {
			_ = json.Unmarshal(data, into)
		}
		for _, location := range locations {
			uri, _ := location.Target()
			uri.Path()
		}
		for _, symbol := range symbols {
			symbol.Value.Target()
			symbol.Value.Extent()
			symbol.Value.KindName()
			if kept, err := json.Marshal(symbol); err != nil || !json.Valid(kept) {
				t.Fatalf("%s can't go back to its server: %v", data, err)
			}
		}
		action.Runs()
		edit.InOrder()
	})
}
