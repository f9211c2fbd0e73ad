package workbench

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

const attachTimeout = 20 * time.Second

// attachment is the mark on a debug session for a browser that a bridge has launched.
type attachment struct {
	Endpoint string `json:"endpoint"`
	WebRoot  string `json:"webRoot"`
}

// Present reports whether VS Code is open on the session's folder.
func (b *Bench) Present(ctx context.Context) bool {
	w, err := b.Open(ctx, "debugging")
	if err == nil {
		w.Close()
	}
	return err == nil
}

// Attach has the editor's breakpoints work in a launched browser, and says what came of that, or "" if there are none.
func (b *Bench) Attach(ctx context.Context, endpoint string) string {
	w, err := b.Open(ctx, "debugging")
	if err != nil {
		return ""
	}
	defer w.Close()
	return w.attachBrowser(ctx, endpoint)
}

// Passing reports whether the editor debugs the browser at that address, and shows no stop in it.
func (b *Bench) Passing(ctx context.Context, address string) bool {
	if address == "" {
		return false
	}
	w, err := b.Open(ctx, "debugging")
	if err != nil {
		return false
	}
	defer w.Close()
	now, _ := w.sessions(ctx)
	for _, root := range filter(now.Sessions, func(s session) bool { return s.live() && s.isRoot() && s.isBrowser() }) {
		// Without a port, the address is that of js-debug's own WebSocket.
		if strings.HasSuffix(address, ":"+strconv.Itoa(root.Port)) || (root.Port == 0 && strings.HasPrefix(address, "ws:")) {
			_, stopped := now.Sessions.under(root.ID).latestStop(0)
			return !stopped
		}
	}
	return false
}

func (s session) isBrowser() bool {
	kind := strings.TrimPrefix(s.Type, "pwa-")
	return kind == "chrome" || kind == "msedge"
}

// attachBrowser attaches js-debug, once there is a breakpoint in a file that a page could run.
func (w *Window) attachBrowser(ctx context.Context, endpoint string) string {
	all, err := w.breakpoints(ctx, nil)
	inPages := filter(all, func(b Breakpoint) bool {
		return b.Enabled && slices.Contains([]string{".js", ".mjs", ".jsx", ".ts", ".mts", ".tsx", ".vue", ".svelte", ".astro", ".html"}, filepath.Ext(b.File))
	})
	switch {
	case err == nil && len(inPages) == 0:
		return ""
	case endpoint == "":
		return "Breakpoints can't pause the browser, which has no debugging port. Call browser_close, then browser_launch with debugPort: true."
	case err == nil:
		err = w.attach(ctx, attachment{Endpoint: endpoint, WebRoot: w.webRoot(inPages)})
	}
	if err != nil {
		return fmt.Sprintf("Breakpoints can't pause the browser: %v.", err)
	}
	return "VS Code's debugger is attached to the browser: a breakpoint pauses the page, and debug_state shows where."
}

// webRoot guesses the folder that the page's server serves: the nearest with a page or Vite's settings above a breakpoint.
func (w *Window) webRoot(breakpoints []Breakpoint) string {
	for _, markers := range [][]string{{"index.html", "vite.config.", ".storybook"}, {"package.json"}} {
		for _, b := range slices.Backward(breakpoints) {
			for folder := filepath.Dir(b.File); w.space.Holds(folder) && folder != "/"; folder = filepath.Dir(folder) {
				if slices.ContainsFunc(statedir.Names(folder), func(name string) bool {
					return slices.ContainsFunc(markers, func(marker string) bool { return strings.HasPrefix(name, marker) })
				}) {
					return folder
				}
			}
		}
	}
	return w.editor.WindowFolder
}

func (w *Window) attach(ctx context.Context, wanted attachment) error {
	w.bench.attaching.Lock()
	defer w.bench.attaching.Unlock()
	now, err := w.sessions(ctx)
	if err != nil {
		return err
	}
	for _, root := range filter(now.Sessions, func(s session) bool {
		return s.live() && s.isRoot() && s.Browser != nil && s.Browser.Endpoint == wanted.Endpoint
	}) {
		if _, paused := now.Sessions.under(root.ID).latestStop(0); paused || *root.Browser == wanted {
			return nil
		}
		if _, err := w.end(ctx, root); err != nil {
			return err
		}
	}
	address, err := url.Parse(wanted.Endpoint)
	if err != nil {
		return err
	}
	if err := w.follow(ctx, "debug"); err != nil {
		return err
	}
	port, _ := strconv.Atoi(address.Port())
	deadline := time.Now().Add(attachTimeout)
	since, err := w.launch(ctx, object{"quiet": true, "config": object{
		"type": "pwa-chrome", "request": "attach", "name": "Claude's browser", "address": address.Hostname(), "port": port, "urlFilter": "*",
		"webRoot": wanted.WebRoot, "browserAttachLocation": "workspace", "internalConsoleOptions": "neverOpen", "bridgeBrowser": wanted,
	}}, attachTimeout)
	if err != nil {
		return err
	}
	hasPage := func(all sessions) bool {
		return slices.ContainsFunc(all, func(s session) bool { return s.Started > since && !s.isRoot() && s.Configured })
	}
	all, err := w.awaitSessions(ctx, deadline, hasPage)
	if err == nil && !hasPage(all) {
		return fault.New(fault.Timeout, "the debugger has found no page after %s", text.Duration(attachTimeout))
	}
	return err
}
