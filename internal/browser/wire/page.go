package wire

import (
	"context"
	"math"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
	"github.com/coder/websocket"

	"session-bridge/internal/fault"
)

const (
	// OnlyPage is the one session of a connection from DialPage.
	OnlyPage target.SessionID = "page"
	// ignoredID is the id of commands of our own, whose replies a Conn drops.
	ignoredID = math.MaxInt32
)

// DialPage connects to the WebSocket on loopback by which js-debug shares one
// page, and presents that as a browser with one tab.
func DialPage(ctx context.Context, address string) (Transport, error) {
	endpoint, err := parseEndpoint(address)
	if err != nil {
		return nil, err
	}
	conn, _, err := websocket.Dial(ctx, endpoint.String(), &websocket.DialOptions{HTTPClient: &http.Client{Transport: &http.Transport{}}})
	if err != nil {
		return nil, fault.New(fault.NoBrowser, "the debugger's page does not answer at %s", endpoint.Host).WithHint(`Add "port": 9222 to its configuration in launch.json.`)
	}
	conn.SetReadLimit(-1)
	return &sharedPage{Transport: socket{conn}, subscribed: map[string]bool{}}, nil
}

type sharedPage struct {
	Transport
	// subscribed has the domains whose events js-debug passes on. Only the writer uses it.
	subscribed map[string]bool
	// attaching is the id of the command whose reply stands for the page's attachment.
	attaching atomic.Int64
	// next is a message that the reader has held back.
	next []byte
}

func (p *sharedPage) Write(data []byte) error {
	var m message
	if err := Decode(data, &m); err != nil {
		return err
	}
	switch domain, command, _ := strings.Cut(m.Method, "."); {
	case m.Method == target.SetAutoAttach.Method && m.Session == "":
		p.attaching.Store(m.ID)
		m.Method, m.Params = target.GetTargetInfo.Method, nil
	case m.Method == target.SetAutoAttach.Method, m.Method == target.SetDiscoverTargets.Method:
		// The page's frames and workers are js-debug's to attach to, so this only asks.
		m.Method, m.Params = target.GetTargetInfo.Method, nil
	case m.Method == target.CreateTarget.Method:
		// The refusal of this made-up command says why.
		m.Method = "Target.createTarget, which needs a port in the launch configuration,"
	case command == "enable" && !p.subscribed[domain]:
		p.subscribed[domain] = true
		events, _ := Encode(map[string][]string{"events": {domain + ".*"}})
		if err := p.send(message{ID: ignoredID, Method: "JsDebug.subscribe", Params: events}); err != nil {
			return err
		}
	}
	m.Session = ""
	return p.send(m)
}

func (p *sharedPage) send(m message) error {
	data, err := Encode(m)
	if err != nil {
		return err
	}
	return p.Transport.Write(data)
}

func (p *sharedPage) Read() ([]byte, error) {
	if held := p.next; held != nil {
		p.next = nil
		return held, nil
	}
	data, err := p.Transport.Read()
	var m message
	var page struct {
		Info    jsonv2.Value     `json:"targetInfo"`
		Session target.SessionID `json:"sessionId"`
	}
	switch {
	case err != nil || Decode(data, &m) != nil:
	case m.ID == 0:
		m.Session = OnlyPage
		return Encode(m)
	case m.ID == p.attaching.Load() && Decode(m.Result, &page) == nil:
		p.next, page.Session = data, OnlyPage
		params, _ := Encode(page)
		return Encode(message{Method: target.AttachedToTarget.Method, Params: params})
	}
	return data, err
}
