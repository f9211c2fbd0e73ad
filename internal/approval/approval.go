// Package approval puts a tool call to the user, and remembers what they have allowed for good.
package approval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// Answer is the user's decision. Any other value refuses.
type Answer string

// ForSession also allows the client's later calls of the same tool.
const (
	Refused    Answer = "refused"
	Once       Answer = "once"
	ForSession Answer = "session"
)

// maxShown bounds each argument, so that a long one can't push the others out of sight.
const maxShown = 1500

// Question is a call that waits for approval.
type Question struct {
	// Client is the name that the caller gives itself, and Session tells its connections apart.
	Client, Session string
	Tool            string
	Arguments       json.RawMessage
	// Effect is what the call would change, if that is known.
	Effect string
	// EachTime says that no answer holds for a later call.
	EachTime bool
}

// Title is the question in one line.
func (q Question) Title() string { return fmt.Sprintf("Allow %s?", text.Excerpt(q.Tool, 100)) }

// Detail says who asks, and shows the arguments as plain text.
func (q Question) Detail() string {
	var arguments map[string]json.RawMessage
	_ = json.Unmarshal(q.Arguments, &arguments) // Anything but an object has been refused by now.
	lines := []string{"Asked by " + text.Excerpt(q.Client, 60) + "."}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		value := string(arguments[name])
		_ = json.Unmarshal(arguments[name], &value) // A string loses its quotes.
		if shown := text.Head(value, maxShown); shown != value {
			value = fmt.Sprintf("%s… (%s not shown)", shown, text.Count(len(value)-len(shown), "more byte"))
		}
		// Indented, a value's further lines can't pass for another argument.
		lines = append(lines, text.Line(name)+": "+strings.ReplaceAll(text.Printable(value), "\n", "\n    "))
	}
	if q.Effect != "" {
		lines = append(lines, "", text.Printable(q.Effect))
	}
	return strings.Join(lines, "\n")
}

// Asker shows a question, and waits for the answer until ctx ends.
type Asker func(context.Context, Question) (Answer, error)

type grant struct{ session, tool string }

// Gate asks one question at a time. It is safe for concurrent use.
type Gate struct {
	timeout func() time.Duration
	turn    *semaphore.Weighted
	granted sync.Map
}

// NewGate returns a Gate whose questions are refused after timeout.
func NewGate(timeout func() time.Duration) *Gate {
	return &Gate{timeout: timeout, turn: semaphore.NewWeighted(1)}
}

// Pass returns nil if the call may run, and else a denial or ask's error.
func (g *Gate) Pass(ctx context.Context, q Question, ask Asker) error {
	timeout := g.timeout()
	bounded, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	answer, err := g.answer(bounded, q, ask)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(bounded.Err(), context.DeadlineExceeded):
		return fault.New(fault.Denied, "nobody approved %s within %s", q.Tool, text.Duration(timeout)).
			WithHint("Nothing was run. Ask the user to watch for the dialog, then call again.")
	case err == nil && answer != Once && answer != ForSession:
		return fault.New(fault.Denied, "the user did not approve %s", q.Tool).WithHint("Nothing was run. Ask the user how to go on.")
	}
	return err
}

func (g *Gate) answer(ctx context.Context, q Question, ask Asker) (Answer, error) {
	key := grant{q.Session, q.Tool}
	if _, granted := g.granted.Load(key); granted && !q.EachTime {
		return ForSession, nil
	}
	if err := g.turn.Acquire(ctx, 1); err != nil {
		return Refused, err
	}
	defer g.turn.Release(1)
	// The question before this one may have granted it.
	if _, granted := g.granted.Load(key); granted && !q.EachTime {
		return ForSession, nil
	}
	answer, err := ask(ctx, q)
	if err == nil && answer == ForSession && !q.EachTime {
		g.granted.Store(key, true)
	}
	return answer, err
}
