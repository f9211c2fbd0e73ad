package browser

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// An action is an op that changes the page, and then waits for what it set off.
type action struct {
	*op
	// did is set just before the page is touched. From then on a dialog or a pause is a result, not a failure.
	did   string
	notes []string
	// frame is where the action landed, if not in the main frame.
	frame  *frame
	before marks
	// maySubmit is set for a click or a key, either of which can send a form.
	maySubmit bool
}

// marks are the browser's counters at one instant.
type marks struct {
	messages, requests, navigations, notes int
	tabs                                   []*tab
	popupsOwed                             int
	url                                    string
}

// act takes the turn to act, does the work on the current tab, lets the page settle and reports.
func (b *Browser) act(ctx context.Context, timeout time.Duration, work func(*action) error) (Outcome, error) {
	if err := b.acting.take(ctx); err != nil {
		return Outcome{}, err
	}
	defer b.acting.give()
	return b.perform(ctx, patienceAfter(timeout), func(a *action) error {
		if err := a.checkRunning(a.ctx); err != nil {
			return err
		}
		if err := work(a); err != nil {
			return err
		}
		err := a.settle(true)
		if err == nil && a.maySubmit {
			a.noteInvalidField()
		}
		return err
	})
}

// patienceAfter is the manner of an op that first waits for an element, for as long as the caller said.
func patienceAfter(timeout time.Duration) manner { return manner{timeout: timeout + pagePatience} }

func (b *Browser) perform(ctx context.Context, m manner, work func(*action) error) (Outcome, error) {
	t, err := b.findTab("")
	if err != nil {
		return Outcome{}, err
	}
	return b.performOn(ctx, t, m, work)
}

func (b *Browser) performOn(ctx context.Context, t *tab, m manner, work func(*action) error) (Outcome, error) {
	return on(ctx, b, t, m, func(o *op) (Outcome, error) {
		a := &action{op: o}
		a.mark()
		err := explain(work(a))
		if b.locked(func() { t.snapshot = nil }); a.did == "" {
			return Outcome{}, err
		} else if err == nil { // The watcher may not have had its turn yet.
			b.locked(func() { err = o.obstacle(true) })
		}
		if fault.Is(err, DialogOpen) || fault.Is(err, PagePaused) || fault.Is(err, TabClosed) {
			stop := fault.From(err)
			a.notes = append(a.notes, "Now "+stop.Message+". "+stop.Hint)
		} else if err != nil {
			return Outcome{}, fmt.Errorf("%s, but %w", text.ForModel(strings.ToLower(a.did[:1])+a.did[1:]), err)
		}
		return a.outcome(ctx), nil
	})
}

// doing records what is about to be done. Only what follows counts as its effect.
func (a *action) doing(format string, args ...any) {
	a.did = text.Line(fmt.Sprintf(format, args...))
	messages := a.before.messages // Errors from the wait for the element are news too.
	a.mark()
	a.before.messages = messages
}

func (a *action) mark() {
	a.b.locked(func() { a.tab.chooser, a.before = nil, a.b.marks(a.tab) })
}

// marks reads the counters. The caller holds the lock.
func (b *Browser) marks(t *tab) marks {
	return marks{
		messages: b.Console.Cursor(), requests: b.Network.Cursor(), navigations: b.navigationCount, notes: b.notes.Dropped() + len(b.notes.Items()),
		tabs: slices.Clone(b.tabs), popupsOwed: t.popupsAsked - t.popupsOpened, url: t.url,
	}
}
