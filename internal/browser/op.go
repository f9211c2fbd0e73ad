package browser

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/runtime"

	"session-bridge/internal/browser/wire"
	"session-bridge/internal/fault"
)

const (
	// pagePatience is how long a page may take to load or answer, unless the caller says otherwise.
	pagePatience = 15 * time.Second
	// briefPatience bounds the waits whose failure is no error.
	briefPatience = time.Second
	// stallCheck is how often a call that is still running looks for what holds it up.
	stallCheck = 250 * time.Millisecond
)

// A manner says what interrupts an op.
type manner struct {
	timeout time.Duration
	// despitePause is for work that a paused page still does.
	despitePause bool
	// despiteCrash is for a navigation, which revives a page.
	despiteCrash bool
	// patient is for commands that may work behind a dialog: it only interrupts one that stalls.
	patient bool
}

// An op is one call's work on one tab. Its context ends, with the reason as its
// cause, when something keeps the page from answering.
type op struct {
	b      *Browser
	tab    *tab
	ctx    context.Context
	cancel context.CancelCauseFunc
	manner
	// group holds the op's handles on page objects, in the sessions of worlds.
	group  string
	worlds map[cdp.FrameID]world
}

// within runs work as an op on the named tab.
func within[T any](ctx context.Context, b *Browser, tabName string, m manner, work func(*op) (T, error)) (result T, err error) {
	t, err := b.findTab(tabName)
	if err != nil {
		return result, err
	}
	return on(ctx, b, t, m, work)
}

func on[T any](ctx context.Context, b *Browser, t *tab, m manner, work func(*op) (T, error)) (result T, err error) {
	o := &op{b: b, tab: t, manner: m, worlds: map[cdp.FrameID]world{}}
	o.ctx, o.cancel = context.WithCancelCause(ctx)
	defer o.end()
	b.locked(func() {
		b.opCount++
		o.group = "bridge" + strconv.Itoa(b.opCount)
		if err = o.obstacle(false); err == nil && !t.awake {
			t.awake = true
			wire.Send(t.main.Session, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
		}
	})
	if err != nil {
		return result, err
	}
	go o.watch()
	result, err = work(o)
	return result, explain(err)
}

func (o *op) end() {
	o.cancel(nil)
	o.releaseHandles()
}

func (o *op) releaseHandles() {
	for _, w := range o.worlds {
		wire.Send(w.session, runtime.ReleaseObjectGroup, runtime.ReleaseObjectGroupParams{ObjectGroup: o.group})
	}
	clear(o.worlds)
}

// watch ends the op's context at the first obstacle, or at its timeout.
func (o *op) watch() {
	stalls, timeout := time.NewTicker(stallCheck), time.NewTimer(o.timeout)
	defer stalls.Stop()
	defer timeout.Stop()
	probing := newTurn()
	for stalled := false; ; {
		o.b.mu.Lock()
		obstacle, changed := o.obstacle(stalled), o.b.nextChange()
		o.b.mu.Unlock()
		if obstacle != nil {
			o.cancel(obstacle)
		}
		select {
		case <-o.ctx.Done():
			return
		case <-changed:
		case <-timeout.C:
			o.cancel(o.whyStuck(o.timeout))
		case <-stalls.C:
			if stalled = true; !o.despitePause && len(probing) == 0 {
				probing <- struct{}{}
				go func() {
					defer probing.give()
					if err := o.checkRunning(o.ctx); fault.Is(err, PagePaused) {
						o.cancel(err)
					}
				}()
			}
		}
	}
}

func (o *op) sessions() (sessions []*session) {
	o.b.locked(func() { sessions = slices.Clone(o.tab.sessions) })
	return sessions
}
