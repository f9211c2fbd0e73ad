package browser

import (
	"context"
	"slices"
	"time"

	"session-bridge/internal/browser/capture"
	"session-bridge/internal/fault"
)

const (
	// loadGrace is how long a parsed page may go on loading before an action returns without it.
	loadGrace = 3 * time.Second
	// bodyGrace is how long to wait for the end of a response. A stream has none,
	// and the browser reports none for a body that the page does not read.
	bodyGrace = 200 * time.Millisecond
	// effectRounds bounds a chain of requests and redirects that each set off the next.
	effectRounds = 8
)

// awaitEffects waits for what the action set off: a navigation until it has loaded,
// and requests, downloads and pop-ups briefly, since those may never end.
func (a *action) awaitEffects(drawn bool) error {
	var sideEffectsUntil time.Time
	for round := range effectRounds {
		var seen int
		a.b.locked(func() { seen = a.b.navigationCount })
		a.flush(drawn || round > 0)
		if loaded, err := a.awaitLoad(); !loaded {
			return err
		}
		var navigated, busy, reading bool
		a.b.locked(func() {
			navigated, busy, reading = a.latestNavigation().number > seen, a.hasPendingEffects(), !a.bodiesRead()
		})
		if navigated || round == 0 {
			sideEffectsUntil = time.Now().Add(briefTimeout)
		}
		again := navigated
		if busy {
			again = a.awaitUntil(sideEffectsUntil, func() bool {
				return !a.hasPendingEffects() || a.latestNavigation().stage < parsed
			})
		} else if reading {
			again = a.awaitUntil(time.Now().Add(bodyGrace), a.bodiesRead)
		}
		if !again {
			break
		}
	}
	return context.Cause(a.ctx)
}

// flush lets the page run what it has queued, so that the events of that work have arrived.
func (a *action) flush(drawn bool) {
	main := a.tab.topFrame()
	clear(a.worlds) // The document may be a new one.
	flushIn := func(f *frame) {
		asked, _ := script[int](a.op, element{frame: f}, "basics.flush", drawn)
		a.downloadsAsked += asked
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
			if !a.awaitUntil(time.Now().Add(briefTimeout), advanced) {
				return false, context.Cause(a.ctx)
			}
		case parsed:
			if a.awaitUntil(time.Now().Add(loadGrace), advanced) {
				continue
			}
			if err = context.Cause(a.ctx); err == nil || fault.Is(err, fault.Timeout) {
				a.notes = append(a.notes, "The page can be used, but has not finished loading"+a.pendingClause()+".")
				return false, nil
			}
		default:
			err = a.b.await(a.ctx, advanced)
		}
	}
	return false, err
}

// hasPendingEffects reports whether something that the action began is still under way. The caller holds the lock.
func (a *action) hasPendingEffects() bool {
	popupsPending := a.tab.popupsRequested - a.tab.popupsOpened
	if len(a.unanswered()) > 0 || len(a.b.downloads) > 0 || a.awaitsDownload() || popupsPending > a.before.popupsPending {
		return true
	}
	return slices.ContainsFunc(a.newTabs(), func(t *tab) bool { return t.url == "" || t.mainNavigation().stage < parsed })
}

// awaitsDownload reports whether a download that the action set off has not ended. The caller holds the lock.
func (a *action) awaitsDownload() bool {
	begun := a.b.downloadCount - a.before.downloads
	// The browser or the page may turn a request for a download into a navigation.
	return (begun > 0 && len(a.b.downloads) > 0) || (begun < a.downloadsAsked && a.latestNavigation().number == 0)
}

func (a *action) pendingRequests() []capture.Request {
	return a.b.Network.Pending(a.tab.id, a.before.requests, "fetch", "xhr", "script")
}

func (a *action) unanswered() []capture.Request {
	return slices.DeleteFunc(a.pendingRequests(), func(r capture.Request) bool { return r.Status != 0 })
}

func (a *action) bodiesRead() bool { return len(a.pendingRequests()) == 0 }

func (a *action) newTabs() []*tab {
	return slices.DeleteFunc(slices.Clone(a.b.tabs), func(t *tab) bool { return slices.Contains(a.before.tabs, t) })
}

func (a *action) awaitUntil(deadline time.Time, holds func() bool) bool {
	ctx, cancel := context.WithDeadline(a.ctx, deadline)
	defer cancel()
	return a.b.await(ctx, holds) == nil
}
