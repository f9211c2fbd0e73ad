package editor

import (
	"context"
	"encoding/json"
	"io"
	"testing"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/testbed"
)

// hoverOnly describes every symbol, and fails to find any definition.
type hoverOnly struct {
	lsp.Server
	failure error
}

func (hoverOnly) Info() lsp.Info {
	yes := json.RawMessage("true")
	return lsp.Info{Name: "hover", Unit: document.UTF16, Capabilities: map[string]json.RawMessage{"hoverProvider": yes, "definitionProvider": yes}}
}

func (s hoverOnly) Request(_ context.Context, method string, _, result any) error {
	if method == "textDocument/hover" {
		return json.Unmarshal([]byte(`{"contents": "its value"}`), result)
	}
	return s.failure
}

func TestAHoverIsWithheldIfItsSourceCouldNotBeChecked(t *testing.T) {
	for failure, want := range map[error]string{io.ErrUnexpectedEOF: "", &lsp.Error{Message: "no definition"}: "its value"} {
		b := newEditBed(t)
		b.server = hoverOnly{failure: failure}
		v, err := b.finder.Open(t.Context(), b.folder)
		testbed.Must(t, err)
		hover, err := HoverAt(t.Context(), v, Place{File: "p.go", Line: 1, Column: 9})
		v.Close()
		if hover.Contents != want || (err != nil) != (want == "") {
			t.Errorf("after %v, the hover is %q: %v", failure, hover.Contents, err)
		}
	}
}
