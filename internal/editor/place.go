package editor

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

const (
	// nearLines is how far a symbol may stand from the line that was given for it.
	nearLines = 3
	// maxGuesses bounds the occurrences of a name that are looked up to tell what it means.
	maxGuesses = 30
)

// Place is how a caller names a position: a file with a symbol, a line or both, or with a line and a column.
type Place struct {
	File, Symbol string
	Line, Column int
}

// spot is a Place that has been found.
type spot struct {
	path   string
	text   *document.Mapper
	offset int
}

func (s spot) at(offset int) spot { return spot{s.path, s.text, offset} }

// name is the identifier at the spot.
func (s spot) name() string {
	word, _ := document.WordAt(s.text.Text, s.offset)
	return word
}

func (s spot) line() int { return s.text.Position(s.offset, document.Bytes).Line + 1 }

func (s spot) params(server lsp.Server) lsp.Object {
	params := lsp.About(s.path)
	params["position"] = s.text.Position(s.offset, server.Info().Unit)
	return params
}

// open checks a Place against its file, and returns the spot of its line and column.
func (e *Editor) open(ctx context.Context, place Place) (spot, error) {
	path, err := e.readable(place.File)
	if err != nil {
		return spot{}, err
	}
	mapper, err := e.text(ctx, path)
	if err != nil {
		return spot{}, err
	}
	position := document.Position{Line: max(place.Line, 1) - 1, Character: max(place.Column, 1) - 1}
	found := spot{path: path, text: mapper, offset: mapper.Offset(position, document.CodePoints)}
	switch {
	case place.Line < 0 || place.Line > mapper.Lines():
		return spot{}, fault.New(fault.InvalidRange, "%s has %s, so there is no line %d", text.Line(place.File), text.Count(mapper.Lines(), "line"), place.Line).
			WithHint("Lines count from 1.")
	case place.Line == 0 && (place.Column != 0 || place.Symbol == ""):
		return spot{}, fault.New(fault.InvalidArgument, "the position is incomplete").WithHint("Give symbol, line or both, or line and column.")
	case place.Column < 0 || mapper.Position(found.offset, document.CodePoints) != position:
		return spot{}, fault.New(fault.InvalidRange, "line %d of %s has no column %d", place.Line, text.Line(place.File), place.Column).
			WithHint("Columns count from 1, in code points. Give symbol instead, and nothing needs counting.")
	}
	return found, nil
}

// find returns the spot that a Place means, or says why it means none or several.
func (e *Editor) find(ctx context.Context, place Place) (spot, error) {
	start, err := e.open(ctx, place)
	if err != nil || (place.Column > 0 && place.Symbol == "") {
		return start, err
	}
	if place.Symbol == "" {
		return e.mainWordOf(ctx, start)
	}
	container, name := splitQualified(place.Symbol)
	offsets := document.Occurrences(start.text.Text, name)
	if len(offsets) == 0 {
		return spot{}, unknownSymbol(place, start.text.Text, name)
	}
	if place.Line > 0 {
		return nearest(start, offsets, place)
	}
	if container != "" {
		// Where it is written out, as in auth.Login, that is what was meant.
		if written := document.Occurrences(start.text.Text, place.Symbol); len(written) > 0 {
			offsets = offsets[:0]
			for _, offset := range written {
				offsets = append(offsets, offset+len(place.Symbol)-len(name))
			}
		}
	}
	if len(offsets) == 1 {
		return start.at(offsets[0]), nil
	}
	declared, err := e.declarations(ctx, start, container, name)
	if err != nil {
		return spot{}, err
	} else if len(declared) > 0 {
		offsets = declared
	}
	return e.oneMeaning(ctx, start, offsets, place)
}

// splitQualified takes Type.method, (*Type).method or Type::method apart.
func splitQualified(symbol string) (container, name string) {
	cut := strings.LastIndexAny(symbol, ".:")
	if cut <= 0 || cut == len(symbol)-1 {
		return "", symbol
	}
	return strings.Trim(symbol[:cut], "(*):"), symbol[cut+1:]
}

func unknownSymbol(place Place, content, name string) error {
	var words []string
	for _, offset := range document.WordStarts(text.Head(content, 1<<18)) {
		word, _ := document.WordAt(content, offset)
		words = append(words, word)
	}
	slices.Sort(words)
	return fault.New(fault.NotFound, "%s has no symbol %q", text.Line(place.File), text.Excerpt(place.Symbol, 100)).
		WithHint("%scode_symbols with query looks in the whole workspace.", text.DidYouMean(name, slices.Compact(words)))
}

