package workbench

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// Command is one of the editor's commands. Only those of extensions have a title.
type Command struct {
	ID    string `json:"id"`
	Title string `json:"title,omitempty"`
}

// Commands lists those whose id or title holds every word of the query, in any letter case.
func (w *Window) Commands(ctx context.Context, query string) ([]Command, error) {
	all, err := ask[[]Command](ctx, w.code, "api/commands", nil)
	slices.SortFunc(all, func(a, b Command) int { return cmp.Compare(a.ID, b.ID) })
	words := strings.Fields(strings.ToLower(query))
	return filter(all, func(c Command) bool { return holdsAll(c.ID+" "+c.Title, words) }), err
}

func holdsAll(s string, lowerWords []string) bool {
	s = strings.ToLower(s)
	return !slices.ContainsFunc(lowerWords, func(word string) bool { return !strings.Contains(s, word) })
}

// Value is what a command or code gave.
type Value struct {
	Result json.RawMessage `json:"result"`
	// Truncated says that Result has marks where parts were left out.
	Truncated bool `json:"truncated"`
	// Logged is the end of what code wrote to its console.
	Logged string `json:"logged,omitempty"`
}

// Execute runs a command.
func (w *Window) Execute(ctx context.Context, command string, args []json.RawMessage, wait time.Duration) (Value, error) {
	value, err := w.value(ctx, "api/execute", object{"command": command, "args": args}, wait)
	if fault.Is(err, fault.Failed) && err.Error() == "command '"+command+"' not found" {
		all, _ := w.Commands(ctx, "")
		var ids []string
		for _, c := range all {
			ids = append(ids, c.ID)
		}
		err = fault.New(fault.NotFound, "there is no command %q", text.Excerpt(command, 100)).WithHint("%svscode_commands lists them.", text.DidYouMean(command, ids))
	}
	return value, hinted(err, `Check its arguments. A Uri is written {"$uri": "/path"}.`)
}

// Eval runs JavaScript in the extension host.
func (w *Window) Eval(ctx context.Context, code string, wait time.Duration) (Value, error) {
	value, err := w.value(ctx, "api/eval", object{"code": code}, wait)
	return value, hinted(err, "vscode_api_docs looks up the API.")
}

func (w *Window) value(ctx context.Context, method string, params object, wait time.Duration) (Value, error) {
	bounded, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	raw, err := ask[struct {
		JSON, Logged string
		Truncated    bool
	}](bounded, w.code, method, params)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fault.New(fault.Timeout, "there is no result after %s", text.Duration(wait)).WithHint("It is still running, and may be waiting for the user.")
	}
	return Value{Result: json.RawMessage(raw.JSON), Truncated: raw.Truncated, Logged: raw.Logged}, err
}

// Subscribe sends an event of the API, such as workspace.onDidSaveTextDocument,
// to the source vscode, or with remove stops that. It returns all subscriptions.
func (w *Window) Subscribe(ctx context.Context, event string, remove bool) ([]string, error) {
	members, err := w.liveAPI(ctx)
	if err != nil {
		return nil, err
	}
	event = strings.TrimPrefix(event, "vscode.")
	var known []string
	for _, m := range members {
		// A class's events belong to its instances.
		if m.Kind == "event" && m.Name[0] >= 'a' {
			known = append(known, m.Name)
		}
	}
	if !slices.Contains(known, event) {
		near := append(filter(known, func(name string) bool { return strings.HasSuffix(name, "."+event) }), text.Near(event, known)...)
		return nil, fault.New(fault.NotFound, "the API has no event %q", text.Excerpt(event, 100)).
			WithHint("Name it with its namespace, as in %s. vscode_api_docs finds others.", append(near, "workspace.onDidSaveTextDocument")[0])
	}
	feed, err := w.feed()
	if err != nil {
		return nil, err
	}
	active, err := ask[[]string](ctx, feed, "api/subscribe", object{"event": event, "remove": remove})
	return active, hinted(err, "It may belong to a proposed API that is not enabled.")
}
