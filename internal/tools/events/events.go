// Package events declares bridge_events, which reads what browsers, editors and debuggers have reported.
package events

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/events"
	"session-bridge/internal/text"
	"session-bridge/internal/tool"
)

const pageBytes = 16000

type arguments struct {
	Source      string  `json:"source,omitempty" jsonschema:"browser (console, navigations, dialogs), cdp (from cdp_subscribe), terminal (ended commands), debug (output, stops) or vscode (from vscode_subscribe). Default: all"`
	After       int     `json:"after,omitempty" min:"0" jsonschema:"The cursor from the last call"`
	Filter      string  `json:"filter,omitempty" jsonschema:"Text that an event must contain"`
	WaitSeconds float64 `json:"waitSeconds,omitempty" min:"0" max:"600" jsonschema:"Wait this long for a first event"`
}

// Tool declares bridge_events on the buffer.
func Tool(buffer *events.Buffer) *tool.Tool {
	spec := tool.Spec{
		Name: "bridge_events", Family: "bridge", Tier: tool.Read, Resident: true, Timeout: tool.OwnTimeout,
		Summary: "Read buffered events, oldest first. Reading consumes nothing; pass the returned cursor as after to get only newer ones.",
	}
	return tool.New(spec, func(ctx context.Context, _ *tool.Call, in arguments) (page, error) {
		ctx, cancel := context.WithTimeout(ctx, time.Duration(in.WaitSeconds*float64(time.Second)))
		defer cancel()
		read, err := buffer.Wait(ctx, events.Query{Source: in.Source, After: in.After, Filter: in.Filter, MaxBytes: pageBytes})
		return page(read), err
	})
}

type page events.Page

func (p page) Text() string {
	var lines []string
	for _, source := range slices.Sorted(maps.Keys(p.Dropped)) {
		lines = append(lines, fmt.Sprintf("Some events were dropped before this read: %s has lost its oldest %d, and keeps the last %d.", source, p.Dropped[source], events.PerSource))
	}
	var body strings.Builder
	for _, event := range p.Events {
		fmt.Fprintf(&body, "%d %s %s %s %s\n", event.Cursor, event.Time.Format(time.TimeOnly), event.Source, event.Name, strings.ReplaceAll(event.Data, "\n", "\n  "))
	}
	if len(p.Events) == 0 {
		lines = append(lines, "No events.")
	} else {
		lines = append(lines, text.Fence(body.String()))
	}
	if p.More > 0 {
		return strings.Join(append(lines, fmt.Sprintf("%d more: pass after=%d, or a filter.", p.More, p.Cursor)), "\n")
	}
	return strings.Join(append(lines, fmt.Sprintf("For newer ones pass after=%d.", p.Cursor)), "\n")
}
