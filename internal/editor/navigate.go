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

// FindRelated fails with fault.NotFound rather than give an empty list.
func FindRelated(ctx context.Context, v *View, relation Relation, place Place, offset int) (found Related, err error) {
	var all []Location
	complete, err := withTimeout(ctx, v, func(ctx context.Context) error {
		at, err := findPlace(ctx, v, place)
		if err == nil && relation != Definition {
			err = strategyFor(at.path).openUsers(ctx, v, at, false)
		}
		if err == nil {
			all, err = related(ctx, v, relation, at)
		}
		if err == nil && (relation == Implementations || (relation == References && !staysInItsFile(ctx, v, at, all))) {
			all, err = withOutsiders(ctx, v, relation, at, all)
		}
		if err == nil && len(all) == 0 && v.withheld {
			err = outOfReach(at, string(relation))
		} else if err == nil && len(all) == 0 {
			err = nothingAt(at, string(relation))
		}
		if err == nil && relation == References {
			found.DynamicImports, err = dynamicUses(ctx, v, at, all)
		}
		return err
	})
	found.Locations = pageOf(v, all, offset, complete)
	return found, err
}

func askRelation(ctx context.Context, v *View, relation Relation, at spot) (lsp.Server, []lsp.Location, error) {
	server, err := v.server(ctx, at.path, string(relation)+"Provider")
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

func related(ctx context.Context, v *View, relation Relation, at spot) ([]Location, error) {
	server, places, err := askRelation(ctx, v, relation, at)
	if err != nil {
		return nil, err
	}
	return newLocator(v, server).locateAll(ctx, places), nil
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

// HoverAt refuses a symbol of a file that is off limits, whose value it could show.
func HoverAt(ctx context.Context, v *View, place Place) (found Hover, err error) {
	found.Complete, err = withTimeout(ctx, v, func(ctx context.Context) error {
		at, err := findPlace(ctx, v, place)
		if err != nil {
			return err
		}
		server, err := v.server(ctx, at.path, "hoverProvider")
		if err != nil {
			return err
		}
		var hover struct{ Contents lsp.Markup }
		if err := lsp.Ask(ctx, server, "textDocument/hover", at.params(server), &hover); err != nil {
			return err
		}
		_, definitions, _ := askRelation(ctx, v, Definition, at)
		for _, place := range definitions {
			if err := mayDescribe(v, at, place); err != nil {
				return err
			}
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if found.Contents = strings.TrimSpace(text.Head(string(hover.Contents), maxText)); found.Contents == "" {
			return nothingAt(at, "description")
		} else if len(hover.Contents) > maxText {
			v.note("The description is cut. code_definition leads to its source.")
		}
		return nil
	})
	return found, err
}

func mayDescribe(v *View, at spot, definition lsp.Location) error {
	uri, _ := definition.Target()
	switch named := uri.Path(); {
	case named == "":
	case v.offLimits(named, workspace.Real(named)) != "":
		return outOfReach(at, "definition")
	case v.ForPeer && v.external(workspace.Real(named)):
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

// FindCalls returns a function's callers, or with outgoing what it calls.
func FindCalls(ctx context.Context, v *View, place Place, outgoing bool, offset int) (found Calls, err error) {
	var all []Call
	complete, err := withTimeout(ctx, v, func(ctx context.Context) error {
		at, err := findPlace(ctx, v, place)
		if err == nil {
			err = strategyFor(at.path).openUsers(ctx, v, at, false)
		}
		if err == nil {
			all, err = calls(ctx, v, at, outgoing)
		}
		if err == nil && !outgoing {
			all, err = withOutsideCallers(ctx, v, at, all)
		}
		return err
	})
	slices.SortFunc(all, func(a, b Call) int { return compareLocations(a.Location, b.Location) })
	found.Calls, found.Page = paginate(all, offset, complete, func(call Call) int {
		size := len(call.Name) + v.sizeOf(call.Location)
		for _, site := range call.Sites {
			size += v.sizeOf(site)
		}
		return size
	})
	return found, err
}

func calls(ctx context.Context, v *View, at spot, outgoing bool) (found []Call, err error) {
	server, err := v.server(ctx, at.path, "callHierarchyProvider")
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
	places := newLocator(v, server)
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
