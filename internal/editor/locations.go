package editor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/text"
	"session-bridge/internal/workspace"
)

// maxLineText bounds the text that goes with a location, in bytes.
const maxLineText = 200

// Location is a place in a file, with the line's text.
type Location struct {
	File string `json:"file"`
	Point
	Text     string `json:"text"`
	External bool   `json:"external,omitempty"`
	Unsaved  bool   `json:"unsaved,omitempty"`
}

// Page says how much of a list a result holds.
type Page struct {
	// Complete is false if a server stalled, or the list was cut.
	Complete bool `json:"complete"`
	// NextOffset is the offset that gives more of a list that was cut.
	NextOffset int `json:"nextOffset,omitempty"`
	// Total counts the whole list, and Offset the items before this page. A search that stopped early has no Total.
	Total  int `json:"total,omitempty"`
	Offset int `json:"-"`
	// Partial says that the whole list may lack items.
	Partial bool `json:"-"`
}

// paginate returns the items from offset on, as many as fit in a result.
func paginate[T any](items []T, offset int, complete bool, size func(T) int) ([]T, Page) {
	const overhead = 20
	page := Page{Total: len(items), Offset: offset, Partial: !complete}
	items = append([]T{}, items[min(offset, len(items)):]...)
	used := 0
	for i, item := range items {
		if used += size(item) + overhead; used > maxText && i > 0 {
			page.NextOffset = offset + i
			return items[:i], page
		}
	}
	page.Complete = complete
	return items, page
}

// Locations is a list of places.
type Locations struct {
	Locations []Location `json:"locations"`
	Page
}

func pageOf(v *View, all []Location, offset int, complete bool) (found Locations) {
	found.Locations, found.Page = paginate(all, offset, complete, v.sizeOf)
	return found
}

func (v *View) sizeOf(l Location) int { return len(v.Workspace.Rel(l.File)) + len(l.Text) }

func locationAt(path string, mapper *document.Mapper, offset int) Location {
	position := mapper.Position(offset, document.CodePoints)
	line := mapper.Line(position.Line)
	if len(line) > maxLineText {
		column := min(offset-mapper.LineStart(position.Line), len(line))
		around := text.Head(text.Tail(line[:column], maxLineText/3)+line[column:], maxLineText)
		if !strings.HasSuffix(line, around) {
			around += "…"
		}
		if line = around; column > maxLineText/3 {
			line = "…" + around
		}
	}
	return Location{File: path, Point: pointOf(position), Text: strings.TrimSpace(line)}
}

// locator turns one server's places into Locations.
type locator struct {
	*View
	unit document.Unit
	// paths has the real path behind each URI, or "" for one that is not to be shown.
	paths map[lsp.URI]string
}

func newLocator(v *View, server lsp.Server) locator {
	return locator{View: v, unit: server.Info().Unit, paths: map[lsp.URI]string{}}
}

// locate leaves out places that are off limits, and those in files that have gone.
func (l locator) locate(ctx context.Context, uri lsp.URI, position document.Position) (Location, bool) {
	path, known := l.paths[uri]
	if !known {
		path = l.admit(uri)
		l.paths[uri] = path
	}
	if path == "" {
		return Location{}, false
	}
	mapper, err := l.text(ctx, path)
	if err != nil {
		return Location{}, false
	}
	found := locationAt(path, mapper, mapper.Offset(position, l.unit))
	unsaved, _ := l.unsaved(ctx)
	_, found.Unsaved = unsaved[path]
	if found.External = l.external(path); found.External && l.ForPeer {
		found.Text = ""
	}
	return found, true
}

func (l locator) admit(uri lsp.URI) string {
	named := uri.Path()
	if named == "" {
		return ""
	}
	path := workspace.Real(named)
	if why := l.offLimits(named, path); why != "" {
		l.withheld = true
		l.note("Places in %s are left out.", why)
		return ""
	}
	if !l.Workspace.Holds(path) && !l.ForPeer {
		l.permitReading(path)
	}
	return path
}

func (l locator) locateAll(ctx context.Context, places []lsp.Location) (found []Location) {
	for _, place := range places {
		uri, position := place.Target()
		if location, ok := l.locate(ctx, uri, position); ok {
			found = append(found, location)
		}
	}
	slices.SortFunc(found, compareLocations)
	return slices.Compact(found)
}

func compareLocations(a, b Location) int {
	return cmp.Or(cmp.Compare(first(!a.External), first(!b.External)), strings.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
}
