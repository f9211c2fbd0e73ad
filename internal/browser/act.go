package browser

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"

	"session-bridge/internal/browser/capture"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

const (
	// loadGrace is how long a parsed page may go on loading before an action returns without it.
	loadGrace = 3 * time.Second
	// settleRounds bounds a chain of requests and redirects that each set off the next.
	settleRounds = 8
	shownErrors  = 5
)

// Outcome is what an action did, and what came of it.
type Outcome struct {
	Did string `json:"did"`
	// Page is the current tab afterwards, and Moved says that it is another tab or document, or has another URL.
	Page  Tab  `json:"page"`
	Moved bool `json:"moved"`
	// Status is that of a new document.
	Status int      `json:"status,omitempty"`
	Notes  []string `json:"notes"`
	// Errors are the first of the console's new errors, and MoreErrors counts the rest.
	Errors     []capture.Message `json:"errors"`
	MoreErrors int               `json:"moreErrors"`
}

// Text renders the outcome for a model.
func (o Outcome) Text() string {
	lines := []string{o.Did + "."}
	if o.Moved {
		lines = append(lines, "Page: "+o.Page.String())
		if o.Status >= 300 {
			lines[1] += fmt.Sprintf(" (HTTP %d)", o.Status)
		}
	}
	lines = append(lines, o.Notes...)
	if len(o.Errors) > 0 {
		lines = append(lines, "New console errors:\n"+text.Fence(capture.Lines(o.Errors)))
	}
	if o.MoreErrors > 0 {
		lines = append(lines, fmt.Sprintf("%d more: see browser_console.", o.MoreErrors))
	}
	return text.ForModel(strings.Join(lines, "\n"))
}

