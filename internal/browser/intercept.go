package browser

import (
	"context"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/target"

	"session-bridge/internal/browser/wire"
)

// A browser holds back a 401 that asks for a password until its user has answered a prompt. Nobody may be
// there, so we dismiss the prompt, and the page gets the 401. The browser gives no sign of a prompt unless
// the request is intercepted. A launched browser is intercepted as a whole. In an attached one only the
// tabs that we act on are, since the rest are its user's.

// An interception is our use of one session's Fetch domain.
type interception struct {
	// files is set once it covers local files.
	files bool
	// lent is set while a caller has enabled the domain, and answers its events.
	lent bool
}

// callTypes are the requests that a script makes itself.
var callTypes = []network.ResourceType{"XHR", "Fetch", "EventSource"}

// intercept sets what a session asks us about. It returns nil if the domain is lent. The caller holds the lock.
func (b *Browser) intercept(s wire.Session) *wire.Reply {
	state := b.interceptions[s.ID]
	if b.interceptions[s.ID] = state; state.lent {
		return nil
	}
	params := fetch.EnableParams{HandleAuthRequests: new(true), Patterns: []*fetch.RequestPattern{{URLPattern: "http*"}}}
	if b.profiling { // Intercepting every part of a page would slow the load that is being measured.
		params.Patterns = nil
		for _, kind := range callTypes {
			params.Patterns = append(params.Patterns, &fetch.RequestPattern{URLPattern: "http*", ResourceType: kind})
		}
	}
	if state.files {
		params.Patterns = append(params.Patterns, &fetch.RequestPattern{URLPattern: "file://*"})
	}
	return wire.Send(s, fetch.Enable, params)
}

// interceptTab begins to intercept the op's tab, if that is in an attached browser.
func (o *op) interceptTab() {
	var replies []*wire.Reply
	o.b.locked(func() {
		if o.b.process != nil || o.tab.intercepted {
			return
		}
		o.tab.intercepted = true
		for _, s := range o.tab.sessions {
			if reply := o.b.intercept(s.Session); reply != nil {
				replies = append(replies, reply)
			}
		}
	})
	// A page that is stuck gives no answer, which the op will find out itself.
	ctx, cancel := context.WithTimeout(o.ctx, briefTimeout)
	defer cancel()
	_ = wire.WaitAll(ctx, replies...)
}

// setProfiling narrows every interception for a recording, or widens it again.
func (b *Browser) setProfiling(profiling bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.profiling = profiling
	for id := range b.interceptions {
		b.intercept(wire.Session{Conn: b.conn, ID: id})
	}
}

// followRawFetch hands a session's Fetch domain to the caller who has enabled it, and takes it back once they disable it.
func (b *Browser) followRawFetch(s wire.Session, method string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	state := b.interceptions[s.ID]
	switch method {
	case fetch.Enable.Method:
		b.interceptions[s.ID] = interception{files: state.files, lent: true}
	case fetch.Disable.Method:
		delete(b.interceptions, s.ID)
		if b.interceptsThrough(s) {
			b.interceptions[s.ID] = interception{files: state.files}
			b.intercept(s)
		}
	}
}

// interceptsThrough reports whether a session's Fetch domain is ours unless it is lent. The caller holds the lock.
func (b *Browser) interceptsThrough(s wire.Session) bool {
	if b.process != nil {
		return s.ID == ""
	}
	own := b.sessions[s.ID]
	return own != nil && own.tab != nil && own.tab.intercepted
}

// observeInterception answers the events that intercept has asked for, and reports whether this was one.
func (b *Browser) observeInterception(event wire.Event) (ours bool) {
	s := wire.Session{Conn: b.conn, ID: event.Session}
	state, known := b.interceptions[s.ID]
	asked := known && !state.lent
	wire.On(event, fetch.RequestPaused, func(e fetch.EventRequestPaused) {
		if isFile(e.Request.URL) {
			b.checkFileRequest(s, e)
		} else if ours = asked; ours {
			wire.Send(s, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: e.RequestID})
		}
	})
	wire.On(event, fetch.AuthRequired, func(e fetch.EventAuthRequired) {
		answer := &fetch.AuthChallengeResponse{Response: "CancelAuth"}
		// A page's own prompt holds nothing up, and is how a person at the window logs in.
		wholePage := e.ResourceType == "Document" && b.tabOf(target.ID(e.FrameID)) != nil
		if wholePage || e.AuthChallenge.Source == "Proxy" {
			answer.Response = "Default"
		}
		if ours = asked; ours {
			params := fetch.ContinueWithAuthParams{RequestID: e.RequestID, AuthChallengeResponse: answer}
			wire.Send(s, fetch.ContinueWithAuth, params)
		}
	})
	return ours
}
