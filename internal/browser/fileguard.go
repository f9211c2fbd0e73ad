package browser

import (
	"context"
	"net/url"
	"strings"

	"github.com/chromedp/cdproto/fetch"

	"session-bridge/internal/browser/capture"
	"session-bridge/internal/browser/wire"
	"session-bridge/internal/fault"
)

func isFile(address string) bool { return strings.HasPrefix(address, "file:") }

// mayShow applies the path rules to a URL that the browser has reported, which belongs to no one call.
func (b *Browser) mayShow(address string) bool {
	if address = strings.TrimPrefix(address, "view-source:"); !isFile(address) {
		return true
	}
	parsed, err := url.Parse(address)
	return err == nil && b.options.Workspace(context.Background()).Allows(parsed.Path)
}

func forbiddenFile(address string) error {
	return fault.New(fault.Denied, "the tab shows %s, which is outside the workspace or secret", capture.ShortURL(address)).
		WithHint("Go to another page with browser_navigate.")
}

// guardFiles has checkFileRequest asked about every file from now on: a local page can
// link to, embed or run any other. In an attached browser it covers only this
// tab, since the rest are its user's.
func (o *op) guardFiles() error {
	s := o.b.root()
	if o.b.process == nil {
		s = o.tab.main.Session
	}
	var reply *wire.Reply
	o.b.locked(func() {
		// The guard outranks a caller's own use of the domain.
		o.b.interceptions[s.ID] = interception{files: true}
		reply = o.b.intercept(s)
	})
	return reply.Wait(o.ctx, nil)
}

func (b *Browser) checkFileRequest(s wire.Session, e fetch.EventRequestPaused) {
	switch {
	case b.mayShow(e.Request.URL):
		wire.Send(s, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: e.RequestID})
	default:
		wire.Send(s, fetch.FailRequest, fetch.FailRequestParams{RequestID: e.RequestID, ErrorReason: "AccessDenied"})
		b.notes.Add("Refused " + capture.ShortURL(e.Request.URL) + ", which is outside the workspace or secret.")
	}
}
