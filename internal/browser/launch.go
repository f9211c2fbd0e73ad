package browser

import (
	"context"
	"fmt"
	"strings"
	"time"

	"session-bridge/internal/browser/chrome"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

const launchTimeout = 30 * time.Second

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
		if launch.URL, err = checkURL(launch.URL, m.options.Workspace(ctx)); err != nil {
			return opened, err
		}
	}
	suitable := func(b *Browser) bool {
		return b.process != nil && strings.EqualFold(b.about.Profile, launch.Profile) &&
			(launch.Headless == nil || *launch.Headless == b.about.Headless) && (!launch.DebugPort || b.about.Endpoint != "")
	}
	b, opened, err := m.open(ctx, launch.Share, suitable, func() (*Browser, error) { return m.start(ctx, launch) })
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
	opened.Navigation = &page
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
	tooSlow := fmt.Errorf("no answer within %s", text.Duration(launchTimeout))
	ctx, cancel := context.WithTimeoutCause(ctx, launchTimeout, tooSlow)
	defer cancel()
	process, err := chrome.Start(ctx, chrome.Options{
		Program: program, Home: m.options.State.Browser(), Profile: launch.Profile, Headless: headless, DebugPort: launch.DebugPort, Flags: flags,
	})
	if err != nil {
		return nil, m.options.State.Explain(err)
	}
	b := m.newBrowser(process.Transport, process, Opened{Headless: headless, Profile: launch.Profile, PID: process.PID()})
	if err := b.attachToPages(ctx); err != nil {
		stderr := process.StderrTail()
		process.Stop()
		if stderr != "" {
			stderr = "\nIt said:\n" + text.Fence(stderr)
		}
		return nil, fault.New(fault.NoBrowser, "%s did not start: %v%s", program, err, stderr).
			WithHint("Try headless: true, or set BRIDGE_CHROME to another Chrome, Chromium or Edge.")
	}
	go func() {
		<-b.conn.Done()
		process.Stop()
	}()
	return b, nil
}
