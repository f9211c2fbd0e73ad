package capture

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/target"

	"session-bridge/internal/browser/sources"
	"session-bridge/internal/browser/wire"
	"session-bridge/internal/events"
	"session-bridge/internal/text"
)

const cancelled = "cancelled"

// Request is one exchange with a server. Each redirect is a request of its own.
type Request struct {
	ID     string `json:"id"`
	Tab    string `json:"tab"`
	Method string `json:"method"`
	URL    string `json:"url"`
	// Type is what the page wanted: document, fetch, xhr, script, image, websocket and so on.
	Type string `json:"type"`
	// Status is 0 until a response comes.
	Status       int    `json:"status"`
	Error        string `json:"error,omitempty"`
	Done         bool   `json:"done"`
	Milliseconds int    `json:"milliseconds"`
	Bytes        int    `json:"bytes"`
	// Timing is nil unless the response came from the network.
	Timing *Timing `json:"timing,omitempty"`
	// Messages counts those of a WebSocket or of server-sent events.
	Messages int `json:"messages,omitempty"`
	// CloseCode and CloseReason say why a WebSocket ended.
	CloseCode   int    `json:"closeCode,omitempty"`
	CloseReason string `json:"closeReason,omitempty"`
	// Session is the one that has the request's bodies.
	Session target.SessionID `json:"-"`

	number         int
	protocolID     network.RequestID
	chain          *chain
	wireHop        int // its index in the chain's headers, or -1
	started        cdp.MonotonicTime
	sent, received map[string]string
	hasBody        bool
	body           []byte
	redirected     bool
	frames         *events.Ring[string] // of a WebSocket, or of server-sent events
	socketKey      string
	origin         Origin
}

func requestID(number int) string { return "r" + strconv.Itoa(number) }

func (r Request) cursor() int { return r.number }

// failed leaves out the icon, which is the browser's request and not the page's.
func (r Request) failed() bool {
	return (r.Status >= 400 || r.closedBadly() || (r.Error != "" && r.Error != cancelled)) && !isIcon(r.URL)
}

func isIcon(address string) bool { return strings.HasSuffix(address, "/favicon.ico") }

// Unreachable reports whether the request failed before any response.
func (r Request) Unreachable() bool { return r.Status == 0 && strings.HasPrefix(r.Error, "net::") }

func (r *Request) respond(response *network.Response) {
	r.Status, r.received = int(response.Status), maskHeaders(response.Headers)
	r.Timing, r.chain.cached = newTiming(r.started, response.Timing), r.chain.cached || response.FromDiskCache
}

func (r *Request) finish(at cdp.MonotonicTime) {
	r.Done, r.Milliseconds = true, max(0, int((at-r.started)*1000))
	if r.Timing != nil {
		r.Timing = r.Timing.ended(r.Milliseconds)
	}
}

func (r *Request) fail(e network.EventLoadingFailed) {
	r.finish(e.Timestamp)
	switch {
	case e.CorsErrorStatus != nil:
		r.Error = "CORS " + string(e.CorsErrorStatus.CorsError)
	case e.BlockedReason != "":
		r.Error = "blocked: " + string(e.BlockedReason)
	case !e.Canceled:
		r.Error = e.ErrorText
	case r.Status == 0:
		r.Error = cancelled
	}
}

func (r *Request) startedBy(session target.SessionID, cursor int, by *network.Initiator) {
	by = cmp.Or(by, &network.Initiator{})
	if r.origin = NewOrigin(session, cursor, by.Stack); by.Stack == nil && by.URL != "" && len(by.URL) <= urlBytes {
		r.origin.Stack = []sources.Frame{{URL: by.URL, Line: int(by.LineNumber) + 1, Column: int(by.ColumnNumber) + 1}}
	}
}

// Body returns the response's body, if the browser still has it.
func (r Request) Body(ctx context.Context, conn *wire.Conn) ([]byte, error) {
	params := network.GetResponseBodyParams{RequestID: r.protocolID}
	result, err := wire.Call(ctx, wire.Session{Conn: conn, ID: r.Session}, network.GetResponseBody, params)
	return result.Body, err
}

// Line renders the request for a listing.
func (r Request) Line() string {
	var outcome []string
	if r.Status != 0 {
		outcome = append(outcome, strconv.Itoa(r.Status))
	}
	switch {
	case r.CloseCode != 0 && r.Error == "":
		outcome = append(outcome, r.closing())
	case r.Error != "":
		outcome = append(outcome, r.Error)
	case !r.Done && r.Status == 0:
		outcome = append(outcome, "pending")
	case !r.Done:
		outcome = append(outcome, "open")
	}
	if outcome = append(outcome, r.Type); r.Done && r.frames == nil {
		outcome = append(outcome, fmt.Sprintf("%dms", r.Milliseconds))
	} else if r.Messages > 0 {
		outcome = append(outcome, text.Count(r.Messages, "message"))
	}
	return fmt.Sprintf("%s %s%s %s %s", r.ID, tabLabel(r.Tab), r.Method, ShortURL(r.URL), strings.Join(outcome, " "))
}

// Requests is a page of the list of requests.
type Requests struct {
	Requests []Request `json:"requests"`
	Window
}

// Text renders the page for a model.
func (r Requests) Text() string {
	if len(r.Requests) == 0 {
		return "No requests. " + r.footer()
	}
	return text.Fence(Lines(r.Requests)) + "\nPass id for headers and bodies. " + r.footer()
}
