package browser

import (
	"context"
	"errors"
	"slices"
	"time"

	"session-bridge/internal/browser/chrome"
	"session-bridge/internal/browser/wire"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

const (
	connectTimeout = 5 * time.Second
	// consentTimeout is how long the user has to allow the connection in their browser.
	consentTimeout = time.Minute
)

// Connect attaches to a browser's debugging port on loopback. With "" it takes the browser that the editor
// debugs, or else the user's own if that has remote debugging turned on. Share is nil to keep it from peers.
func (m *Manager) Connect(ctx context.Context, address string, share *bool) (Opened, error) {
	dial := m.dial
	if address == "" {
		everyday := chrome.EverydaySockets(m.options.Getenv)
		found, onePage, err := m.options.Debugger.Find(ctx)
		if err != nil && len(everyday) == 0 {
			problem := fault.From(err)
			return Opened{}, problem.WithHint("%s For the user's own Chrome, ask them to turn on %s.", problem.Hint, inspectPage)
		} else if address = found; err != nil {
			address = everyday[0]
		} else if onePage {
			dial = dialPage
		}
	}
	suitable := func(b *Browser) bool { return wire.SamePort(b.about.Endpoint, address) }
	b, opened, err := m.open(ctx, share, suitable, func() (*Browser, error) {
		transport, err := dial(ctx, address)
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithTimeout(ctx, connectTimeout)
		defer cancel()
		b := m.newBrowser(transport, nil, Opened{Attached: true, Endpoint: address})
		if err := b.attachToPages(ctx); err != nil {
			b.conn.Close()
			return nil, fault.New(fault.NoBrowser, "%s does not answer as a browser does: %v", address, err).
				WithHint("Give the debugging port of Chrome, Chromium or Edge.")
		}
		return b, nil
	})
	if err != nil {
		return opened, err
	}
	tabs, err := b.Tabs(ctx)
	opened.Tabs = tabs.Tabs
	return opened, err
}

const inspectPage = "chrome://inspect/#remote-debugging"

func dialPage(ctx context.Context, address string) (wire.Transport, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	return wire.DialPage(ctx, address)
}

// dial connects to a debugging port. One that was opened in the browser's settings does not
// say where its WebSocket is, and holds the handshake until the user has answered a dialog.
func (m *Manager) dial(ctx context.Context, address string) (wire.Transport, error) {
	asking, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	socket, err := wire.FindSocket(asking, address)
	if errors.Is(err, wire.ErrUnlisted) {
		everyday := chrome.EverydaySockets(m.options.Getenv)
		if i := slices.IndexFunc(everyday, func(s string) bool { return wire.SamePort(s, address) }); i >= 0 {
			socket, err = everyday[i], nil
		}
	}
	if err != nil {
		return nil, err
	}
	waiting, cancel := context.WithTimeout(ctx, consentTimeout)
	defer cancel()
	transport, err := wire.Dial(waiting, socket)
	if errors.Is(err, wire.ErrRefused) {
		return nil, fault.New(fault.Denied, "the browser's user did not allow the connection").
			WithHint("Ask them before you try again, or use browser_launch.")
	} else if err != nil && waiting.Err() != nil && ctx.Err() == nil {
		return nil, fault.New(fault.Timeout, "nobody allowed the connection within %s", text.Duration(consentTimeout)).
			WithHint("The browser asks in a dialog. Tell the user to press Allow there, and call again.")
	}
	return transport, err
}
