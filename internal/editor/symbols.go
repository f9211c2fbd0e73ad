package editor

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// Symbol is a declaration. Its Location is that of its name.
type Symbol struct {
	Name      string `json:"name"`
	Kind      string `json:"kind"`
	Container string `json:"container,omitempty"`
	Location
	EndLine int `json:"endLine,omitempty"`
	// Depth is how many declarations of an outline lie around it.
	Depth int `json:"depth,omitempty"`

	bareName string
}

func (s Symbol) isFunction() bool {
	return s.Kind == "function" || s.Kind == "method" || s.Kind == "constructor"
}

// within reports whether the symbol belongs to a container, which Rust calls such as "impl<T> Display for Version<T>".
func (s Symbol) within(container string) bool {
	_, container = splitQualified(container)
	return container == "" || len(document.Occurrences(s.Container, container)) > 0
}

// Symbols is an outline, or the result of a search by name.
type Symbols struct {
	Symbols []Symbol `json:"symbols"`
	Page
}

// symbol converts a server's symbol, which lies in the file at uri unless it says otherwise.
func (l locator) symbol(ctx context.Context, s *lsp.Symbol, uri lsp.URI) (Symbol, bool) {
	if s == nil {
		return Symbol{}, false
	}
	own, position := s.Target()
	location, ok := l.locate(ctx, cmp.Or(own, uri), position)
	if !ok {
		return Symbol{}, false
	}
	// VS Code adds () to a function's name, and gopls the receiver to a method's.
	name := strings.TrimSuffix(s.Name, "()")
	container, bare := splitQualified(name)
	if mapper := l.texts[location.File]; s.NameRange == nil {
		// This form of symbol says only where its declaration starts.
		start := mapper.Offset(position, l.unit)
		if offsets := document.Occurrences(mapper.Text[start:max(start, mapper.Offset(s.Extent().End, l.unit))], bare); len(offsets) > 0 {
			location, _ = l.locate(ctx, cmp.Or(own, uri), mapper.Position(start+offsets[0], l.unit))
		}
	}
	return Symbol{Name: text.Head(name, maxLineText), Kind: s.KindName(), Container: cmp.Or(container, s.Container), Location: location, bareName: bare}, true
}

// outline returns a file's declarations in the order of its text.
func outline(ctx context.Context, v *View, path string) (found []Symbol, err error) {
	server, err := v.server(ctx, path, "documentSymbolProvider")
	if err != nil {
		return nil, err
	}
	var top []lsp.Symbol
	if err := lsp.Ask(ctx, server, "textDocument/documentSymbol", lsp.About(path), &top); err != nil {
		return nil, err
	}
	places, uri := newLocator(v, server), lsp.FileURI(path)
	var add func(symbols []lsp.Symbol, container string, depth int)
	add = func(symbols []lsp.Symbol, container string, depth int) {
		for _, s := range symbols {
			if symbol, ok := places.symbol(ctx, &s, uri); ok {
				symbol.Container, symbol.Depth, symbol.EndLine = cmp.Or(symbol.Container, container), depth, s.Extent().End.Line+1
				found = append(found, symbol)
			}
			add(s.Children, s.Name, depth+1)
		}
	}
	add(top, "", 0)
	slices.SortStableFunc(found, func(a, b Symbol) int { return compareLocations(a.Location, b.Location) })
	return found, nil
}

// FindSymbols gives a file's outline, the workspace's symbols that match a query, or with both the file's that do.
func FindSymbols(ctx context.Context, v *View, file, query string, offset int) (found Symbols, err error) {
	var all []Symbol
	complete, err := withTimeout(ctx, v, func(ctx context.Context) (err error) {
		switch {
		case file != "":
			var at spot
			if at, err = openPlace(ctx, v, Place{File: file, Line: 1}); err == nil {
				all, err = outline(ctx, v, at.path)
			}
			all = slices.DeleteFunc(all, func(s Symbol) bool { return !text.ContainsFold(s.Name, query) })
		case query != "":
			all, err = workspaceSymbols(ctx, v, query)
		default:
			return fault.New(fault.InvalidArgument, "neither file nor query is given").WithHint("file gives an outline, and query searches the workspace.")
		}
		if err == nil && query != "" && len(all) == 0 {
			return fault.New(fault.NotFound, "no symbol matches %q", text.Excerpt(query, 100)).
				WithHint("%s", strings.Join(append(v.notes, "editor_search finds plain text."), " "))
		}
		return err
	})
	found.Symbols, found.Page = paginate(all, offset, complete, func(s Symbol) int { return len(s.Name) + len(s.Container) + v.sizeOf(s.Location) })
	return found, err
}

