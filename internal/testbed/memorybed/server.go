package memorybed

import (
	"context"
	"encoding/json"
	"go/format"
	"go/importer"
	"go/token"
	"go/types"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/text"
)

// ServerName is the name of the window's language server.
const ServerName = "go/types"

// checker is a language server for one Go module, without code actions or build tags.
type checker struct {
	window    *Window
	positions *token.FileSet
	standard  types.Importer
	last      *program
}

func newChecker(w *Window) *checker {
	positions := token.NewFileSet()
	return &checker{window: w, positions: positions, standard: importer.ForCompiler(positions, "source", nil)}
}

func (c *checker) Info() lsp.Info {
	info := lsp.Info{Name: ServerName, Unit: document.Bytes, Capabilities: map[string]json.RawMessage{}}
	for _, feature := range []string{
		"definition", "references", "implementation", "hover", "documentSymbol", "workspaceSymbol",
		"callHierarchy", "rename", "documentFormatting", "diagnostic",
	} {
		info.Capabilities[feature+"Provider"] = json.RawMessage("true")
	}
	return info
}

func (c *checker) Run(context.Context, lsp.Command) ([]lsp.WorkspaceEdit, error) {
	return nil, &lsp.Error{Message: "there are no commands"}
}

func (c *checker) Pushes(context.Context, string) (lsp.Pushes, error) { return lsp.Pushes{}, nil }

// request has the parameters of every method.
type request struct {
	TextDocument   struct{ URI lsp.URI }
	Position       document.Position
	Item           *lsp.Symbol
	Query, NewName string
}

// Request goes through JSON both ways, as with a real server.
func (c *checker) Request(_ context.Context, method string, params, result any) error {
	var r request
	if err := recode(params, &r); err != nil {
		return err
	}
	answer, err := c.program().answer(method, r)
	if err != nil {
		return &lsp.Error{Message: err.Error()}
	}
	return recode(answer, result)
}

func recode(from, to any) error {
	encoded, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, to)
}

func (p *program) answer(method string, r request) (any, error) {
	uri, at := r.TextDocument.URI, r.Position
	switch method {
	case "workspace/symbol":
		return p.symbols(func(s *lsp.Symbol) bool { return text.ContainsFold(s.Name, r.Query) }), nil
	case "textDocument/documentSymbol":
		return p.symbols(func(s *lsp.Symbol) bool { return s.URI == uri }), nil
	case "textDocument/diagnostic":
		return lsp.Object{"items": p.errors[uri.Path()]}, nil
	case "textDocument/formatting":
		before := document.NewMapper(p.texts[uri.Path()])
		after, err := format.Source([]byte(before.Text))
		return []lsp.TextEdit{{Range: before.Range(0, len(before.Text), document.Bytes), NewText: string(after)}}, err
	}
	if r.Item != nil {
		uri, at = r.Item.Target()
	}
	if object := p.objectAt(uri, at); object != nil {
		return p.answerAbout(object, method, r.NewName), nil
	}
	return nil, nil
}

func (p *program) answerAbout(object types.Object, method, newName string) any {
	switch method {
	case "textDocument/definition":
		return p.declaration(object)
	case "textDocument/references":
		return p.references(object)
	case "textDocument/implementation":
		return p.implementations(object)
	case "textDocument/prepareCallHierarchy":
		return p.symbol(object)
	case "callHierarchy/incomingCalls", "callHierarchy/outgoingCalls":
		return p.calls(object, method == "callHierarchy/outgoingCalls")
	case "textDocument/hover":
		contents := []string{types.ObjectString(object, unqualified)}
		if constant, ok := object.(*types.Const); ok {
			contents[0] += " = " + constant.Val().String()
		} else if function := p.functionAround(object.Pos()); function != nil && function.Name.Pos() == object.Pos() {
			contents = append(contents, function.Doc.Text())
		}
		return lsp.Object{"contents": contents}
	case "textDocument/rename":
		edit := lsp.WorkspaceEdit{Changes: map[lsp.URI][]lsp.TextEdit{}}
		for _, use := range p.references(object) {
			edit.Changes[use.URI] = append(edit.Changes[use.URI], lsp.TextEdit{Range: use.Range, NewText: newName})
		}
		return edit
	}
	return nil
}
