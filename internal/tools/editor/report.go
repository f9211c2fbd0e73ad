package editor

import (
	"fmt"
	"strings"

	"session-bridge/internal/editor"
	"session-bridge/internal/editor/backend"
	"session-bridge/internal/text"
	"session-bridge/internal/workspace"
)

// Report builds a result's text for a model. Whatever goes in comes out harmless.
type Report struct {
	origin editor.Origin
	lines  []string
}

// NewReport starts the text of a result from that origin.
func NewReport(origin editor.Origin) *Report { return &Report{origin: origin} }

// Line adds one line, whatever line breaks its arguments hold.
func (r *Report) Line(format string, args ...any) {
	r.lines = append(r.lines, text.ForModel(text.Line(strings.ReplaceAll(fmt.Sprintf(format, args...), "\t", " "))))
}

// Block adds a file's text, or a diff, in a fence.
func (r *Report) Block(content string) { r.lines = append(r.lines, text.Fence(content)) }

// Rel shortens a path inside the workspace.
func (r *Report) Rel(path string) string {
	return workspace.Workspace{Root: r.origin.Workspace}.Rel(path)
}

// Files adds a line that lists paths, if there are any.
func (r *Report) Files(title string, paths []string) {
	short := make([]string, len(paths))
	for i, path := range paths {
		short[i] = r.Rel(path)
	}
	if len(paths) > 0 {
		r.Line("%s: %s", title, strings.Join(short, ", "))
	}
}

// Position is a place as path:line:column.
func (r *Report) Position(file string, at editor.Point) string {
	return fmt.Sprintf("%s:%d:%d", r.Rel(file), at.Line, at.Column)
}

func marks(unsaved, external bool) (marked string) {
	if unsaved {
		marked += " [unsaved]"
	}
	if external {
		marked += " [external]"
	}
	return marked
}

// Locations adds a line for each, under the title if there are any.
func (r *Report) Locations(title string, locations []editor.Location) {
	if title != "" && len(locations) > 0 {
		r.Line("%s", title)
	}
	for _, l := range locations {
		r.Line("%s%s │ %s", r.Position(l.File, l.Point), marks(l.Unsaved, l.External), l.Text)
	}
}

// Diagnostics adds a line for each.
func (r *Report) Diagnostics(diagnostics []editor.Diagnostic) {
	for _, d := range diagnostics {
		source := strings.TrimSpace(d.Source + " " + d.Code)
		if source != "" {
			source = " (" + source + ")"
		}
		r.Line("%s %s: %s%s", r.Position(d.File, d.Point), d.Severity, strings.Join(strings.Fields(d.Message), " "), source)
	}
}

// Page says how to go on in a list that was cut.
func (r *Report) Page(page editor.Page) {
	if page.NextOffset > 0 {
		r.Line("Cut here. offset=%d gives more.", page.NextOffset)
	}
}

// Body is the lines so far, with the origin's notes.
func (r *Report) Body() string {
	notes := NewReport(r.origin)
	for _, note := range r.origin.Notes {
		notes.Line("%s", note)
	}
	return strings.Join(append(r.lines, notes.lines...), "\n")
}

// String is Body, and says if no editor answered.
func (r *Report) String() string {
	if r.origin.Editor == backend.Headless {
		return r.Body() + "\n(headless: no editor is open on this folder)"
	}
	return r.Body()
}
