package editor

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/language"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

const (
	// nearLines is how far a symbol may be from the line that was given for it.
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

// openPlace checks a Place against its file, and returns the spot of its line and column.
func openPlace(ctx context.Context, v *View, place Place) (spot, error) {
	path, err := v.readable(place.File)
	if err != nil {
		return spot{}, err
	}
	mapper, err := v.text(ctx, path)
	if err != nil {
		return spot{}, err
	}
	if err := checkLine(place.File, mapper, cmp.Or(place.Line, 1)); err != nil {
		return spot{}, err
	}
	position := document.Position{Line: max(place.Line, 1) - 1, Character: max(place.Column, 1) - 1}
	found := spot{path: path, text: mapper, offset: mapper.Offset(position, document.CodePoints)}
	switch {
	case place.Line == 0 && (place.Column != 0 || place.Symbol == ""):
		return spot{}, fault.New(fault.InvalidArgument, "the position is incomplete").WithHint("Give symbol, line or both, or line and column.")
	case place.Column < 0 || mapper.Position(found.offset, document.CodePoints) != position:
		return spot{}, fault.New(fault.InvalidRange, "line %d of %s has no column %d", place.Line, text.Line(place.File), place.Column).
			WithHint("Columns count from 1, in code points. Give symbol instead, and nothing needs counting.")
	}
	return found, nil
}

func checkLine(file string, mapper *document.Mapper, line int) error {
	if line >= 1 && line <= mapper.Lines() {
		return nil
	}
	return fault.New(fault.InvalidRange, "%s has %s, so there is no line %d", text.Line(file), text.Count(mapper.Lines(), "line"), line).WithHint("Lines count from 1.")
}

// findPlace returns the spot that a Place means, or says why it means none or several.
func findPlace(ctx context.Context, v *View, place Place) (spot, error) {
	start, err := openPlace(ctx, v, place)
	if err != nil || (place.Column > 0 && place.Symbol == "") {
		return start, err
	}
	if place.Symbol == "" {
		return mainWordOf(ctx, v, start)
	}
	container, name := splitQualified(place.Symbol)
	offsets := document.Occurrences(start.text.Text, name)
	if len(offsets) == 0 {
		return spot{}, unknownSymbol(place, start.text.Text, name)
	}
	// Where it is written out, as in auth.Login, that is what was meant.
	var written []int
	for _, offset := range offsets {
		if container != "" && endsWithWord(start.text.Text[:offset+len(name)], place.Symbol) && (place.Line == 0 || start.at(offset).line() == place.Line) {
			written = append(written, offset)
		}
	}
	if place.Line == 0 {
		written = language.InCode(start.path, start.text.Text, written)
	}
	if len(written) > 0 {
		offsets = written
	}
	if place.Line > 0 {
		return nearest(ctx, v, start, offsets, place)
	}
	if len(offsets) == 1 {
		return start.at(offsets[0]), nil
	}
	declared, err := declarations(ctx, v, start, container, name)
	if err != nil {
		return spot{}, err
	} else if len(declared.offsets) == 0 {
		return oneMeaning(ctx, v, start, offsets, place)
	}
	meant := slices.Clone(declared.offsets)
	for _, offset := range offsets {
		// A member does not outrank its namesake from another file, which is written without a dot.
		if declared.nested && container == "" && !strings.HasSuffix(start.text.Text[:offset], ".") && !slices.Contains(declared.offsets, offset) {
			meant = append(meant, offset)
		}
	}
	return oneMeaning(ctx, v, start, meant, place)
}

func endsWithWord(content, word string) bool {
	return strings.HasSuffix(content, word) && document.WholeWord(content, len(content)-len(word), len(content))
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

// nearest picks the occurrence on the place's line, or else the closest within
// nearLines. Where that leaves a choice, it passes over those in strings and comments.
func nearest(ctx context.Context, v *View, start spot, offsets []int, place Place) (spot, error) {
	lines := func(offset int) int { return distance(start.at(offset).line(), place.Line) }
	from, to := start.text.LineStart(place.Line-1-nearLines), start.text.LineStart(place.Line+nearLines)
	near := slices.DeleteFunc(slices.Clone(offsets), func(offset int) bool { return offset < from || offset >= to })
	if len(near) == 0 {
		return spot{}, fault.New(fault.NotFound, "%q is not on or near line %d of %s", place.Symbol, place.Line, text.Line(place.File)).
			WithHint("It is on line %s.", lineList(start, offsets))
	}
	slices.SortStableFunc(near, func(a, b int) int {
		return cmp.Or(lines(a)-lines(b), distance(a, start.offset)-distance(b, start.offset))
	})
	if len(near) == 1 || (lines(near[0]) == 0 && (place.Column > 0 || lines(near[1]) > 0)) {
		return start.at(near[0]), nil
	}
	named, err := meanings(ctx, v, start, near, 1)
	if fault.Is(err, fault.Unsupported) {
		err = nil
	}
	return start.at(append(named, near[0])[0]), err
}

func distance(a, b int) int { return max(a-b, b-a) }

func lineList(in spot, offsets []int) string {
	var lines []string
	for _, offset := range offsets[:min(len(offsets), maxGuesses)] {
		lines = append(lines, strconv.Itoa(in.at(offset).line()))
	}
	return strings.Join(slices.Compact(lines), ", ")
}
