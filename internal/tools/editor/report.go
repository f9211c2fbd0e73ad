package editor

import (
	"fmt"
	"strings"

	"session-bridge/internal/editor"
	"session-bridge/internal/editor/backend"
	"session-bridge/internal/text"
	"session-bridge/internal/workspace"
)

// Report builds a result's text for a model. It escapes whatever goes in.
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

// budget is the size of an ordinary result, in bytes, less room for its last lines.
const budget = 3700

// Room is how much more fits in an ordinary result, beside its notes.
func (r *Report) Room() int { return budget - len(r.Body()) }

// Fit calls add for as many of count items as fit in room, at least one, and returns how many that were.
func (r *Report) Fit(count, room int, add func(i int)) int {
	for i := range count {
		start := len(r.lines)
		add(i)
		for _, line := range r.lines[start:] {
			room -= len(line) + 1
		}
		if room < 0 && i > 0 {
			r.lines = r.lines[:start]
			return i
		}
	}
	return count
}

// Aside adds a short list of places under a title, and says where to find those that don't fit in room.
func (r *Report) Aside(title string, locations []editor.Location, room int) {
	if len(locations) == 0 {
		return
	}
	r.Line("%s", title)
	if r.Fit(len(locations), room, func(i int) { r.location(locations[i]) }) < len(locations) {
		r.Line("There are more. editor_search with wholeWord lists them all.")
	}
}

// list adds the total, as many of a page's items as fit in room, and how to get the rest. Only a complete list may be called empty.
func (r *Report) list(length int, page editor.Page, noun, empty string, room int, add func(i int)) {
	if incomplete := page.Partial || (!page.Complete && page.NextOffset == 0); page.Total > 0 && incomplete {
		r.Line("%s, and perhaps more:", text.Count(page.Total, noun))
	} else if page.Total > 0 {
		r.Line("%s:", text.Count(page.Total, noun))
	} else if length > 0 {
		r.Line("More than %s:", text.Count(page.Offset+length, noun))
	} else if page.Complete {
		r.Line("%s", empty)
	}
	if shown := r.Fit(length, room, add); shown < length {
		page.NextOffset = page.Offset + shown
	}
	r.Page(page)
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

func (r *Report) location(l editor.Location) {
	r.Line("%s%s │ %s", r.Position(l.File, l.Point), marks(l.Unsaved, l.External), l.Text)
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
