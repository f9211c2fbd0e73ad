package editor

import (
	"context"
	"slices"
	"strings"

	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
	"session-bridge/internal/workspace"
)

// Relation is a way from a symbol to places. The values are LSP's method names.
type Relation string

// The relations.
const (
	Definition      Relation = "definition"
	References      Relation = "references"
	Implementations Relation = "implementation"
)

// Related are the places that a symbol has a Relation to.
type Related struct {
	Locations
	// DynamicImports are further matches of the name, in files that load its
	// module at run time. No language server can tell whether they are uses.
	DynamicImports []Location `json:"dynamicImports,omitempty"`
}

// Related fails with fault.NotFound rather than give an empty list.
func (e *Editor) Related(ctx context.Context, relation Relation, place Place, offset int) (found Related, err error) {
	var all []Location
	complete, err := e.patiently(ctx, func(ctx context.Context) error {
		at, err := e.find(ctx, place)
		if err == nil && relation != Definition {
			err = e.openMentions(ctx, at, false)
		}
		if err == nil {
			all, err = e.related(ctx, relation, at)
		}
		if err == nil && (relation == Implementations || (relation == References && !e.staysInItsFile(ctx, at, all))) {
			all, err = e.withOutsiders(ctx, relation, at, all)
		}
		if err == nil && len(all) == 0 && e.withheld {
			err = outOfReach(at, string(relation))
		} else if err == nil && len(all) == 0 {
			err = nothingAt(at, string(relation))
		}
		if err == nil && relation == References {
			found.DynamicImports, err = e.dynamicUses(ctx, at, all)
		}
		return err
	})
	found.Locations = e.pageOf(all, offset, complete)
	return found, err
}

func (e *Editor) ask(ctx context.Context, relation Relation, at spot) (lsp.Server, []lsp.Location, error) {
	server, err := e.server(ctx, at.path, string(relation)+"Provider")
	if err != nil {
		return nil, nil, err
	}
	params := at.params(server)
	if relation == References {
		params["context"] = lsp.Object{"includeDeclaration": true}
	}
	var places lsp.List[lsp.Location]
	err = lsp.Ask(ctx, server, "textDocument/"+string(relation), params, &places)
	return server, places, err
}

func (e *Editor) related(ctx context.Context, relation Relation, at spot) ([]Location, error) {
	server, places, err := e.ask(ctx, relation, at)
	if err != nil {
		return nil, err
	}
	return e.locator(server).locateAll(ctx, places), nil
}

func nothingAt(at spot, what string) error {
	if at.name() == "" {
		return fault.New(fault.NotFound, "no name stands at that column of line %d", at.line()).WithHint("Give symbol instead, and nothing needs counting.")
	}
	return fault.New(fault.NotFound, "the language server knows no %s for %q on line %d", what, at.name(), at.line()).
		WithHint("code_symbols gives the file's outline, and editor_search finds plain text.")
}

func outOfReach(at spot, what string) error {
	return fault.New(fault.Denied, "the %s of %s lies in a secret file, or behind a link out of the workspace", what, at.name()).WithHint("Ask the user for what you need.")
}

// Hover is a symbol's signature and documentation, as Markdown.
type Hover struct {
	Contents string `json:"contents"`
	Complete bool   `json:"complete"`
}

// Hover refuses a symbol of a file that is off limits, whose value it could show.
func (e *Editor) Hover(ctx context.Context, place Place) (found Hover, err error) {
	found.Complete, err = e.patiently(ctx, func(ctx context.Context) error {
		at, err := e.find(ctx, place)
		if err != nil {
			return err
		}
		server, err := e.server(ctx, at.path, "hoverProvider")
		if err != nil {
			return err
		}
		var hover struct{ Contents lsp.Markup }
		if err := lsp.Ask(ctx, server, "textDocument/hover", at.params(server), &hover); err != nil {
			return err
		}
		_, definitions, _ := e.ask(ctx, Definition, at)
		for _, place := range definitions {
			if err := e.mayDescribe(at, place); err != nil {
				return err
			}
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if found.Contents = strings.TrimSpace(text.Head(string(hover.Contents), maxText)); found.Contents == "" {
			return nothingAt(at, "description")
		} else if len(hover.Contents) > maxText {
			e.note("The description is cut. code_definition leads to its source.")
		}
		return nil
	})
	return found, err
}

func (e *Editor) mayDescribe(at spot, definition lsp.Location) error {
	uri, _ := definition.Target()
	switch named := uri.Path(); {
	case named == "":
	case e.offLimits(named, workspace.Real(named)) != "":
		return outOfReach(at, "definition")
	case e.ForPeer && e.external(workspace.Real(named)):
		return fault.New(fault.Denied, "%s is defined in a dependency, whose text peers don't get", at.name()).WithHint("code_definition names its file.")
	}
	return nil
}

// Call is a function that calls, or is called by, the one asked about.
type Call struct {
	Symbol
	// Sites are where the calls are written.
	Sites []Location `json:"sites"`
}

// Calls is one level of a call hierarchy.
type Calls struct {
	Calls []Call `json:"calls"`
	Page
}

// Calls returns a function's callers, or with outgoing what it calls.
func (e *Editor) Calls(ctx context.Context, place Place, outgoing bool, offset int) (found Calls, err error) {
	var all []Call
	complete, err := e.patiently(ctx, func(ctx context.Context) error {
		at, err := e.find(ctx, place)
		if err == nil {
			err = e.openMentions(ctx, at, false)
		}
		if err == nil {
			all, err = e.calls(ctx, at, outgoing)
		}
		if err == nil && !outgoing {
			all, err = e.withOutsideCallers(ctx, at, all)
		}
		return err
	})
	slices.SortFunc(all, func(a, b Call) int { return compareLocations(a.Location, b.Location) })
	found.Calls, found.Page = paginate(all, offset, complete, func(call Call) int {
		size := len(call.Name) + e.sizeOf(call.Location)
		for _, site := range call.Sites {
			size += e.sizeOf(site)
		}
		return size
	})
	return found, err
}

func (e *Editor) calls(ctx context.Context, at spot, outgoing bool) (found []Call, err error) {
	server, err := e.server(ctx, at.path, "callHierarchyProvider")
	if err != nil {
		return nil, err
	}
	var items lsp.List[lsp.Kept[lsp.Symbol]]
	if err := lsp.Ask(ctx, server, "textDocument/prepareCallHierarchy", at.params(server), &items); err != nil {
		return nil, err
	} else if len(items) == 0 {
		return nil, nothingAt(at, "function")
	}
	method := "callHierarchy/incomingCalls"
	if outgoing {
		method = "callHierarchy/outgoingCalls"
	}
	var calls []lsp.Call
	if err := lsp.Ask(ctx, server, method, lsp.Object{"item": items[0]}, &calls); err != nil {
		return nil, err
	}
	places := e.locator(server)
	for _, call := range calls {
		other, caller := call.From, call.From
		if outgoing {
			other, caller = call.To, &items[0].Value
		}
		symbol, ok := places.symbol(ctx, other, "")
		if !ok {
			continue
		}
		var sites []lsp.Location
		for _, site := range call.Sites {
			sites = append(sites, lsp.Location{URI: caller.URI, Range: site})
		}
		found = append(found, Call{Symbol: symbol, Sites: append([]Location{}, places.locateAll(ctx, sites)...)})
	}
	return found, nil
}
