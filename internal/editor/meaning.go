package editor

import (
	"context"
	"slices"
	"strings"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// declaration is where a text declares a name, which depends on nothing else.
type declaration struct {
	text, container, name string
	offsets               []int
	// nested says that none of them is at the top of the file.
	nested bool
}

// declarations returns where the file declares a name: at the top if it does so there, else at any depth.
func declarations(ctx context.Context, v *View, in spot, container, name string) (declaration, error) {
	p := v.project()
	p.mu.Lock()
	last := p.declared
	p.mu.Unlock()
	if len(last.offsets) > 0 && last.name == name && last.container == container && last.text == in.text.Text {
		return last, nil
	}
	symbols, err := outline(ctx, v, in.path)
	if fault.Is(err, fault.Unsupported) {
		return declaration{}, nil
	}
	var top, inner []int
	for _, symbol := range symbols {
		if symbol.bareName == name && symbol.within(container) {
			offset := in.text.Offset(symbol.position(), document.CodePoints)
			if inner = append(inner, offset); symbol.Container == "" {
				top = append(top, offset)
			}
		}
	}
	found := declaration{text: in.text.Text, container: container, name: name, offsets: top}
	if len(top) == 0 {
		found.offsets, found.nested = inner, true
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.declared = found
	return found, err
}

// meanings returns the first of the offsets for each thing that they name. One in a comment or a string names nothing.
func meanings(ctx context.Context, v *View, in spot, offsets []int, enough int) (distinct []int, err error) {
	server, err := v.server(ctx, in.path, "definitionProvider")
	if err != nil {
		return nil, err
	}
	type definition struct {
		uri      lsp.URI
		position document.Position
	}
	seen := map[definition]bool{}
	for _, offset := range offsets[:min(len(offsets), maxGuesses)] {
		var places lsp.List[lsp.Location]
		err := lsp.Ask(ctx, server, "textDocument/definition", in.at(offset).params(server), &places)
		if lsp.UnlessRefused(err) != nil {
			return nil, err
		}
		known := len(places) == 0
		for _, place := range places {
			uri, position := place.Target()
			known = known || seen[definition{uri, position}]
			seen[definition{uri, position}] = true
		}
		if !known {
			if distinct = append(distinct, offset); len(distinct) == enough {
				break
			}
		}
	}
	return distinct, nil
}

func oneMeaning(ctx context.Context, v *View, in spot, offsets []int, place Place) (spot, error) {
	if len(offsets) == 1 {
		return in.at(offsets[0]), nil
	}
	distinct, err := meanings(ctx, v, in, offsets, maxGuesses)
	if len(distinct) > 1 {
		slices.Sort(distinct)
		return spot{}, fault.New(fault.Ambiguous, "%q names %d different things in %s", place.Symbol, len(distinct), text.Line(place.File)).
			WithHint("Add line: %s.", lineList(in, distinct))
	}
	return in.at(append(distinct, offsets[0])[0]), err
}

// mainWordOf picks what a line declares, else the first name that it uses.
func mainWordOf(ctx context.Context, v *View, line spot) (spot, error) {
	symbols, err := outline(ctx, v, line.path)
	if err != nil && !fault.Is(err, fault.Unsupported) {
		return spot{}, err
	}
	for _, symbol := range symbols {
		if symbol.Line == line.line() {
			return line.at(line.text.Offset(symbol.position(), document.CodePoints)), nil
		}
	}
	var words []int
	for _, offset := range document.WordStarts(line.text.Line(line.line() - 1)) {
		// Servers take these to the function around them.
		if word := line.at(line.offset + offset); !slices.Contains([]string{"return", "await", "yield"}, word.name()) {
			words = append(words, word.offset)
		}
	}
	named, err := meanings(ctx, v, line, words, 1)
	if err != nil {
		return spot{}, err
	} else if len(named) == 0 {
		return spot{}, fault.New(fault.NotFound, "line %d has no symbol", line.line()).WithHint("code_symbols gives the file's outline.")
	}
	return line.at(named[0]), nil
}

// declarationOf moves from a use to the declaration of the same name in another file, if there is one.
func declarationOf(ctx context.Context, v *View, use spot) (spot, error) {
	// A shorthand property leads to the import, and only that to the other file.
	const hops = 2
	for at, hop := use, 0; hop < hops; hop++ {
		definitions, err := related(ctx, v, Definition, at)
		// A default export has the same name in its importer only by the importer's choice.
		if err != nil || len(definitions) == 0 || definitions[0].External || strings.HasPrefix(definitions[0].Text, "export default") {
			break
		}
		if at, err = openPlace(ctx, v, Place{File: definitions[0].File, Line: definitions[0].Line, Column: definitions[0].Column}); err != nil || at.name() != use.name() {
			break
		} else if at.path != use.path {
			return at, nil
		}
	}
	return use, ctx.Err()
}
