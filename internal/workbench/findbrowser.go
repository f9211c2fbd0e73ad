package workbench

import (
	"context"
	"net"
	"strconv"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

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
	_, err = w.awaitSessions(ctx, time.Now().Add(attachTimeout), func(all sessions) bool {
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
	for deadline := time.Now().Add(attachTimeout); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		proxy, err := request[struct {
			Host, Path string
			Port       int
		}](ctx, w, page, "requestCDPProxy", object{})
		if err != nil || proxy.Port != 0 {
			return "ws://" + net.JoinHostPort(proxy.Host, strconv.Itoa(proxy.Port)) + proxy.Path, err
		}
	}
	return "", fault.New(fault.Timeout, "the debugger has given no access to its page after %s", text.Duration(attachTimeout))
}

// newestBrowser returns a browser's root session and its first page, as far as there are any.
func (all sessions) newestBrowser() (root, page session) {
	for _, s := range filter(all, session.live) {
		if s.isRoot() && s.isBrowser() && s.Browser == nil {
			root, page = s, session{}
		} else if s.Root == root.ID && s.Configured && page.ID == "" {
			page = s
		}
	}
	return root, page
}
