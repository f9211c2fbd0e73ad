package capture

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/target"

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
	frames         *events.Ring[string] // only a WebSocket has them
}

func requestID(number int) string { return "r" + strconv.Itoa(number) }

func (r Request) cursor() int { return r.number }

// failed leaves out the icon, which is the browser's request and not the page's.
func (r Request) failed() bool {
	return (r.Status >= 400 || (r.Error != "" && r.Error != cancelled)) && !isIcon(r.URL)
}

func isIcon(address string) bool { return strings.HasSuffix(address, "/favicon.ico") }

// Unreachable reports whether the request failed before any response.
func (r Request) Unreachable() bool { return r.Status == 0 && strings.HasPrefix(r.Error, "net::") }

func (r *Request) respond(response *network.Response) {
	r.Status, r.received = int(response.Status), maskHeaders(response.Headers)
}

func (r *Request) finish(at cdp.MonotonicTime) {
	r.Done, r.Milliseconds = true, max(0, int((at-r.started)*1000))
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

func (r *Request) addFrame(direction string, frame *network.WebSocketFrame, mask func(string) string) {
	if r.frames != nil {
		r.frames.Add(direction + ": " + text.Excerpt(mask(text.Head(readable(frame.PayloadData), InlineBodyBytes)), 400))
	}
}

// Line renders the request for a listing.
func (r Request) Line() string {
	var outcome []string
	if r.Status != 0 {
		outcome = append(outcome, strconv.Itoa(r.Status))
	}
	switch {
	case r.Error != "":
		outcome = append(outcome, r.Error)
	case !r.Done && r.Status == 0:
		outcome = append(outcome, "pending")
	case !r.Done:
		outcome = append(outcome, "open")
	}
	if outcome = append(outcome, r.Type); r.Done && r.frames == nil {
		outcome = append(outcome, fmt.Sprintf("%dms", r.Milliseconds))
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