// nearest picks the occurrence on the place's line, or else the closest within nearLines.
func nearest(start spot, offsets []int, place Place) (spot, error) {
	lines := func(offset int) int { return distance(start.at(offset).line(), place.Line) }
	best := slices.MinFunc(offsets, func(a, b int) int {
		if lines(a) != lines(b) {
			return lines(a) - lines(b)
		}
		return distance(a, start.offset) - distance(b, start.offset)
	})
	if lines(best) > nearLines {
		return spot{}, fault.New(fault.NotFound, "%q is not on or near line %d of %s", place.Symbol, place.Line, text.Line(place.File)).
			WithHint("It is on line %s.", lineList(start, offsets))
	}
	return start.at(best), nil
}

func distance(a, b int) int { return max(a-b, b-a) }

func lineList(in spot, offsets []int) string {
	var lines []string
	for _, offset := range offsets[:min(len(offsets), maxGuesses)] {
		lines = append(lines, strconv.Itoa(in.at(offset).line()))
	}
	return strings.Join(slices.Compact(lines), ", ")
}

// declaration is where a text declares a name, which depends on nothing else.
type declaration struct {
	text, container, name string
	offsets               []int
}

// declarations returns where the file declares a name: at the top if it does so there, else at any depth.
func (e *Editor) declarations(ctx context.Context, in spot, container, name string) ([]int, error) {
	p := e.project()
	p.mu.Lock()
	last := p.declared
	p.mu.Unlock()
	if len(last.offsets) > 0 && last.name == name && last.container == container && last.text == in.text.Text {
		return last.offsets, nil
	}
	symbols, err := e.outline(ctx, in.path)
	if fault.Is(err, fault.Unsupported) {
		return nil, nil
	}
	var top, inner []int
	for _, symbol := range symbols {
		if symbol.bareName == name && (container == "" || symbol.Container == container) {
			offset := in.text.Offset(document.Position{Line: symbol.Line - 1, Character: symbol.Column - 1}, document.CodePoints)
			if inner = append(inner, offset); symbol.Container == "" {
				top = append(top, offset)
			}
		}
	}
	if len(top) == 0 {
		top = inner
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.declared = declaration{text: in.text.Text, container: container, name: name, offsets: top}
	return top, err
}

// meanings returns the first of the offsets for each thing that they name. One in a comment or a string names nothing.
func (e *Editor) meanings(ctx context.Context, in spot, offsets []int, enough int) (distinct []int, err error) {
	server, err := e.server(ctx, in.path, "definitionProvider")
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
		if _, refusal := errors.AsType[*lsp.Error](err); err != nil && !refusal {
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

func (e *Editor) oneMeaning(ctx context.Context, in spot, offsets []int, place Place) (spot, error) {
	if len(offsets) == 1 {
		return in.at(offsets[0]), nil
	}
	distinct, err := e.meanings(ctx, in, offsets, maxGuesses)
	if len(distinct) > 1 {
		return spot{}, fault.New(fault.Ambiguous, "%q names %d different things in %s", place.Symbol, len(distinct), text.Line(place.File)).
			WithHint("Add line: %s.", lineList(in, distinct))
	}
	return in.at(append(distinct, offsets[0])[0]), err
}

// mainWordOf picks what a line declares, else the first name that it uses.
func (e *Editor) mainWordOf(ctx context.Context, line spot) (spot, error) {
	symbols, err := e.outline(ctx, line.path)
	if err != nil && !fault.Is(err, fault.Unsupported) {
		return spot{}, err
	}
	for _, symbol := range symbols {
		if symbol.Line == line.line() {
			return line.at(line.text.Offset(document.Position{Line: symbol.Line - 1, Character: symbol.Column - 1}, document.CodePoints)), nil
		}
	}
	var words []int
	for _, offset := range document.WordStarts(line.text.Line(line.line() - 1)) {
		// Servers take these to the function around them.
		if word := line.at(line.offset + offset); !slices.Contains([]string{"return", "await", "yield"}, word.name()) {
			words = append(words, word.offset)
		}
	}
	named, err := e.meanings(ctx, line, words, 1)
	if err != nil {
		return spot{}, err
	} else if len(named) == 0 {
		return spot{}, fault.New(fault.NotFound, "line %d has no symbol", line.line()).WithHint("code_symbols gives the file's outline.")
	}
	return line.at(named[0]), nil
}
