package workbench

import (
	"context"
	"fmt"
	"net"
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

const attachPatience = 20 * time.Second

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
	for _, root := range preferred(now.Sessions, func(s session) bool { return s.live() && s.isRoot() && s.isBrowser() }) {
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
	inPages := preferred(all, func(b Breakpoint) bool {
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
	return w.space.Root
}

func (w *Window) attach(ctx context.Context, wanted attachment) error {
	w.bench.attaching.Lock()
	defer w.bench.attaching.Unlock()
	now, err := w.sessions(ctx)
	if err != nil {
		return err
	}
	for _, root := range preferred(now.Sessions, func(s session) bool {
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
	deadline := time.Now().Add(attachPatience)
	since, err := w.launch(ctx, object{"quiet": true, "config": object{
		"type": "pwa-chrome", "request": "attach", "name": "Claude's browser", "address": address.Hostname(), "port": port, "urlFilter": "*",
		"webRoot": wanted.WebRoot, "browserAttachLocation": "workspace", "internalConsoleOptions": "neverOpen", "bridgeBrowser": wanted,
	}}, attachPatience)
	if err != nil {
		return err
	}
	hasPage := func(all sessions) bool {
		return slices.ContainsFunc(all, func(s session) bool { return s.Started > since && !s.isRoot() && s.Configured })
	}
	all, err := w.awaitSessions(ctx, deadline, hasPage)
	if err == nil && !hasPage(all) {
		return fault.New(fault.Timeout, "the debugger has found no page after %s", text.Duration(attachPatience))
	}
	return err
}

// Find returns the address of the newest browser that the editor debugs. That is
// its debugging port if it has one, else js-debug's WebSocket for one of its pages.
func (b *Bench) Find(ctx context.Context) (address string, onePage bool, err error) {
	const giveURL = "Give url: the port of a browser that runs with --remote-debugging-port."
	w, err := b.Open(ctx, "browser_connect without a URL")
	if fault.Is(err, fault.Unsupported) {
		return "", false, fault.From(err).WithHint(giveURL)
	} else if err != nil {
		return "", false, err
	}
	defer w.Close()
	var root, page session
	_, err = w.awaitSessions(ctx, time.Now().Add(attachPatience), func(all sessions) bool {
		root, page = all.newestBrowser()
		return root.ID == "" || page.ID != ""
	})
	switch {
	case err != nil:
		return "", false, err
	case page.ID == "":
		return "", false, fault.New(fault.NoBrowser, "VS Code debugs no page in Chrome or Edge").WithHint("Start one from launch.json, as with debug_start, or call browser_launch. %s", giveURL)
	case root.Port != 0:
		return "http://127.0.0.1:" + strconv.Itoa(root.Port), false, nil
	}
	address, err = w.pageSocket(ctx, page)
	return address, true, hinted(err, `Add "port": 9222 to the configuration.`)
}

// pageSocket asks js-debug for its WebSocket to a page. It gives none until it has attached to that, which no event announces.
func (w *Window) pageSocket(ctx context.Context, page session) (string, error) {
	for deadline := time.Now().Add(attachPatience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		proxy, err := request[struct {
			Host, Path string
			Port       int
		}](ctx, w, page, "requestCDPProxy", object{})
		if err != nil || proxy.Port != 0 {
			return "ws://" + net.JoinHostPort(proxy.Host, strconv.Itoa(proxy.Port)) + proxy.Path, err
		}
	}
	return "", fault.New(fault.Timeout, "the debugger has given no access to its page after %s", text.Duration(attachPatience))
}

// newestBrowser returns a browser's root session and its first page, as far as there are any.
func (all sessions) newestBrowser() (root, page session) {
	for _, s := range preferred(all, session.live) {
		if s.isRoot() && s.isBrowser() && s.Browser == nil {
			root, page = s, session{}
		} else if s.Root == root.ID && s.Configured && page.ID == "" {
			page = s
		}
	}
	return root, page
}
