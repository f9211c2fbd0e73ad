package browser

import (
	"cmp"
	"fmt"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/cdproto/tracing"

	"session-bridge/internal/browser/wire"
	"session-bridge/internal/text"
)

// observe applies one event to the Browser's state, and wakes the calls that wait for a change.
func (b *Browser) observe(event wire.Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if list := b.scriptLists[event.Session]; list != nil {
		list.observe(event)
		return
	} else if b.observeInterception(event) {
		return
	}
	s := b.sessions[event.Session]
	b.forward(s, event)
	wire.On(event, target.AttachedToTarget, func(e target.EventAttachedToTarget) { b.attach(s, e) })
	wire.On(event, target.DetachedFromTarget, func(e target.EventDetachedFromTarget) { b.detach(e.SessionID) })
	wire.On(event, target.TargetInfoChanged, func(e target.EventTargetInfoChanged) {
		// A tab that was loading as we attached gets no event for its document.
		if t := b.tabOf(e.TargetInfo.TargetID); t != nil && t.document.number == 0 {
			t.url, t.forbidden = e.TargetInfo.URL, !b.mayShow(e.TargetInfo.URL)
		}
	})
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
	wire.On(event, input.DragIntercepted, func(e input.EventDragIntercepted) { t.dragData = e.Data })
	wire.On(event, page.WindowOpen, func(page.EventWindowOpen) { t.popupsRequested++ })
	wire.On(event, page.FileChooserOpened, func(e page.EventFileChooserOpened) { t.chooser = &e })
	if s == t.main {
		wire.On(event, tracing.TracingComplete, func(e tracing.EventTracingComplete) { t.traced = &e })
		wire.On(event, page.ScreencastFrame, func(e page.EventScreencastFrame) { t.castFrame = e.Data })
		wire.On(event, inspector.TargetCrashed, func(inspector.EventTargetCrashed) {
			t.crashed, t.dialog = true, nil
			b.options.PageEvents.Add("crashed", t.id)
		})
		wire.On(event, inspector.TargetReloadedAfterCrash, func(inspector.EventTargetReloadedAfterCrash) { t.crashed = false })
	}
}

func (b *Browser) observeDownloads(event wire.Event) {
	wire.On(event, cdpbrowser.DownloadWillBegin, func(e cdpbrowser.EventDownloadWillBegin) {
		b.downloads[e.GUID] = e.SuggestedFilename
		b.downloadCount++
	})
	wire.On(event, cdpbrowser.DownloadProgress, func(e cdpbrowser.EventDownloadProgress) {
		if e.State == "inProgress" {
			return
		}
		note := fmt.Sprintf("Download %s: %q", e.State, text.Head(cmp.Or(e.FilePath, b.downloads[e.GUID]), 500))
		delete(b.downloads, e.GUID)
		b.notes.Add(note)
		go pruneFolder(b.options.State.Browser("downloads"))
		b.options.PageEvents.Add("download", note)
	})
}
