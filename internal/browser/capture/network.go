package capture

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"

	"session-bridge/internal/browser/wire"
	"session-bridge/internal/events"
	"session-bridge/internal/secret"
	"session-bridge/internal/text"
)

const (
	keptRequests = 1000
	keptFrames   = 50
	urlBytes     = 4000
	// InlineBodyBytes is the largest request body to keep. A larger one is fetched from the browser when asked for.
	InlineBodyBytes = 16 << 10
)

// Network holds the recent requests of all tabs. Credentials in headers are masked before they are stored.
type Network struct {
	mu     sync.Mutex
	latest int
	kept   *events.Ring[*Request]
	chains map[network.RequestID]*chain
}

// A chain is a request and its redirects, which the protocol gives one id.
type chain struct {
	last *Request
	// The headers as they were on the wire come in events of their own, early or
	// late: one for each hop that reached the network.
	sent, received []map[string]string
	wireHops       int
	// cached says that the body came from the browser's cache, in which case the protocol may not give it.
	cached bool
}

// NewNetwork returns an empty Network.
func NewNetwork() *Network {
	return &Network{kept: events.NewRing[*Request](keptRequests), chains: map[network.RequestID]*chain{}}
}

// Observe records what an event says about a request.
func (n *Network) Observe(tab string, event wire.Event) {
	if !strings.HasPrefix(event.Method, "Network.") && event.Method != runtime.BindingCalled.Method {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	wire.On(event, network.RequestWillBeSent, func(e network.EventRequestWillBeSent) { n.begin(tab, event, e) })
	wire.On(event, network.RequestWillBeSentExtraInfo, func(e network.EventRequestWillBeSentExtraInfo) {
		c := n.chain(e.RequestID)
		c.sent = append(c.sent, maskHeaders(e.Headers))
	})
	wire.On(event, network.ResponseReceivedExtraInfo, func(e network.EventResponseReceivedExtraInfo) {
		c := n.chain(e.RequestID)
		c.received = append(c.received, maskHeaders(e.Headers))
		c.cached = c.cached || e.StatusCode == http.StatusNotModified
		// A response that CORS withholds from the page has no other event with its status.
		if c.last != nil && c.last.Status == 0 && len(c.received) > c.last.wireHop {
			c.last.Status = int(e.StatusCode)
		}
	})
	wire.On(event, network.ResponseReceived, func(e network.EventResponseReceived) {
		n.update(e.RequestID, func(r *Request) { r.respond(e.Response) })
	})
	wire.On(event, network.RequestServedFromCache, func(e network.EventRequestServedFromCache) {
		n.chain(e.RequestID).cached = true
	})
	wire.On(event, network.LoadingFinished, func(e network.EventLoadingFinished) {
		n.update(e.RequestID, func(r *Request) {
			r.Session, r.Bytes = event.Session, int(e.EncodedDataLength)
			r.finish(e.Timestamp)
		})
	})
	wire.On(event, network.LoadingFailed, func(e network.EventLoadingFailed) {
		n.update(e.RequestID, func(r *Request) { r.fail(e) })
	})
	n.observeStreams(tab, event)
}

func (n *Network) begin(tab string, event wire.Event, e network.EventRequestWillBeSent) {
	// The browser's own viewers, such as that for PDFs, load dozens of their parts.
	if scheme, _, _ := strings.Cut(e.Request.URL, ":"); scheme == "data" || scheme == "chrome" || scheme == "chrome-extension" {
		return
	}
	c := n.chain(e.RequestID)
	if c.last != nil && e.RedirectResponse != nil {
		c.last.respond(e.RedirectResponse)
		c.last.finish(e.Timestamp)
		c.last.redirected = true
		if e.RedirectHasExtraInfo {
			c.wireHops++
		} else {
			c.last.wireHop = -1
		}
	}
	r := &Request{
		Tab: tab, Method: e.Request.Method, URL: e.Request.URL, Type: strings.ToLower(string(e.Type)), Session: event.Session,
		started: e.Timestamp, sent: maskHeaders(e.Request.Headers), hasBody: e.Request.HasPostData,
	}
	r.startedBy(event.Session, n.latest, e.Initiator)
	for _, part := range e.Request.PostDataEntries {
		if len(part.Bytes) == 0 || len(r.body)+len(part.Bytes) > InlineBodyBytes { // a file, a blob, or too much
			r.body = nil
			break
		}
		r.body = append(r.body, part.Bytes...)
	}
	n.add(e.RequestID, r)
}

func (n *Network) add(id network.RequestID, r *Request) {
	n.latest++
	c := n.chain(id)
	r.number, r.ID, r.protocolID, r.URL = n.latest, requestID(n.latest), id, text.Clip(secret.MaskURL(r.URL), urlBytes)
	r.chain, r.wireHop, c.last = c, c.wireHops, r
	if oldest, dropped := n.kept.Add(r); dropped && oldest.chain.last == oldest {
		delete(n.chains, oldest.protocolID)
	}
}

func (n *Network) chain(id network.RequestID) *chain {
	if n.chains[id] == nil {
		if len(n.chains) > 2*keptRequests {
			maps.DeleteFunc(n.chains, func(_ network.RequestID, c *chain) bool { return c.last == nil })
		}
		n.chains[id] = &chain{}
	}
	return n.chains[id]
}

func (n *Network) update(id network.RequestID, change func(*Request)) {
	if c := n.chains[id]; c != nil && c.last != nil {
		change(c.last)
	}
}

func (n *Network) latestOf(id network.RequestID) (request Request, ok bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.update(id, func(r *Request) { request, ok = *r, true })
	return request, ok
}

// Document returns the request for the document of a navigation.
func (n *Network) Document(loader cdp.LoaderID) (Request, bool) {
	return n.latestOf(network.RequestID(loader))
}

// Cursor is that of the latest request.
func (n *Network) Cursor() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.latest
}

