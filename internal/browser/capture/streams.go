package capture

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"

	"session-bridge/internal/browser/wire"
	"session-bridge/internal/events"
	"session-bridge/internal/secret"
	"session-bridge/internal/text"
)

// SocketBinding is the name under which a page reports its WebSockets. The protocol does not say why one closed.
const SocketBinding = "bridgeSocket"

// The close codes of a WebSocket that ended as it should.
var normalCloses = []int{1000, 1001, 1005}

// observeStreams follows WebSockets and server-sent events.
func (n *Network) observeStreams(tab string, event wire.Event) {
	wire.On(event, network.WebSocketCreated, func(e network.EventWebSocketCreated) {
		r := &Request{Tab: tab, Method: "GET", URL: e.URL, Type: "websocket", frames: events.NewRing[string](keptFrames)}
		r.startedBy(event.Session, n.latest, e.Initiator)
		n.add(e.RequestID, r)
	})
	wire.On(event, network.WebSocketHandshakeResponseReceived, func(e network.EventWebSocketHandshakeResponseReceived) {
		n.update(e.RequestID, func(r *Request) {
			r.Status = int(e.Response.Status)
			r.sent, r.received = maskHeaders(e.Response.RequestHeaders), maskHeaders(e.Response.Headers)
		})
	})
	wire.On(event, network.WebSocketFrameSent, func(e network.EventWebSocketFrameSent) {
		n.update(e.RequestID, func(r *Request) { r.addFrame("sent", e.Response.PayloadData, maskSent) })
	})
	wire.On(event, network.WebSocketFrameReceived, func(e network.EventWebSocketFrameReceived) {
		n.update(e.RequestID, func(r *Request) { r.addFrame("received", e.Response.PayloadData, maskReceived) })
	})
	wire.On(event, network.WebSocketFrameError, func(e network.EventWebSocketFrameError) {
		n.update(e.RequestID, func(r *Request) { r.Error = e.ErrorMessage })
	})
	wire.On(event, network.WebSocketClosed, func(e network.EventWebSocketClosed) {
		n.update(e.RequestID, func(r *Request) { r.Done = true })
	})
	wire.On(event, runtime.BindingCalled, func(e runtime.EventBindingCalled) {
		if e.Name == SocketBinding {
			n.socketReported(event, e.Payload)
		}
	})
	wire.On(event, network.EventSourceMessageReceived, func(e network.EventEventSourceMessageReceived) {
		n.update(e.RequestID, func(r *Request) {
			r.frames = cmp.Or(r.frames, events.NewRing[string](keptFrames))
			r.addFrame(text.Excerpt(e.EventName, 60), []byte(e.Data), maskReceived)
		})
	})
}

// socketReported takes a page's word that it has just made a socket, or that one has closed.
func (n *Network) socketReported(event wire.Event, payload string) {
	var report struct {
		Key    string `json:"key"`
		URL    string `json:"url"`
		Code   int    `json:"code"`
		Reason string `json:"reason"`
	}
	if wire.Decode([]byte(payload), &report) != nil {
		return
	}
	for _, r := range slices.Backward(n.kept.Items()) {
		switch {
		case r.Type != "websocket" || r.origin.Session != event.Session:
		case report.Code == 0 && r.socketKey == "" && r.URL == text.Clip(secret.MaskURL(report.URL), urlBytes):
			r.socketKey = report.Key
			return
		case report.Code != 0 && r.socketKey == report.Key:
			r.Done, r.CloseCode, r.CloseReason = true, report.Code, text.Head(report.Reason, 200)
			return
		}
	}
}

func (r *Request) addFrame(label string, data []byte, mask func(string) string) {
	if r.frames != nil {
		r.frames.Add(label + ": " + text.Excerpt(mask(text.Head(readable(data), InlineBodyBytes)), 400))
		r.Messages++
	}
}

func (r Request) closedBadly() bool {
	return r.CloseCode != 0 && !slices.Contains(normalCloses, r.CloseCode)
}

func (r Request) closing() string {
	if r.CloseReason == "" {
		return fmt.Sprintf("closed %d", r.CloseCode)
	}
	return fmt.Sprintf("closed %d %q", r.CloseCode, r.CloseReason)
}
