package browser

import (
	"slices"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"session-bridge/internal/browser/capture"
	"session-bridge/internal/browser/wire"
)

// A session is a protocol connection to a page, to a frame in another process, or to a worker.
type session struct {
	wire.Session
	target target.ID
	parent *session
	// tab is nil for a worker that belongs to no page.
	tab *tab
	// hasFrames is false for workers.
	hasFrames bool
	// released is answered once the target runs.
	released *wire.Reply
}

// autoAttach holds each new target still until attach has set it up, so that nothing it does is missed.
func autoAttach(s wire.Session) *wire.Reply {
	return wire.Send(s, target.SetAutoAttach, target.SetAutoAttachParams{AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true)})
}

// attach sets up a new target. It waits for no reply, since a frozen tab gives none.
func (b *Browser) attach(parent *session, e target.EventAttachedToTarget) {
	s := &session{Session: wire.Session{Conn: b.conn, ID: e.SessionID}, target: e.TargetInfo.TargetID, parent: parent}
	defer func() { s.released = wire.Send(s.Session, runtime.RunIfWaitingForDebugger, cdp.Empty{}) }()
	switch info := e.TargetInfo; {
	case info.Type == "page" && info.Subtype == "" && parent == nil && !internalURL(info.URL) && b.tabOf(info.TargetID) == nil:
		s.tab, s.hasFrames = b.addTab(s, info), true
	case (info.Type == "iframe" || info.Type == "worker") && parent != nil:
		s.tab, s.hasFrames = parent.tab, info.Type == "iframe"
	case (info.Type == "service_worker" || info.Type == "shared_worker") && parent == nil && !internalURL(info.URL):
	default:
		return
	}
	b.sessions[s.ID] = s
	// Durable bodies outlive the page that asked for them.
	wire.Send(s.Session, network.Enable, network.EnableParams{
		MaxTotalBufferSize: new(int64(64 << 20)), MaxResourceBufferSize: new(int64(8 << 20)),
		MaxPostDataSize: new(int64(capture.InlineBodyBytes)), EnableDurableMessages: new(s.hasFrames),
	})
	wire.Send(s.Session, runtime.Enable, cdp.Empty{})
	wire.Send(s.Session, log.Enable, cdp.Empty{})
	if s.hasFrames {
		s.tab.sessions = append(s.tab.sessions, s)
		wire.Send(s.Session, page.Enable, page.EnableParams{EnableFileChooserOpenedEvent: new(true)})
		autoAttach(s.Session)
		if s.tab.intercepted {
			b.intercept(s.Session)
		}
		if s.tab.emulation != (Emulation{}) {
			s.emulate()
		}
	}
	s.watchSockets()
	s.enableDomains(b.patterns)
}

// watchSockets has the session's scripts report why their WebSockets close.
func (s *session) watchSockets() {
	source := "(" + pageScript("sockets") + ")(" + strconv.Quote(capture.SocketBinding) + ")"
	wire.Send(s.Session, runtime.AddBinding, runtime.AddBindingParams{Name: capture.SocketBinding})
	if s.hasFrames {
		params := page.AddScriptToEvaluateOnNewDocumentParams{Source: source, RunImmediately: new(true)}
		wire.Send(s.Session, page.AddScriptToEvaluateOnNewDocument, params)
	} else {
		wire.Send(s.Session, runtime.Evaluate, runtime.EvaluateParams{Expression: source, Silent: new(true)})
	}
}

func (b *Browser) addTab(main *session, info *target.Info) *tab {
	b.tabCount++
	t := &tab{
		id: "t" + strconv.Itoa(b.tabCount), target: info.TargetID, main: main, url: info.URL, opener: b.tabOf(info.OpenerID),
		forbidden: !b.mayShow(info.URL), emulation: b.plainEmulation(), navigations: map[cdp.FrameID]*navigation{},
	}
	if t.opener != nil {
		t.emulation, t.intercepted = t.opener.emulation, t.opener.intercepted
		t.opener.popupsOpened++
	}
	if b.tabs = append(b.tabs, t); b.current == nil {
		b.current = t
	}
	b.options.PageEvents.Add("tabOpened", t.id)
	return t
}

func (b *Browser) tabOf(id target.ID) *tab {
	if i := slices.IndexFunc(b.tabs, func(t *tab) bool { return t.target == id }); i >= 0 {
		return b.tabs[i]
	}
	return nil
}

// detach forgets a session and those below it, of which the browser does not always tell.
func (b *Browser) detach(id target.SessionID) {
	b.conn.Detached(id)
	delete(b.scriptLists, id)
	delete(b.interceptions, id)
	s := b.sessions[id]
	if s == nil {
		return
	}
	delete(b.sessions, id)
	for _, child := range b.sessions {
		if child.parent == s {
			b.detach(child.ID)
		}
	}
	if t := s.tab; t != nil {
		t.sessions = slices.DeleteFunc(t.sessions, func(other *session) bool { return other == s })
		if t.main == s {
			b.removeTab(t)
		}
	}
}

// removeTab falls back to a closed tab's opener, else to the newest tab.
func (b *Browser) removeTab(t *tab) {
	t.closed, t.dialog, t.snapshot = true, nil, nil
	b.tabs = slices.DeleteFunc(b.tabs, func(other *tab) bool { return other == t })
	b.refs.forget(t)
	b.Network.Abandon(t.id, "")
	b.options.PageEvents.Add("tabClosed", t.id)
	switch {
	case b.current != t:
	case t.opener != nil && !t.opener.closed:
		b.current = t.opener
	case len(b.tabs) > 0:
		b.current = b.tabs[len(b.tabs)-1]
	default:
		b.current = nil
	}
}

// internalURL reports whether a target belongs to the browser's own tools.
func internalURL(address string) bool {
	return strings.HasPrefix(address, "devtools:") || strings.HasPrefix(address, "chrome-extension:")
}
