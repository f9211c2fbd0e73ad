package browser

import (
	"cmp"
	"maps"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"

	"session-bridge/internal/browser/capture"
	"session-bridge/internal/browser/wire"
)

// A navigation is a frame's latest, as far as it has come.
type navigation struct {
	number int
	stage  stage
	url    string
	loader cdp.LoaderID
}

type stage int

const (
	// requested may come to nothing, without an event that says so.
	requested stage = iota
	started
	committed
	parsed
	finished
)

func (b *Browser) observeNavigation(t *tab, event wire.Event) {
	begin := func(frame cdp.FrameID, n navigation) {
		b.navigationCount++
		n.number = b.navigationCount
		t.navigations[frame] = &n
	}
	wire.On(event, page.FrameRequestedNavigation, func(e page.EventFrameRequestedNavigation) {
		// The page's event for a navigation can arrive after the browser's.
		if n := t.navigations[e.FrameID]; e.Disposition == "currentTab" && (n == nil || n.stage != started) {
			begin(e.FrameID, navigation{stage: requested, url: e.URL})
		}
	})
	wire.On(event, page.FrameStartedNavigating, func(e page.EventFrameStartedNavigating) {
		n := navigation{stage: started, url: e.URL, loader: e.LoaderID}
		if strings.HasSuffix(strings.ToLower(string(e.NavigationType)), "samedocument") {
			n.loader = ""
		}
		begin(e.FrameID, n)
	})
	wire.On(event, page.FrameStartedLoading, func(e page.EventFrameStartedLoading) {
		if n := t.navigations[e.FrameID]; n != nil && n.stage == requested { // before Chrome 133, the only sign
			n.stage = started
		}
	})
	wire.On(event, page.FrameNavigated, func(e page.EventFrameNavigated) {
		n := navigation{stage: committed, url: cmp.Or(e.Frame.UnreachableURL, e.Frame.URL+e.Frame.URLFragment), loader: e.Frame.LoaderID}
		if e.Type == "BackForwardCacheRestore" {
			n.stage = finished
		}
		if begin(e.Frame.ID, n); e.Frame.ID == t.mainFrame() {
			b.newDocument(t)
		}
	})
	wire.On(event, page.NavigatedWithinDocument, func(e page.EventNavigatedWithinDocument) {
		if n := t.navigations[e.FrameID]; n == nil || n.stage == finished || n.loader == "" {
			begin(e.FrameID, navigation{stage: finished, url: e.URL})
		}
		if e.FrameID == t.mainFrame() {
			t.url = e.URL
		}
	})
	wire.On(event, page.DomContentEventFired, func(page.EventDomContentEventFired) {
		if n := t.navigations[t.mainFrame()]; n != nil && n.stage == committed && event.Session == t.main.ID {
			n.stage = parsed
		}
	})
	wire.On(event, page.FrameStoppedLoading, func(e page.EventFrameStoppedLoading) {
		// While the new document is on its way, this is about the old one.
		if n := t.navigations[e.FrameID]; n != nil && n.stage != requested {
			if request, ok := b.Network.Document(n.loader); n.stage != started || !ok || request.Done {
				n.stage = finished
			}
		}
	})
	wire.On(event, network.LoadingFailed, func(e network.EventLoadingFailed) {
		for _, n := range t.navigations {
			if e.Canceled && n.stage == started && n.loader == cdp.LoaderID(e.RequestID) { // a download, a 204, or stopped
				n.stage = finished
			}
		}
	})
	wire.On(event, page.FrameDetached, func(e page.EventFrameDetached) {
		if e.Reason != "swap" {
			delete(t.navigations, e.FrameID)
		}
	})
}

func (b *Browser) newDocument(t *tab) {
	n := t.mainNavigation()
	maps.DeleteFunc(t.navigations, func(frame cdp.FrameID, _ *navigation) bool { return frame != t.mainFrame() })
	t.document, t.url, t.crashed, t.snapshot = n, n.url, false, nil
	t.forbidden, t.documentSince = !b.mayShow(n.url), time.Now()
	b.refs.forget(t)
	b.Network.Abandon(t.id, n.loader)
	b.Console.Add(capture.Message{Tab: t.id, Level: capture.LevelNavigation, Text: capture.ShortURL(n.url)})
	b.options.PageEvents.Add("navigated", t.id+" "+capture.ShortURL(n.url))
}

func (t *tab) mainNavigation() navigation {
	if n := t.navigations[t.mainFrame()]; n != nil {
		return *n
	}
	return navigation{stage: finished}
}
