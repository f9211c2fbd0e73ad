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
	before checkpoint
	// downloadsAsked counts the page's requests for a download, whether or not they have begun.
	downloadsAsked int
	// maySubmit is set for a click or a key, either of which can send a form.
	maySubmit bool
	// form is a field of the form that was filled.
	form element
	// report, if set, reads what came of the action once its effects are over, unless the page has gone.
	report func()
	// fields and state go into the Outcome.
	fields []FieldState
	state  string
}

// A checkpoint holds the browser's counters at one instant, to tell what happened after it.
type checkpoint struct {
	messages, requests, navigations, notes, downloads int
	tabs                                              []*tab
	popupsPending                                     int
	url                                               string
}

// act runs one action at a time: it does the work on the current tab, waits for its effects and reports them.
func (b *Browser) act(ctx context.Context, timeout time.Duration, work func(*action) error) (Outcome, error) {
	if err := b.actionLock.lock(ctx); err != nil {
		return Outcome{}, err
	}
	defer b.actionLock.unlock()
	return b.perform(ctx, opOptions{timeout: timeout + pageTimeout}, func(a *action) error {
		if err := a.checkRunning(a.ctx); err != nil {
			return err
		}
		if err := a.holdLayout(); err != nil {
			return err
		}
		if err := work(a); err != nil {
			return err
		}
		a.releaseLayout()
		err := a.awaitEffects(true)
		if err == nil && a.report != nil {
			a.report()
		}
		if err == nil && (a.maySubmit || a.form.object != "") {
			a.noteInvalidField()
		}
		return err
	})
}

func (b *Browser) perform(ctx context.Context, options opOptions, work func(*action) error) (Outcome, error) {
	t, err := b.findTab("")
	if err != nil {
		return Outcome{}, err
	}
	return b.performOn(ctx, t, options, work)
}

func (b *Browser) performOn(ctx context.Context, t *tab, options opOptions, work func(*action) error) (Outcome, error) {
	return on(ctx, b, t, options, func(o *op) (Outcome, error) {
		a := &action{op: o}
		o.interceptTab()
		a.setCheckpoint()
		err := withCode(work(a))
		if b.locked(func() { t.snapshot = nil }); a.did == "" {
			return Outcome{}, err
		} else if err == nil { // The op's watcher may not have seen the latest event yet.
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

// begin records what is about to be done. Only what follows counts as its effect.
func (a *action) begin(format string, args ...any) {
	a.did = text.Line(fmt.Sprintf(format, args...))
	messages := a.before.messages // Errors logged during the wait for the element are reported too.
	a.setCheckpoint()
	a.before.messages = messages
}

func (a *action) setCheckpoint() {
	a.b.locked(func() { a.tab.chooser, a.before = nil, a.b.checkpoint(a.tab) })
}

// checkpoint reads the counters. The caller holds the lock.
func (b *Browser) checkpoint(t *tab) checkpoint {
	return checkpoint{
		messages: b.Console.Cursor(), requests: b.Network.Cursor(), navigations: b.navigationCount, notes: b.notes.Dropped() + len(b.notes.Items()),
		tabs: slices.Clone(b.tabs), popupsPending: t.popupsRequested - t.popupsOpened, url: t.url, downloads: b.downloadCount,
	}
}
