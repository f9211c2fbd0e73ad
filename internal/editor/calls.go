package editor

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/lsp"
)

// Call is a function that calls, or is called by, the one asked about.
type Call struct {
	Symbol
	// Sites are where the calls are written.
	Sites []Location `json:"sites"`
}

// Calls is one level of a call hierarchy.
type Calls struct {
	Calls []Call `json:"calls"`
	// Unchecked are places that may be calls too.
	Unchecked []Location `json:"unchecked,omitempty"`
	Page
}

// FindCalls returns a function's callers, or with outgoing what it calls.
func FindCalls(ctx context.Context, v *View, place Place, outgoing bool, offset int) (found Calls, err error) {
	var all []Call
	complete, err := withTimeout(ctx, v, func(ctx context.Context) error {
		at, err := findPlace(ctx, v, place)
		if err != nil {
			return err
		} else if outgoing {
			all, err = calls(ctx, v, at, true)
			return err
		}
		uses, err := findUsage(ctx, v, at)
		if found.Unchecked = slices.Concat(uses.unchecked, uses.dynamic); len(uses.dynamic) > 0 {
			v.note("It may also be called through a dynamic import. code_references lists those places.")
		}
		if lsp.UnlessRefused(err) == nil {
			all, err = calls(ctx, v, at, false)
		}
		if err == nil {
			all = uses.withCallers(ctx, all)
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

// withCallers adds the calls that the server's call hierarchy lacks, since that keeps to one project or build.
func (u *usage) withCallers(ctx context.Context, calls []Call) []Call {
	listed := map[string]bool{}
	for _, call := range calls {
		listed[call.File] = true
	}
	name := u.symbol.name()
	for _, use := range u.references {
		mapper := u.texts[use.File]
		after := mapper.Text[mapper.Offset(use.position(), document.CodePoints):]
		if (listed[use.File] && !u.added[use.at()]) || (!strings.HasPrefix(after, name+"(") && !strings.HasPrefix(after, name+"<")) {
			continue
		}
		caller := functionAround(ctx, u.View, use)
		known := slices.IndexFunc(calls, func(call Call) bool { return call.at() == caller.at() })
		switch {
		case caller.at() == use.at():
		case known < 0:
			calls = append(calls, Call{Symbol: caller, Sites: []Location{use}})
		case !slices.ContainsFunc(calls[known].Sites, func(site Location) bool { return site.Line == use.Line }):
			calls[known].Sites = append(calls[known].Sites, use)
		}
	}
	return calls
}

// functionAround returns the innermost function at a place, or else its file.
func functionAround(ctx context.Context, v *View, place Location) Symbol {
	symbols, _ := outline(ctx, v, place.File)
	for _, s := range slices.Backward(symbols) {
		if (s.isFunction() || s.Depth == 0) && compareLocations(s.Location, place) <= 0 && s.EndLine >= place.Line {
			s.Depth = 0
			return s
		}
	}
	return Symbol{Name: filepath.Base(place.File), Kind: "module", Location: locationAt(place.File, v.texts[place.File], 0)}
}
