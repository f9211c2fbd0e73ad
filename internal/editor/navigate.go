package editor

import (
	"cmp"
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
	// Unchecked are places in code where the name occurs, and which the server did not analyse or could not resolve.
	Unchecked []Location `json:"unchecked,omitempty"`
}

// FindRelated fails with fault.NotFound rather than give an empty list.
func FindRelated(ctx context.Context, v *View, relation Relation, place Place, offset int) (found Related, err error) {
	var all []Location
	complete, err := withTimeout(ctx, v, func(ctx context.Context) error {
		at, err := findPlace(ctx, v, place)
		if err != nil {
			return err
		}
		if relation == Definition {
			all, err = findDefinitions(ctx, v, at)
		} else {
			var uses *usage
			uses, err = findUsage(ctx, v, at)
			if found.Unchecked = uses.unchecked; relation == References {
				all, found.DynamicImports = uses.references, uses.dynamic
			} else if lsp.UnlessRefused(err) == nil {
				all, err = uses.implementations(ctx)
			}
		}
		if err == nil && len(all) == 0 && v.withheld {
			err = outOfReach(at, string(relation))
		} else if err == nil && len(all)+len(found.Unchecked) == 0 {
			err = nothingAt(at, string(relation))
		}
		return err
	})
	found.Locations = pageOf(v, all, offset, complete)
	return found, err
}

func findDefinitions(ctx context.Context, v *View, at spot) ([]Location, error) {
	if err := openForIndex(ctx, v, at); err != nil {
		return nil, err
	}
	return related(ctx, v, Definition, at)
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
		return fault.New(fault.NotFound, "there is no name at that column of line %d", at.line()).WithHint("Give symbol instead, and nothing needs counting.")
	}
	return fault.New(fault.NotFound, "the language server knows no %s for %q on line %d", what, at.name(), at.line()).
		WithHint("code_symbols gives the file's outline, and editor_search finds plain text.")
}

func outOfReach(at spot, what string) error {
	return fault.New(fault.Denied, "the %s of %s lies in a secret file, or behind a link out of the workspace", what, at.name()).WithHint("Ask the user for what you need.")
}

// implementations asks from every project that uses the symbol.
func (u *usage) implementations(ctx context.Context) (found []Location, err error) {
	for _, from := range append([]spot{u.symbol}, u.origins...) {
		more, failure := related(ctx, u.View, Implementations, from)
		found, err = append(found, more...), cmp.Or(err, failure)
	}
	slices.SortFunc(found, compareLocations)
	return slices.Compact(found), err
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
		// A literal has no definition, and a server may offer none. Any other failure leaves the source unchecked.
		_, definitions, err := askRelation(ctx, v, Definition, at)
		if lsp.UnlessRefused(err) != nil && !fault.Is(err, fault.Unsupported) {
			return err
		}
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
