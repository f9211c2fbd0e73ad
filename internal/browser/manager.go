// Package browser drives Chrome, Chromium or Edge over the DevTools protocol.
//
// A Manager holds a session's one Browser. All methods are safe for concurrent
// use: actions take turns, while reads run beside them. A call that a dialog,
// a debugger or a crash holds up returns and says so.
package browser

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"session-bridge/internal/browser/chrome"
	"session-bridge/internal/browser/wire"
	"session-bridge/internal/events"
	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
	"session-bridge/internal/workspace"
)

const (
	launchPatience  = 30 * time.Second
	connectPatience = 5 * time.Second
)

// AlreadyOpen is the code for opening a browser while a different one is open.
const AlreadyOpen fault.Code = "already_open"

// Options are what a Manager takes from its process.
type Options struct {
	State  statedir.Dir
	Getenv func(string) string
	// Workspace decides which files a page may show, receive or be saved to.
	Workspace func() workspace.Workspace
	// Program returns the configured browser, if any, and its further flags.
	Program func() (program string, flags []string)
	// PageEvents gets console messages, navigations and dialogs; RawEvents gets what Subscribe selects.
	PageEvents, RawEvents *events.Source
	Debugger              Debugger
}

// Manager opens and closes a session's browser. It starts nothing by itself.
type Manager struct {
	options Options
	opening turn

	mu      sync.Mutex
	current *Browser
	shared  bool
}

// NewManager returns a Manager without a browser.
func NewManager(options Options) *Manager { return &Manager{options: options, opening: newTurn()} }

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

// Launch says which browser to start, and what it shows first.
type Launch struct {
	URL string
	// Headless is nil to show a window wherever there is a display.
	Headless *bool
	Profile  string
	// Share is nil to share only a browser without a named profile.
	Share *bool
	// DebugPort opens a loopback port for a debugger; Opened.Endpoint gives it.
	DebugPort bool
	Timeout   time.Duration
}

// Launch starts a browser, unless one like it is open, and opens the URL.
func (m *Manager) Launch(ctx context.Context, launch Launch) (opened Opened, err error) {
	if launch.URL != "" {
		if launch.URL, err = checkURL(launch.URL, m.options.Workspace()); err != nil {
			return opened, err
		}
	}
	alike := func(b *Browser) bool {
		return b.process != nil && strings.EqualFold(b.about.Profile, launch.Profile) &&
			(launch.Headless == nil || *launch.Headless == b.about.Headless) && (!launch.DebugPort || b.about.Endpoint != "")
	}
	b, opened, err := m.open(ctx, launch.Share, alike, func() (*Browser, error) { return m.start(ctx, launch) })
	if err == nil {
		opened.Debugger = m.options.Debugger.Attach(ctx, opened.Endpoint)
	}
	if err != nil || launch.URL == "" {
		return opened, err
	}
	page, err := b.Navigate(ctx, Navigation{URL: launch.URL, Timeout: launch.Timeout})
	if err != nil && !b.ended() {
		err = fmt.Errorf("the browser is open, but %w", err)
	}
	opened.Page = &page
	return opened, err
}

func (m *Manager) start(ctx context.Context, launch Launch) (*Browser, error) {
	configured, flags := m.options.Program()
	program, err := chrome.Find(configured, m.options.Getenv)
	if err != nil {
		return nil, err
	}
	headless := !chrome.HasDisplay(m.options.Getenv)
	if launch.Headless != nil {
		if headless && !*launch.Headless {
			return nil, fault.New(fault.Unsupported, "there is no display to show a window on").WithHint("Leave out headless, or set DISPLAY.")
		}
		headless = *launch.Headless
	}
	if err := m.options.State.Init(); err != nil {
		return nil, m.options.State.Explain(err)
	}
	// Any local user can reach the port, so a profile with logins gets one only on request.
	launch.DebugPort = launch.DebugPort || (launch.Profile == "" && m.options.Debugger.Present(ctx))
	ctx, cancel := context.WithTimeoutCause(ctx, launchPatience, fmt.Errorf("no answer within %s", text.Duration(launchPatience)))
	defer cancel()
	process, err := chrome.Start(ctx, chrome.Options{
		Program: program, Home: m.options.State.Path("browser"), Profile: launch.Profile, Headless: headless, DebugPort: launch.DebugPort, Flags: flags,
	})
	if err != nil {
		return nil, m.options.State.Explain(err)
	}
	b := newBrowser(m.options, process.Transport, process, Opened{Headless: headless, Profile: launch.Profile, PID: process.PID()})
	if err := b.greet(ctx); err != nil {
		said := process.LastWords()
		process.Stop()
		if said != "" {
			said = "\nIt said:\n" + text.Fence(said)
		}
		return nil, fault.New(fault.NoBrowser, "%s did not start: %v%s", program, err, said).
			WithHint("Try headless: true, or set BRIDGE_CHROME to another Chrome, Chromium or Edge.")
	}
	go func() {
		<-b.conn.Done()
		process.Stop()
	}()
	return b, nil
}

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
	alike := func(b *Browser) bool { return b.about.Endpoint == address }
	b, opened, err := m.open(ctx, share, alike, func() (*Browser, error) {
		ctx, cancel := context.WithTimeout(ctx, connectPatience)
		defer cancel()
		transport, err := dial(ctx, address)
		if err != nil {
			return nil, err
		}
		b := newBrowser(m.options, transport, nil, Opened{Attached: true, Endpoint: address})
		if err := b.greet(ctx); err != nil {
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
	opened.Tabs = &tabs
	return opened, err
}

// open returns the open browser if it is alike, and never replaces one that is not.
func (m *Manager) open(ctx context.Context, share *bool, alike func(*Browser) bool, create func() (*Browser, error)) (*Browser, Opened, error) {
	if err := m.opening.take(ctx); err != nil {
		return nil, Opened{}, err
	}
	defer m.opening.give()
	b, err := m.Use(false)
	reused := err == nil
	if reused && !alike(b) {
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

// Close ends a launched browser, or lets go of an attached one, and says which it did.
func (m *Manager) Close() string {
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
	}
	return b
}
