package capture

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/chromedp/cdproto/network"

	"session-bridge/internal/browser/sources"
	"session-bridge/internal/browser/wire"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

const (
	bodyPageBytes = 10000
	headerBytes   = 6000
	// bodyTimeout is short because a page with an open dialog never answers.
	bodyTimeout = 1500 * time.Millisecond
)

// Body is a page of a request's or a response's body.
type Body struct {
	Text  string `json:"text"`
	Bytes int    `json:"bytes"`
	// Next is the offset of the rest, or 0 at the end.
	Next int `json:"next,omitempty"`
	// Partial says that more is still arriving.
	Partial bool `json:"partial,omitempty"`
	// Missing says why there is no text.
	Missing string `json:"missing,omitempty"`
}

// Detail is a request with its headers and bodies.
type Detail struct {
	Request
	RequestHeaders  map[string]string `json:"requestHeaders"`
	RequestBody     *Body             `json:"requestBody,omitempty"`
	ResponseHeaders map[string]string `json:"responseHeaders"`
	ResponseBody    *Body             `json:"responseBody,omitempty"`
	// Frames are the latest messages of a WebSocket, or the latest server-sent events.
	Frames []string `json:"frames,omitempty"`
	// Initiator is the code or markup that started the request.
	Initiator *sources.Position `json:"initiator,omitempty"`

	cached bool
}

// Find returns a request with its headers, but not yet its bodies.
func (n *Network) Find(id string) (Detail, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	number, err := strconv.Atoi(strings.TrimPrefix(id, "r"))
	index := number - n.kept.Dropped() - 1
	if err != nil || number < 1 || number > n.latest {
		return Detail{}, fault.New(fault.NotFound, "there is no request %.40q", id).WithHint("browser_network without id lists them.")
	} else if index < 0 {
		return Detail{}, fault.New(fault.NotFound, "request %s has been dropped; only the newest %d are kept", id, keptRequests).
			WithHint("Make the page send it again.")
	}
	r := n.kept.Items()[index]
	d := Detail{Request: *r, RequestHeaders: onWire(r.chain.sent, r.wireHop, r.sent), ResponseHeaders: onWire(r.chain.received, r.wireHop, r.received)}
	if d.cached = r.chain.cached; r.frames != nil {
		d.Frames = slices.Clone(r.frames.Items())
	}
	return d, nil
}

func onWire(hops []map[string]string, hop int, fallback map[string]string) map[string]string {
	if hop >= 0 && hop < len(hops) {
		return hops[hop]
	}
	return fallback
}

// FetchBodies adds the page of each body that starts at offset.
func (d *Detail) FetchBodies(ctx context.Context, conn *wire.Conn, offset int) {
	ctx, cancel := context.WithTimeout(ctx, bodyTimeout)
	defer cancel()
	session := wire.Session{Conn: conn, ID: d.Session}
	if d.Status != 0 && !d.redirected && d.frames == nil {
		body, err := d.Body(ctx, conn)
		partial := !d.Done && (err != nil || len(body) == 0)
		if partial {
			var begun network.StreamResourceContentResult
			params := network.StreamResourceContentParams{RequestID: d.protocolID}
			begun, err = wire.Call(ctx, session, network.StreamResourceContent, params)
			body = begun.BufferedData
		}
		d.ResponseBody = pageOf(body, offset, maskReceived, err)
		if d.cached && len(body) == 0 {
			d.ResponseBody.Missing = "it came from the browser's cache"
		}
		if d.ResponseBody.Partial = partial; partial && err != nil {
			d.ResponseBody.Missing = "it is still arriving"
		}
	}
	if d.body != nil {
		d.RequestBody = pageOf(d.body, offset, maskSent, nil)
	} else if d.hasBody {
		result, err := wire.Call(ctx, session, network.GetRequestPostData, network.GetRequestPostDataParams{RequestID: d.protocolID})
		d.RequestBody = pageOf(result.PostData, offset, maskSent, err)
	}
}

// FindInitiator adds the source position that started the request.
func (d *Detail) FindInitiator(mapper Mapper) {
	if d.Initiator = mapper.Caller(d.origin); d.Initiator != nil {
		d.Initiator.File = ShortURL(d.Initiator.File)
	}
}

func pageOf(body []byte, offset int, mask func(string) string, err error) *Body {
	if err != nil {
		return &Body{Missing: "the browser did not keep it, or the page is blocked"}
	}
	all := mask(readable(body))
	offset = min(offset, len(all))
	for offset < len(all) && !utf8.RuneStart(all[offset]) {
		offset++
	}
	page := &Body{Text: text.Head(all[offset:], bodyPageBytes), Bytes: len(body)}
	if end := offset + len(page.Text); end < len(all) {
		page.Next = end
	}
	return page
}

func readable(body []byte) string {
	if bytes.IndexByte(body[:min(len(body), 1024)], 0) >= 0 {
		return fmt.Sprintf("[%d bytes of binary data]", len(body))
	}
	return strings.ToValidUTF8(string(body), "\uFFFD")
}

// Text renders the request for a model.
func (d Detail) Text() string {
	summary := d.Line()
	if ShortURL(d.URL) != d.URL {
		summary += "\nURL: " + text.Line(d.URL)
	}
	if d.Initiator != nil {
		summary += "\nStarted by: " + text.Line(d.Initiator.InFunction())
	}
	if d.Timing != nil {
		summary += "\nTiming: " + d.Timing.String()
	}
	parts := []string{text.Fence(summary), headerText("Request", d.RequestHeaders), d.RequestBody.text("Request"),
		headerText("Response", d.ResponseHeaders), d.ResponseBody.text("Response")}
	if len(d.Frames) > 0 {
		parts = append(parts, "Latest messages:\n"+text.Fence(strings.Join(d.Frames, "\n")))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

func headerText(side string, headers map[string]string) string {
	if len(headers) == 0 {
		return ""
	}
	var out strings.Builder
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		for value := range strings.SplitSeq(headers[name], "\n") {
			out.WriteString(name + ": " + value + "\n")
		}
	}
	return side + " headers:\n" + text.Fence(text.Clip(out.String(), headerBytes))
}

func (b *Body) text(side string) string {
	switch {
	case b == nil:
		return ""
	case b.Missing != "":
		return side + " body: not available; " + b.Missing + "."
	case b.Next > 0:
		return fmt.Sprintf("%s body, %d bytes, cut; pass offset=%d for more:\n%s", side, b.Bytes, b.Next, text.Fence(b.Text))
	case b.Partial:
		return fmt.Sprintf("%s body, the %d bytes so far:\n%s", side, b.Bytes, text.Fence(b.Text))
	case b.Text == "":
		return fmt.Sprintf("%s body: %d bytes.", side, b.Bytes)
	}
	return side + " body:\n" + text.Fence(b.Text)
}
