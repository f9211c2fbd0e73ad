package browser

import (
	"cmp"
	"fmt"
	"strings"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"session-bridge/internal/browser/capture"
	"session-bridge/internal/browser/wire"
	"session-bridge/internal/text"
)

// observe brings our picture of the browser up to date with one event, and wakes whoever waits.
func (b *Browser) observe(event wire.Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := b.sessions[event.Session]
	b.forward(s, event)
	wire.On(event, target.AttachedToTarget, func(e target.EventAttachedToTarget) { b.attach(s, e) })
	wire.On(event, target.DetachedFromTarget, func(e target.EventDetachedFromTarget) { b.detach(e.SessionID) })
	wire.On(event, fetch.RequestPaused, func(e fetch.EventRequestPaused) { b.vetFile(event.Session, e) })
	b.observeDownloads(event)
	if s != nil {
		b.record(s.tab, event)
		if s.hasFrames {
			b.observePage(s, event)
			b.observeNavigation(s.tab, event)
		}
	}
	if b.changed != nil {
		close(b.changed)
		b.changed = nil
	}
}

func (b *Browser) record(t *tab, event wire.Event) {
	name := ""
	if t != nil {
		if name = t.id; t.forbidden {
			return
		}
	}
	b.Network.Observe(name, event)
	if message, ok := b.Console.Observe(name, event); ok {
		b.options.PageEvents.Add("console", message.Line())
	}
}

func (b *Browser) observePage(s *session, event wire.Event) {
	t := s.tab
	wire.On(event, page.JavascriptDialogOpening, func(e page.EventJavascriptDialogOpening) {
		t.dialog = &Dialog{Type: string(e.Type), Message: e.Message, Default: e.DefaultPrompt, session: s}
		b.options.PageEvents.Add("dialog", t.id+" "+t.dialog.String())
	})
	wire.On(event, page.JavascriptDialogClosed, func(e page.EventJavascriptDialogClosed) {
		if t.dialog != nil && t.dialog.Type == "beforeunload" && !e.Result {
			delete(t.navigations, t.mainFrame())
		}
		t.dialog = nil
	})
	wire.On(event, page.WindowOpen, func(page.EventWindowOpen) { t.popupsAsked++ })
	wire.On(event, page.FileChooserOpened, func(e page.EventFileChooserOpened) { t.chooser = &e })
	if s == t.main {
		wire.On(event, inspector.TargetCrashed, func(inspector.EventTargetCrashed) {
			t.crashed, t.dialog = true, nil
			b.options.PageEvents.Add("crashed", t.id)
		})
		wire.On(event, inspector.TargetReloadedAfterCrash, func(inspector.EventTargetReloadedAfterCrash) { t.crashed = false })
	}
}

func (b *Browser) observeDownloads(event wire.Event) {
	wire.On(event, cdpbrowser.DownloadWillBegin, func(e cdpbrowser.EventDownloadWillBegin) { b.downloads[e.GUID] = e.SuggestedFilename })
	wire.On(event, cdpbrowser.DownloadProgress, func(e cdpbrowser.EventDownloadProgress) {
		if e.State == "inProgress" {
			return
		}
		note := fmt.Sprintf("Download %s: %q", e.State, text.Head(cmp.Or(e.FilePath, b.downloads[e.GUID]), 500))
		delete(b.downloads, e.GUID)
		b.notes.Add(note)
		b.options.PageEvents.Add("download", note)
	})
}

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
		// The page's word of a navigation can arrive after the browser's.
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
			b.newDocument(t, n)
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

func (b *Browser) newDocument(t *tab, n navigation) {
	t.url, t.crashed, t.snapshot = n.url, false, nil
	t.forbidden = !b.mayShow(n.url)
	b.refs.forget(t)
	b.Network.Abandon(t.id, n.loader)
	b.Console.Add(capture.Message{Tab: t.id, Level: capture.LevelNavigation, Text: capture.ShortURL(n.url)})
	b.options.PageEvents.Add("navigated", t.id+" "+capture.ShortURL(n.url))
}
