// Package browser drives Chrome, Chromium or Edge over the DevTools protocol.
//
// A Manager holds a session's one Browser. All methods are safe for concurrent
// use: actions run one at a time, and reads run beside them. A call that a dialog,
// a debugger or a crash holds up returns and says so.
package browser

import (
	"context"
	"sync"

	"session-bridge/internal/events"
	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
	"session-bridge/internal/workspace"
)

// AlreadyOpen is the code for opening a browser while a different one is open.
const AlreadyOpen fault.Code = "already_open"

// Options are what a Manager takes from its process.
type Options struct {
	State  statedir.Dir
	Getenv func(string) string
	// Workspace decides which files a page may show, receive or be saved to.
	Workspace func(context.Context) workspace.Workspace
	// Program returns the configured browser, if any, and its further flags.
	Program func() (program string, flags []string)
	// PageEvents gets console messages, navigations and dialogs; RawEvents gets what Subscribe selects.
	PageEvents, RawEvents *events.Source
	Debugger              Debugger
}

// Manager opens and closes a session's browser. It starts nothing by itself.
type Manager struct {
	options Options
	// openLock is held while a browser is opened or closed, and guards lastRef.
	openLock mutex
	// lastRef carries over to the next browser, where an old ref must not name a new element.
	lastRef int

	mu      sync.Mutex
	current *Browser
	shared  bool
}

// NewManager returns a Manager without a browser.
func NewManager(options Options) *Manager { return &Manager{options: options, openLock: newMutex()} }

// Use returns the open browser. A peer gets it only if it is shared.
func (m *Manager) Use(forPeer bool) (*Browser, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch b := m.current; {
	case forPeer && (b == nil || b.ended()):
		return nil, fault.New(fault.NoBrowser, "that session has no browser open").WithHint("Ask it to open the page, with mesh_ask.")
	case b == nil:
		return nil, fault.New(fault.NoBrowser, "no browser is open").WithHint("Call browser_launch, or browser_connect for one that is running.")
	case b.ended():
		return nil, errEnded()
	case forPeer && !m.shared:
		return nil, fault.New(fault.Denied, "that session's browser is not shared").
			WithHint("It can share it by repeating browser_launch or browser_connect with share: true.")
	}
	return m.current, nil
}

func errEnded() error {
	return fault.New(fault.NoBrowser, "the browser was closed or has crashed").WithHint("Call browser_launch or browser_connect again.")
}

// open returns the open browser if it is suitable, or creates one if none is open. It never replaces a browser.
func (m *Manager) open(
	ctx context.Context, share *bool, suitable func(*Browser) bool, create func() (*Browser, error),
) (*Browser, Opened, error) {
	if err := m.openLock.lock(ctx); err != nil {
		return nil, Opened{}, err
	}
	defer m.openLock.unlock()
	b, err := m.Use(false)
	reused := err == nil
	if reused && !suitable(b) {
		return nil, Opened{}, fault.New(AlreadyOpen, "a different browser is open: %s", b.about.kind()).
			WithHint("Use it with browser_navigate, or call browser_close first.")
	} else if !reused {
		m.drop()
		if b, err = create(); err != nil {
			return nil, Opened{}, err
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.current = b; share != nil {
		m.shared = *share
	} else if !reused {
		m.shared = !b.about.Attached && b.about.Profile == ""
	}
	opened := b.about
	opened.Reused, opened.Shared = reused, m.shared
	return b, opened, nil
}

// Close ends a launched browser, or detaches from an attached one, and says which it did.
// It waits for a browser that is being opened.
func (m *Manager) Close() string {
	_ = m.openLock.lock(context.Background())
	defer m.openLock.unlock()
	switch b := m.drop(); {
	case b == nil:
		return "No browser was open."
	case b.process == nil:
		return "Detached. The browser is still running."
	}
	return "Closed the browser."
}

func (m *Manager) drop() *Browser {
	m.mu.Lock()
	b := m.current
	m.current = nil
	m.mu.Unlock()
	if b != nil {
		if b.conn.Close(); b.process != nil {
			b.process.Stop()
		}
		b.locked(func() { m.lastRef = b.refs.last })
	}
	return b
}