// An action is an op that changes the page, and then waits for what it set off.
type action struct {
	*op
	// did is set just before the page is touched. From then on a dialog or a pause is a result, not a failure.
	did   string
	notes []string
	// frame is where the action landed, if not in the main frame.
	frame  *frame
	before marks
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
		return a.settle(true)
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
		if a.did == "" {
			return Outcome{}, err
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

// settle waits for what the action set off: a navigation until it has loaded,
// and requests, downloads and pop-ups briefly, since those may never end.
func (a *action) settle(drawn bool) error {
	var sideEffectsUntil time.Time
	for round := range settleRounds {
		var seen int
		a.b.locked(func() { seen = a.b.navigationCount })
		a.flush(drawn || round > 0)
		if loaded, err := a.awaitLoad(); !loaded {
			return err
		}
		var navigated, busy bool
		a.b.locked(func() { navigated, busy = a.latestNavigation().number > seen, a.sideEffects() })
		if navigated || round == 0 {
			sideEffectsUntil = time.Now().Add(briefPatience)
		}
		if busy && !a.awaitUntil(sideEffectsUntil, func() bool { return !a.sideEffects() || a.latestNavigation().stage < parsed }) {
			break
		}
		if !busy && !navigated {
			break
		}
	}
	return context.Cause(a.ctx)
}

// flush lets the page run what it has queued, so that the events of that work have arrived.
func (a *action) flush(drawn bool) {
	main := &frame{Frame: &cdp.Frame{ID: a.tab.mainFrame()}, session: a.tab.main.Session}
	a.releaseHandles() // The document may be a new one.
	flushIn := func(f *frame) {
		_, _ = script[bool](a.op, element{frame: f}, "flush", drawn)
	}
	if a.frame != nil && a.frame.ID != main.ID {
		flushIn(a.frame)
	}
	flushIn(main)
}

// latestNavigation returns the least advanced of those that the action set off. The caller holds the lock.
func (a *action) latestNavigation() navigation {
	latest := navigation{stage: finished}
	for id, n := range a.tab.navigations {
		if n.number > a.before.navigations && (id == a.tab.mainFrame() || (a.frame != nil && id == a.frame.ID)) {
			latest.number, latest.stage = max(latest.number, n.number), min(latest.stage, n.stage)
		}
	}
	return latest
}

// awaitLoad waits for the action's navigation, if it has one. A page that is
// parsed but never finishes loading is fit to use, so that is no error.
func (a *action) awaitLoad() (loaded bool, err error) {
	for err == nil {
		var n navigation
		a.b.locked(func() { n = a.latestNavigation() })
		advanced := func() bool { return a.latestNavigation() != n }
		switch n.stage {
		case finished:
			return true, nil
		case requested:
			if !a.awaitUntil(time.Now().Add(briefPatience), advanced) {
				return false, context.Cause(a.ctx)
			}
		case parsed:
			if a.awaitUntil(time.Now().Add(loadGrace), advanced) {
				continue
			}
			if err = context.Cause(a.ctx); err == nil || fault.Is(err, fault.Timeout) {
				a.notes = append(a.notes, "The page can be used, but has not finished loading"+a.awaited()+".")
				return false, nil
			}
		default:
			err = a.b.await(a.ctx, advanced)
		}
	}
	return false, err
}

// sideEffects reports whether something that the action began is still under way. The caller holds the lock.
func (a *action) sideEffects() bool {
	if len(a.pendingRequests()) > 0 || len(a.b.downloads) > 0 || a.tab.popupsAsked-a.tab.popupsOpened > a.before.popupsOwed {
		return true
	}
	return slices.ContainsFunc(a.newTabs(), func(t *tab) bool { return t.url == "" || t.mainNavigation().stage < parsed })
}

func (a *action) pendingRequests() []capture.Request {
	return a.b.Network.Pending(a.tab.id, a.before.requests, "fetch", "xhr", "script")
}

func (a *action) newTabs() []*tab {
	return slices.DeleteFunc(slices.Clone(a.b.tabs), func(t *tab) bool { return slices.Contains(a.before.tabs, t) })
}

func (a *action) awaitUntil(deadline time.Time, holds func() bool) bool {
	ctx, cancel := context.WithDeadline(a.ctx, deadline)
	defer cancel()
	return a.b.await(ctx, holds) == nil
}

func (a *action) outcome(ctx context.Context) Outcome {
	b := a.b
	result := Outcome{Did: a.did, Notes: []string{}}
	var popups []*tab
	var now *tab
	var n navigation
	b.locked(func() {
		popups, now, n = a.newTabs(), cmp.Or(b.current, a.tab), a.tab.mainNavigation()
		result.Notes = append(result.Notes, b.notes.Items()[max(0, a.before.notes-b.notes.Dropped()):]...)
		if a.tab.chooser != nil {
			result.Notes = append(result.Notes, "That asked for a file. To give one, call browser_upload with the same target.")
		}
		result.Moved = now != a.tab || a.tab.url != a.before.url
	})
	result.Page = b.describe(ctx, now)
	if document, ok := b.Network.Document(n.loader); ok && n.number > a.before.navigations && n.stage >= committed {
		result.Moved, result.Status = true, document.Status
	}
	for _, popup := range popups[:min(len(popups), shownErrors)] {
		result.Notes = append(result.Notes, fmt.Sprintf("New tab: %s. Switch to it with browser_navigate tab: %q.", b.describe(ctx, popup), popup.id))
	}
	if pending := a.pendingRequests(); len(pending) > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("%s still open, first %s", text.Count(len(pending), "request"), pending[0].Line()))
	}
	result.Notes = append(result.Notes, a.notes...)
	logged := b.Console.Read(capture.ConsoleQuery{Tab: a.tab.id, Level: capture.LevelError, After: &a.before.messages})
	result.Errors = logged.Messages[:min(len(logged.Messages), shownErrors)]
	result.MoreErrors = len(logged.Messages) + logged.Later - len(result.Errors)
	for i := range result.Errors {
		result.Errors[i].Text = capture.Clip(result.Errors[i].Text, 500)
	}
	return result
}
