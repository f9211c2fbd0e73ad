package workbench

import (
	"context"
	"encoding/json"
	"slices"

	"session-bridge/internal/editor/vscode"
)

// feed returns the lasting connection to the window, whose notifications become events.
func (w *Window) feed() (*vscode.Window, error) {
	b, socket, space := w.bench, w.code.Identity().Socket, w.space
	b.mu.Lock()
	defer b.mu.Unlock()
	if feed := b.feeds[socket]; feed != nil {
		return feed, nil
	}
	feed, err := w.code.Redial()
	if err != nil {
		return nil, err
	}
	feed.OnNotice(func(_ string, params json.RawMessage) {
		var event struct {
			Source, Name, Data string
			// Files are those whose text the data may hold.
			Files []string
		}
		if json.Unmarshal(params, &event) != nil || b.sources[event.Source] == nil {
			return
		}
		if i := slices.IndexFunc(event.Files, func(file string) bool { return !space.Allows(file) }); i >= 0 {
			event.Data = "(withheld: " + event.Files[i] + " is secret, or outside the workspace)"
		} else if event.Source == "debug" {
			event.Data = plain(event.Data)
		}
		b.sources[event.Source].Add(event.Name, event.Data)
	})
	b.feeds[socket] = feed
	go func() {
		<-feed.Done()
		b.mu.Lock()
		delete(b.feeds, socket)
		b.mu.Unlock()
		for _, source := range b.sources {
			source.Add("window.closed", "The window has closed or reloaded. Its commands, debug sessions and subscriptions send no more events.")
		}
	}()
	return feed, nil
}

// follow has the window send a topic's events from now on. Only write tools call
// it, since bridge_events needs no approval while terminals and debuggers do.
func (w *Window) follow(ctx context.Context, topic string) error {
	feed, err := w.feed()
	if err != nil {
		return err
	}
	return tell(ctx, feed, "feed/follow", object{"topic": topic})
}

// Close ends the events and subscriptions.
func (b *Bench) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, feed := range b.feeds {
		feed.Close()
	}
}
