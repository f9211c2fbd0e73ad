// Package document holds a file's text: reading it, converting positions in it, and changing it.
package document

import (
	"sort"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Unit is what a column counts. The values are LSP's names for position encodings.
type Unit string

// Neovim counts Bytes, VS Code and most language servers UTF16, and our tools CodePoints.
const (
	Bytes      Unit = "utf-8"
	UTF16      Unit = "utf-16"
	CodePoints Unit = "utf-32"
)

func (u Unit) width(r rune, size int) int {
	switch u {
	case Bytes:
		return size
	case CodePoints:
		return 1
	}
	return utf16.RuneLen(r)
}

// Position is a line and a column, both from 0. Whoever holds one knows its Unit.
type Position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

// Range is the text from Start up to, and without, End.
type Range struct {
	Start Position `json:"start"`
	End   Position `json:"end"`
}

// Mapper converts between byte offsets and positions in one text. Lines end in LF or CRLF.
type Mapper struct {
	Text   string
	starts []int
}

// NewMapper indexes text.
func NewMapper(text string) *Mapper {
	starts := make([]int, 1, strings.Count(text, "\n")+1)
	for offset := 0; ; {
		length := strings.IndexByte(text[offset:], '\n')
		if length < 0 {
			return &Mapper{Text: text, starts: starts}
		}
		offset += length + 1
		starts = append(starts, offset)
	}
}

// Lines counts lines as people do: a final line break starts no further one.
func (m *Mapper) Lines() int {
	if strings.HasSuffix(m.Text, "\n") {
		return len(m.starts) - 1
	}
	return len(m.starts)
}

// LineStart is the offset of a line, or the text's length for one past its end.
func (m *Mapper) LineStart(line int) int {
	if line >= len(m.starts) {
		return len(m.Text)
	}
	return m.starts[max(line, 0)]
}

// Line returns a line without its line break.
func (m *Mapper) Line(line int) string {
	text, broken := strings.CutSuffix(m.Text[m.LineStart(line):m.LineStart(line+1)], "\n")
	if broken {
		return strings.TrimSuffix(text, "\r")
	}
	return text
}

// Offset converts a position. As in LSP, one beyond its line means the line's end.
func (m *Mapper) Offset(p Position, unit Unit) int {
	line, offset := m.Line(p.Line), 0
	for column := 0; column < p.Character && offset < len(line); {
		r, size := utf8.DecodeRuneInString(line[offset:])
		column += unit.width(r, size)
		offset += size
	}
	return m.LineStart(p.Line) + offset
}

// Position converts an offset.
func (m *Mapper) Position(offset int, unit Unit) Position {
	p := Position{Line: sort.SearchInts(m.starts, offset+1) - 1}
	line := m.Line(p.Line)
	for before := line[:min(offset-m.starts[p.Line], len(line))]; before != ""; {
		r, size := utf8.DecodeRuneInString(before)
		p.Character += unit.width(r, size)
		before = before[size:]
	}
	return p
}

// Range converts a pair of offsets.
func (m *Mapper) Range(start, end int, unit Unit) Range {
	return Range{Start: m.Position(start, unit), End: m.Position(end, unit)}
}

// Convert recounts a position's column.
func (m *Mapper) Convert(p Position, from, to Unit) Position {
	return m.Position(m.Offset(p, from), to)
}
