package browser

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/cdproto/tracing"

	"session-bridge/internal/browser/wire"
	"session-bridge/internal/fault"
)

// NewTab is the name that asks Navigate for a new tab.
const NewTab = "new"

type tab struct {
	id     string
	target target.ID
	main   *session
	opener *tab

	// sessions are main and those of frames in other processes, parents first.
	sessions []*session
	url      string
	// document is the navigation that brought the page, if we saw it.
	document      navigation
	documentSince time.Time
	navigations   map[cdp.FrameID]*navigation
	dialog        *Dialog
	chooser       *page.EventFileChooserOpened
	// dragData is what an HTML drag carries, once the page has started one.
	dragData *input.DragData
	// castFrame is the latest picture of a screencast.
	castFrame []byte
	// tracing is set while we record it, and traced once the trace is ready.
	tracing         bool
	traced          *tracing.EventTracingComplete
	emulation       Emulation
	snapshot        *snapshot
	crashed, closed bool
	// forbidden is set while it shows a file that the path rules refuse.
	forbidden bool
	// intercepted is set once we intercept its requests, in an attached browser.
	intercepted bool
	// focusEmulated is set once it draws and has focus even in the background.
	focusEmulated                 bool
	popupsRequested, popupsOpened int
}

func (t *tab) mainFrame() cdp.FrameID { return cdp.FrameID(t.target) }

// findTab returns the named tab, or for "" the current one.
func (b *Browser) findTab(name string) (*tab, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if name == "" && b.current != nil {
		return b.current, nil
	}
	var names []string
	for _, t := range b.tabs {
		if t.id == name || t.id == "t"+name {
			return t, nil
		}
		names = append(names, t.id)
	}
	if len(names) == 0 {
		return nil, fault.New(fault.NotFound, "the browser has no tab").WithHint("Open one with browser_navigate.")
	}
	return nil, fault.New(fault.NotFound, "there is no tab %.40q", name).WithHint("The tabs are %s; browser_tabs describes them.", strings.Join(names, ", "))
}

// PastTab returns the id of a tab that is or was open, for reading what it left. It passes "" through.
func (b *Browser) PastTab(name string) (string, error) {
	var opened int
	b.locked(func() { opened = b.tabCount })
	if number, err := strconv.Atoi(strings.TrimPrefix(name, "t")); err == nil && number >= 1 && number <= opened {
		return "t" + strconv.Itoa(number), nil
	} else if name == "" {
		return "", nil
	}
	_, err := b.findTab(name)
	return "", err
}

// switchTo makes the named tab current. It opens one if asked to, or if there is none.
func (b *Browser) switchTo(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	t, err := b.findTab(name)
	if name == NewTab || (name == "" && err != nil) {
		t, err = b.openTab(ctx)
	} else if name == "" {
		return nil
	}
	if err != nil {
		return err
	}
	b.locked(func() { b.current = t })
	return wire.Send(b.root(), target.ActivateTarget, target.ActivateTargetParams{TargetID: t.target}).Wait(ctx, nil)
}

func (b *Browser) openTab(ctx context.Context) (t *tab, err error) {
	created, err := wire.Call(ctx, b.root(), target.CreateTarget, target.CreateTargetParams{URL: "about:blank"})
	if err == nil {
		err = b.await(ctx, func() bool { t = b.tabOf(created.TargetID); return t != nil })
	}
	return t, err
}

// CloseTab closes a tab without asking its page, and lists those that remain.
func (b *Browser) CloseTab(ctx context.Context, name string) (Tabs, error) {
	t, err := b.findTab(name)
	if err != nil {
		return Tabs{}, err
	}
	var last bool
	if b.locked(func() { last = len(b.tabs) == 1 }); last { // The browser would exit with it.
		_, err = b.openTab(ctx)
	}
	if err == nil {
		_, err = wire.Call(ctx, b.root(), target.CloseTarget, target.CloseTargetParams{TargetID: t.target})
	}
	if err == nil {
		err = b.await(ctx, func() bool { return t.closed })
	}
	if err != nil {
		return Tabs{}, withCode(err)
	}
	return b.Tabs(ctx)
}
