package editor

import (
	"cmp"
	"context"
	"strings"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// maxText bounds the text in one result, in bytes.
const maxText = 30_000

// Span is the part of a file to read. Zero means from the start, or to the end.
type Span struct{ StartLine, StartColumn, EndLine int }

// Excerpt is part of a file's newest text.
type Excerpt struct {
	File string `json:"file"`
	Text string `json:"text"`
	// Version is that of the whole file.
	Version    int  `json:"version"`
	Unsaved    bool `json:"unsaved"`
	External   bool `json:"external,omitempty"`
	StartLine  int  `json:"startLine"`
	EndLine    int  `json:"endLine"`
	TotalLines int  `json:"totalLines"`
	// Next is where to go on, if the text was cut.
	Next *Point `json:"next,omitempty"`
}

// Read returns the text that any editor holds unsaved, else the disk's.
func Read(ctx context.Context, v *View, file string, span Span) (Excerpt, error) {
	path, err := v.readable(file)
	if err != nil {
		return Excerpt{}, err
	}
	unsaved, err := v.unsaved(ctx)
	if err != nil {
		return Excerpt{}, err
	}
	content, err := latest(unsaved, path)
	if err != nil {
		return Excerpt{}, err
	}
	mapper := document.NewMapper(content)
	first, last := cmp.Or(span.StartLine, 1), cmp.Or(span.EndLine, mapper.Lines())
	if err := checkLine(file, mapper, first); err != nil {
		return Excerpt{}, err
	} else if last < first {
		return Excerpt{}, fault.New(fault.InvalidRange, "endLine %d lies before startLine %d", last, first).WithHint("Leave endLine out to read to the end.")
	} else if span.StartColumn < 0 {
		return Excerpt{}, fault.New(fault.InvalidRange, "there is no column %d", span.StartColumn).WithHint("Columns count from 1.")
	}
	start := mapper.Offset(document.Position{Line: first - 1, Character: span.StartColumn - 1}, document.CodePoints)
	found := Excerpt{
		File: path, Text: content[start:mapper.LineStart(last)], Version: document.Version(content), External: v.external(path),
		StartLine: first, EndLine: min(last, mapper.Lines()), TotalLines: mapper.Lines(),
	}
	if len(found.Text) > maxText {
		found.Text = text.Head(found.Text, maxText)
		if whole := strings.LastIndexByte(found.Text, '\n'); whole >= 0 {
			found.Text = found.Text[:whole+1]
		}
		found.Next = new(pointOf(mapper.Position(start+len(found.Text), document.CodePoints)))
		found.EndLine = mapper.Position(start+len(found.Text)-1, document.CodePoints).Line + 1
	}
	if _, found.Unsaved = unsaved[path]; !found.Unsaved && unsavedNotebook(ctx, v, path) {
		found.Unsaved = true
		v.note("This is the disk's text. The notebook has unsaved changes, which can't be read.")
	}
	return found, nil
}
