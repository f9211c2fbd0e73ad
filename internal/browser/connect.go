package browser

import (
	"context"
	"time"

	"session-bridge/internal/browser/wire"
	"session-bridge/internal/fault"
)

const connectTimeout = 5 * time.Second

// Connect attaches to a browser's debugging port on loopback, or with "" to the
// one that the editor debugs. Share is nil to keep it from peers.
func (m *Manager) Connect(ctx context.Context, address string, share *bool) (Opened, error) {
	dial := wire.Dial
	if address == "" {
		found, onePage, err := m.options.Debugger.Find(ctx)
		if err != nil {
			return Opened{}, err
		}
		if address = found; onePage {
			dial = wire.DialPage
		}
	}
	suitable := func(b *Browser) bool { return wire.SamePort(b.about.Endpoint, address) }
	b, opened, err := m.open(ctx, share, suitable, func() (*Browser, error) {
		ctx, cancel := context.WithTimeout(ctx, connectTimeout)
		defer cancel()
		transport, err := dial(ctx, address)
		if err != nil {
			return nil, err
		}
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
