// Package events buffers what happens in browsers, editors and debuggers until
// somebody asks for it. Reading consumes nothing: each reader keeps a cursor.
package events

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

const (
	// PerSource is how many events a source keeps. A flood from one source drops nothing of another's.
	PerSource = 2000
	// MaxData is how many bytes of an event's data are kept.
	MaxData = 4000
)

// Event is one thing that happened.
type Event struct {
	// Cursor counts from 1 across all sources.
	Cursor int       `json:"cursor"`
	Time   time.Time `json:"time"`
	Source string    `json:"source"`
	Name   string    `json:"name"`
	// Data is text or JSON. It ends with a notice if it was cut.
	Data string `json:"data"`
}

// Buffer holds the recent events of every source. The zero value is ready and
// safe for concurrent use.
type Buffer struct {
	mu      sync.Mutex
	sources map[string]*Source
	latest  int
	added   chan struct{}
}

// Source is where one kind of producer adds its events.
type Source struct {
	buffer      *Buffer
	name        string
	kept        *Ring[Event]
	lastDropped int
}

// Source returns the named source. Ask for it while wiring, since a query for a
// source that nobody has asked for is an error.
func (b *Buffer) Source(name string) *Source {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.sources == nil {
		b.sources = map[string]*Source{}
	}
	if b.sources[name] == nil {
		b.sources[name] = &Source{buffer: b, name: name, kept: NewRing[Event](PerSource)}
	}
	return b.sources[name]
}

// Add records an event. It never waits for a reader.
func (s *Source) Add(name, data string) {
	data = text.Clip(data, MaxData)
	b := s.buffer
	b.mu.Lock()
	defer b.mu.Unlock()
	b.latest++
	if oldest, dropped := s.kept.Add(Event{b.latest, time.Now(), s.name, name, data}); dropped {
		s.lastDropped = oldest.Cursor
	}
	if b.added != nil {
		close(b.added)
		b.added = nil
	}
}

// Query selects events.
type Query struct {
	// Source is empty for all of them.
	Source string
	// After is the cursor of the last event already seen.
	After int
	// Filter is text that an event's name or data must contain, in any letter case.
	Filter string
	// MaxBytes bounds the size of a page, which still holds at least one event.
	MaxBytes int
}

// Page is the oldest events that a query selects.
type Page struct {
	Events []Event `json:"events"`
	// Cursor is the After of the next query.
	Cursor int `json:"cursor"`
	// More counts the selected events that did not fit.
	More int `json:"more"`
	// Dropped names the sources that lost events after the query's cursor, each
	// with the number it has lost in all.
	Dropped map[string]int `json:"dropped,omitempty"`
}

// Wait returns what the query selects. If that is nothing, it waits for a first event until ctx ends.
func (b *Buffer) Wait(ctx context.Context, query Query) (Page, error) {
	dropped := map[string]int{}
	for {
		b.mu.Lock()
		page, err := b.read(query)
		if b.added == nil {
			b.added = make(chan struct{})
		}
		added := b.added
		b.mu.Unlock()
		maps.Copy(dropped, page.Dropped)
		if page.Dropped = dropped; err != nil || len(page.Events) > 0 {
			return page, err
		}
		query.After = page.Cursor
		select {
		case <-added:
		case <-ctx.Done():
			return page, nil
		}
	}
}

func (b *Buffer) read(query Query) (Page, error) {
	if err := b.check(query); err != nil {
		return Page{}, err
	}
	page := Page{Events: []Event{}, Cursor: b.latest, Dropped: map[string]int{}}
	filter := strings.ToLower(query.Filter)
	for name, source := range b.sources {
		if query.Source != "" && query.Source != name {
			continue
		}
		if source.lastDropped > query.After {
			page.Dropped[name] = source.kept.Dropped()
		}
		for _, event := range source.kept.Items() {
			if event.Cursor > query.After && (filter == "" || strings.Contains(strings.ToLower(event.Name+" "+event.Data), filter)) {
				page.Events = append(page.Events, event)
			}
		}
	}
	slices.SortFunc(page.Events, func(a, b Event) int { return cmp.Compare(a.Cursor, b.Cursor) })
	const framing = 32 // the cursor, time and source that go with an event
	size := 0
	for i, event := range page.Events {
		if size += framing + len(event.Name) + len(event.Data); size > query.MaxBytes && i > 0 {
			page.More, page.Cursor, page.Events = len(page.Events)-i, page.Events[i-1].Cursor, page.Events[:i]
			break
		}
	}
	return page, nil
}

func (b *Buffer) check(query Query) error {
	if query.Source != "" && b.sources[query.Source] == nil {
		names := slices.Sorted(maps.Keys(b.sources))
		return fault.New(fault.InvalidArgument, "there is no source of events called %q", text.Head(query.Source, 60)).
			WithHint("%sThe sources are: %s.", text.DidYouMean(query.Source, names), strings.Join(names, ", "))
	}
	if query.After < 0 || query.After > b.latest {
		return fault.New(fault.InvalidRange, "there is no cursor %d; the latest is %d", query.After, b.latest).
			WithHint("Cursors start again when the server restarts. Leave out after to read from the start.")
	}
	return nil
}