// workspaceSymbols asks a server for each of the workspace's languages. Exact names come first, and the workspace's own before those of dependencies.
func workspaceSymbols(ctx context.Context, v *View, query string) (found []Symbol, err error) {
	sources, err := v.sources(ctx)
	if err != nil {
		return nil, err
	}
	_, name := splitQualified(query)
	var unanswered error
	answered := false
	for _, files := range v.byLanguage(sources) {
		anchors, err := anchors(ctx, v, files, name)
		if err == nil && strategyFor(files[0]).traits().knowsOnlyOpenFiles {
			err, anchors = parseAll(ctx, v, anchors), anchors[:1]
		}
		for _, anchor := range anchors {
			if err == nil {
				var symbols []Symbol
				symbols, err = symbolsAround(ctx, v, anchor, query)
				found, answered = append(found, symbols...), answered || err == nil
			}
		}
		if unanswered = cmp.Or(unanswered, err); noteUnanswered(v, files[0], refused(err, fault.Failed)) != nil {
			return found, err
		}
	}
	if !answered {
		return nil, unanswered
	}
	rank := func(s Symbol) []int64 {
		return []int64{first(s.bareName == name), first(text.ContainsFold(s.Name, name)), first(!s.External)}
	}
	slices.SortStableFunc(found, func(a, b Symbol) int {
		return cmp.Or(slices.Compare(rank(a), rank(b)), compareLocations(a.Location, b.Location))
	})
	return slices.CompactFunc(found, func(a, b Symbol) bool { return a.Location == b.Location }), nil
}

// anchors picks the files to open before a search by name, since most servers know only the projects of open files.
func anchors(ctx context.Context, v *View, files []string, name string) (found []string, err error) {
	strategy := strategyFor(files[0])
	for _, module := range strategy.modules(v, files) {
		found = append(found, representative(module))
	}
	if found != nil {
		return found, nil
	}
	holders, err := filesHolding(ctx, v, files, func(content string) bool { return text.ContainsFold(content, name) }, maxOpened+1)
	if found = holders; !strategy.traits().knowsOnlyOpenFiles {
		// One file stands for each top folder of each project, which its settings may well leave out.
		found = nil
		for _, together := range group(holders, func(path string) string {
			project := cmp.Or(v.folderWith(filepath.Dir(path), "tsconfig.json", "jsconfig.json", "pyproject.toml"), v.Workspace.Root)
			top, _, nested := strings.Cut(strings.TrimPrefix(path, project+"/"), "/")
			return map[bool]string{true: project + "/" + top, false: path}[nested]
		}) {
			found = append(found, representative(together))
		}
	}
	few := strategy.limitFiles(v, found)
	if len(few) < len(found) {
		v.noteGap("Too many files or projects mention %s to look into them all.", text.Excerpt(name, 100))
	} else if len(few) == 0 {
		few = []string{representative(files)}
	}
	return few, err
}

func symbolsAround(ctx context.Context, v *View, anchor, query string) (found []Symbol, err error) {
	server, err := v.server(ctx, anchor, "workspaceSymbolProvider")
	if err == nil {
		err = lsp.AwaitParse(ctx, server, anchor)
	}
	var symbols []lsp.Symbol
	traits, container := strategyFor(anchor).traits(), ""
	if err == nil {
		err = lsp.Ask(ctx, server, "workspace/symbol", lsp.Object{"query": query + traits.querySuffix}, &symbols)
	}
	if qualifier, name := splitQualified(query); err == nil && len(symbols) == 0 && qualifier != "" {
		container = qualifier
		err = lsp.Ask(ctx, server, "workspace/symbol", lsp.Object{"query": name + traits.querySuffix}, &symbols)
	}
	if err != nil {
		return nil, err
	} else if traits.mostSymbols > 0 && len(symbols) == traits.mostSymbols {
		v.noteGap("%s gives only its %d best matches.", server.Info().Name, len(symbols))
	}
	places := newLocator(v, server)
	for _, s := range symbols {
		if symbol, ok := places.symbol(ctx, &s, ""); ok && symbol.within(container) {
			found = append(found, symbol)
		}
	}
	return found, nil
}
