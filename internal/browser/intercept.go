package browser

import (
	"net/url"
	"slices"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"session-bridge/internal/browser/wire"
)

// A browser holds back a 401 that asks for a password until its user has answered a prompt. In one that we
// launched nobody may be there, so we dismiss the prompt, and the page gets the 401. The browser gives
// no sign of a prompt unless the request is intercepted, which makes a load of many parts half as
// slow again. So a page's calls always are, but its parts only from an origin that has kept it waiting.
var (
	callTypes = []network.ResourceType{"XHR", "Fetch", "EventSource"}
	partTypes = []network.ResourceType{"Script", "Stylesheet", "Image", "Font", "Media", "Other"}
)

const keptStalledOrigins = 20

// intercept sets what a launched browser asks us about. The caller holds the lock.
func (b *Browser) intercept() *wire.Reply {
	params := fetch.EnableParams{HandleAuthRequests: new(true)}
	for _, kind := range callTypes {
		params.Patterns = append(params.Patterns, &fetch.RequestPattern{URLPattern: "http*", ResourceType: kind})
	}
	for _, origin := range b.stalledOrigins {
		for _, kind := range partTypes {
			params.Patterns = append(params.Patterns, &fetch.RequestPattern{URLPattern: origin + "/*", ResourceType: kind})
		}
	}
	if b.guardsFiles {
		params.Patterns = append(params.Patterns, filePattern)
	}
	b.intercepts = true
	return wire.Send(b.root(), fetch.Enable, params)
}

// interceptStalled widens the interception to the origins of a tab's unanswered requests.
func (b *Browser) interceptStalled(t *tab) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, request := range b.Network.Pending(t.id, 0, "script", "stylesheet", "image", "font", "media", "other") {
		address, err := url.Parse(request.URL)
		if err != nil || request.Status != 0 || !b.intercepts {
			continue
		}
		if origin := address.Scheme + "://" + address.Host; !slices.Contains(b.stalledOrigins, origin) {
			b.stalledOrigins = append(b.stalledOrigins[max(0, len(b.stalledOrigins)-keptStalledOrigins+1):], origin)
			b.intercept()
		}
	}
}

// observeInterception answers the events that intercept has asked for, and reports whether this was one.
func (b *Browser) observeInterception(event wire.Event) (ours bool) {
	asked := b.intercepts && event.Session == ""
	wire.On(event, fetch.RequestPaused, func(e fetch.EventRequestPaused) {
		if isFile(e.Request.URL) {
			b.checkFileRequest(event.Session, e)
		} else if ours = asked; ours {
			wire.Send(b.root(), fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: e.RequestID})
		}
	})
	wire.On(event, fetch.AuthRequired, func(e fetch.EventAuthRequired) {
		answer := &fetch.AuthChallengeResponse{Response: "CancelAuth"}
		if e.AuthChallenge.Source == "Proxy" {
			answer.Response = "Default"
		}
		if ours = asked; ours {
			params := fetch.ContinueWithAuthParams{RequestID: e.RequestID, AuthChallengeResponse: answer}
			wire.Send(b.root(), fetch.ContinueWithAuth, params)
		}
	})
	return ours
}
