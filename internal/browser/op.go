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
	// pageTimeout is how long a page may take to load or answer, unless the caller says otherwise.
	pageTimeout = 15 * time.Second
	// briefTimeout bounds the waits whose failure is no error.
	briefTimeout = time.Second
	// stallCheck is how often a call that is still running looks for what holds it up.
	stallCheck = 250 * time.Millisecond
)

// opOptions say what interrupts an op.
type opOptions struct {
	timeout time.Duration
	// despitePause is for work that a paused page still does.
	despitePause bool
	// despiteCrash is for a navigation, which revives a page.
	despiteCrash bool
	// despiteDialog is for commands that may work while a dialog is open. They are only interrupted if they stall.
	despiteDialog bool
}

// An op is one call's work on one tab. Its context ends, with the reason as its
// cause, when something keeps the page from answering.
type op struct {
	b      *Browser
	tab    *tab
	ctx    context.Context
	cancel context.CancelCauseFunc
	opOptions
	// group holds the op's handles on page objects, in each of the holders.
	group   string
	holders map[wire.Session]bool
	worlds  map[cdp.FrameID]world
	// holdsLayout says that the op has the browser's layoutLock.
	holdsLayout bool
}

// within runs work as an op on the named tab.
func within[T any](
	ctx context.Context, b *Browser, tabName string, options opOptions, work func(*op) (T, error),
) (result T, err error) {
	t, err := b.findTab(tabName)
	if err != nil {
		return result, err
	}
	return on(ctx, b, t, options, work)
}

func on[T any](
	ctx context.Context, b *Browser, t *tab, options opOptions, work func(*op) (T, error),
) (result T, err error) {
	o := &op{b: b, tab: t, opOptions: options, worlds: map[cdp.FrameID]world{}, holders: map[wire.Session]bool{}}
	o.ctx, o.cancel = context.WithCancelCause(ctx)
	defer o.end()
	b.locked(func() {
		b.opCount++
		o.group = "bridge" + strconv.Itoa(b.opCount)
		if err = o.obstacle(false); err == nil && !t.focusEmulated {
			t.focusEmulated = true
			wire.Send(t.main.Session, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
		}
	})
	if err != nil {
		return result, err
	}
	go o.watch()
	result, err = work(o)
	return result, withCode(err)
}

func (o *op) end() {
	o.cancel(nil)
	o.releaseHandles()
	o.releaseLayout()
}

// holdLayout keeps other calls from moving the page, until releaseLayout or the op's end.
func (o *op) holdLayout() (err error) {
	if !o.holdsLayout {
		err = o.b.layoutLock.lock(o.ctx)
		o.holdsLayout = err == nil
	}
	return err
}

func (o *op) releaseLayout() {
	if o.holdsLayout {
		o.holdsLayout = false
		o.b.layoutLock.unlock()
	}
}

func (o *op) releaseHandles() {
	for s := range o.holders {
		wire.Send(s, runtime.ReleaseObjectGroup, runtime.ReleaseObjectGroupParams{ObjectGroup: o.group})
	}
	clear(o.worlds)
	clear(o.holders)
}

// watch ends the op's context at the first obstacle, or at its timeout.
func (o *op) watch() {
	stalls, timeout := time.NewTicker(stallCheck), time.NewTimer(o.timeout)
	defer stalls.Stop()
	defer timeout.Stop()
	probing := newMutex()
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
			o.cancel(o.timeoutError(o.timeout))
		case <-stalls.C:
			if stalled = true; !o.despitePause && len(probing) == 0 {
				probing <- struct{}{}
				go func() {
					defer probing.unlock()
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