// Pending returns a tab's unfinished requests after the cursor, of the given types or of any.
func (n *Network) Pending(tab string, after int, types ...string) []Request {
	return slices.DeleteFunc(n.Since(tab, after), func(r Request) bool {
		return r.Done || r.frames != nil || (types != nil && !slices.Contains(types, r.Type))
	})
}

// Since returns a tab's requests after the cursor, as far as they are kept.
func (n *Network) Since(tab string, after int) (requests []Request) {
	n.mu.Lock()
	defer n.mu.Unlock()
	all := n.kept.Items()
	for _, r := range all[max(0, len(all)-(n.latest-after)):] {
		if r.Tab == tab {
			requests = append(requests, *r)
		}
	}
	return requests
}

// DroppedSince counts the requests after the cursor, of all tabs, that are no longer kept.
func (n *Network) DroppedSince(after int) int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return max(0, n.kept.Dropped()-after)
}

// Abandon ends a tab's requests from before its new document, of which the browser says no more.
func (n *Network) Abandon(tab string, document cdp.LoaderID) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, r := range n.kept.Items() {
		if r.Tab == tab && !r.Done && r.protocolID != network.RequestID(document) {
			r.Done = true
			if r.Status == 0 {
				r.Error = cmp.Or(r.Error, cancelled)
			}
		}
	}
}

// NetworkQuery selects requests. Its zero value selects the newest of all.
type NetworkQuery struct {
	Tab string
	// Filter is words that a request's line must all contain.
	Filter string
	Failed bool
	After  *int
}

// Read returns the page that the query selects.
func (n *Network) Read(query NetworkQuery) (Requests, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	var selected []Request
	words := strings.Fields(query.Filter)
	for _, r := range n.kept.Items() {
		missing := func(word string) bool { return !text.ContainsFold(r.Line()+" "+r.URL, word) }
		if (query.Tab == "" || r.Tab == query.Tab) && (!query.Failed || r.failed()) && !slices.ContainsFunc(words, missing) {
			selected = append(selected, *r)
		}
	}
	asItIs := func(r Request) Request { return r }
	page, window, err := cut(selected, query.After, n.latest, n.kept.Dropped(), len(selected), asItIs)
	return Requests{page, window}, err
}
