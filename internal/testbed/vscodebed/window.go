package vscodebed

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/css"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
)

// Window is one VS Code window. Its methods take the test to fail, so that subtests can share it.
type Window struct {
	server *Server
	url    string
	page   context.Context
	stop   func()
	// host is the pid of the window's extension host, which names its driver's socket.
	host string
}

// Open opens a window on a folder, and waits for the extension's status bar item.
func (s *Server) Open(t testing.TB, folder string) *Window {
	t.Helper()
	w := &Window{server: s, url: s.url + "/?folder=" + strings.ReplaceAll(url.QueryEscape(folder), "+", "%20")}
	w.page, w.stop = s.browser()
	w.load(t, chromedp.Navigate(w.url))
	// Chromium would send the test every websocket frame and every change to the page.
	for _, disable := range []cdp.Command[cdp.Empty, cdp.Empty]{network.Disable, css.Disable, dom.Disable} {
		Do(t, w, func(ctx context.Context, page *chromedp.Target) (cdp.Empty, error) {
			return cdp.Call(ctx, page, disable, cdp.Empty{})
		})
	}
	return w
}

func (w *Window) load(t testing.TB, navigate chromedp.Action[chromedp.Void]) {
	t.Helper()
	known := statedir.Names(w.server.sockets)
	Do(t, w, navigate)
	testbed.Eventually(t, "the extension host", func() bool {
		fresh := slices.DeleteFunc(statedir.Names(w.server.sockets), func(name string) bool { return slices.Contains(known, name) })
		if len(fresh) > 0 {
			w.host = fresh[0]
		}
		return len(fresh) > 0
	})
	w.WaitForText(t, ".statusbar", "Bridge")
}

// Reload reloads the window, which gets a new extension host.
func (w *Window) Reload(t testing.TB) {
	t.Helper()
	w.load(t, chromedp.Reload())
}

// AllowProposals reloads the window as if VS Code had been started with --enable-proposed-api.
func (w *Window) AllowProposals(t testing.TB) {
	t.Helper()
	w.load(t, chromedp.Navigate(w.url+"&payload="+url.QueryEscape(`[["enableProposedApi",""]]`)))
}

// HostPID is the process of the window's extension host.
func (w *Window) HostPID() int {
	pid, _ := strconv.Atoi(w.host)
	return pid
}

// Crash kills the window's browser. Its extension host lives on.
func (w *Window) Crash() { w.stop() }

// Do runs any chromedp action on the window's page, and returns its value.
func Do[T any](t testing.TB, w *Window, action chromedp.Action[T]) T {
	t.Helper()
	ctx, cancel := context.WithTimeout(w.page, testbed.Patience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	testbed.Must(t, err)
	return value
}

// Eval runs the body of an async function in the extension host, with `vscode` and
// `require` in scope and the further arguments in `args`. It returns the result's JSON.
func (w *Window) Eval(t testing.TB, body string, args ...any) string {
	t.Helper()
	encoded, err := json.Marshal(args)
	testbed.Must(t, err)
	client := http.Client{Timeout: testbed.Patience, Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			return net.Dial("unix", filepath.Join(w.server.sockets, w.host))
		},
	}}
	response, err := client.Post("http://driver/", "text/plain", strings.NewReader(fmt.Sprintf("const args = %s;\n%s", encoded, body)))
	testbed.Must(t, err)
	defer response.Body.Close()
	result, err := io.ReadAll(response.Body)
	testbed.Must(t, err)
	if response.StatusCode != http.StatusOK {
		t.Fatalf("%s\nin: %s", result, body)
	}
	return string(result)
}

// Type presses keys, wherever the focus is.
func (w *Window) Type(t testing.TB, keys string) {
	t.Helper()
	Do(t, w, chromedp.KeyEvent(keys))
}

// Click clicks the first element that a CSS selector finds with the text in it,
// once there is one that stays under the mouse with nothing on top of it.
func (w *Window) Click(t testing.TB, selector, text string) {
	t.Helper()
	find := fmt.Sprintf(`[...document.querySelectorAll(%q)].filter((e) => e.checkVisibility() && e.innerText.includes(%q)).slice(0, 1)`, selector, text)
	var centre []float64
	testbed.Eventually(t, fmt.Sprintf("%s with %q", selector, text), func() bool {
		centre = Do(t, w, chromedp.Evaluate[[]float64](find+`.map((e) => e.getBoundingClientRect()).flatMap((box) => [box.x + box.width / 2, box.y + box.height / 2])`))
		if len(centre) == 0 {
			return false
		}
		// A menu ignores the mouse until that has moved.
		Do(t, w, chromedp.MouseEvent("mouseMoved", centre[0], centre[1]))
		return Do(t, w, chromedp.Evaluate[bool](fmt.Sprintf(`%s.some((e) => e.contains(document.elementFromPoint(%f, %f)))`, find, centre[0], centre[1])))
	})
	Do(t, w, chromedp.MouseClickXY(centre[0], centre[1]))
}

// Text is what the elements that a CSS selector finds show now.
func (w *Window) Text(t testing.TB, selector string) string {
	t.Helper()
	shown := Do(t, w, chromedp.Evaluate[string](fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.innerText).join('\n')`, selector)))
	return strings.ReplaceAll(shown, "\u00a0", " ")
}

// WaitForText waits until Text holds the text.
func (w *Window) WaitForText(t testing.TB, selector, text string) {
	t.Helper()
	testbed.Eventually(t, fmt.Sprintf("%q in %s", text, selector), func() bool { return strings.Contains(w.Text(t, selector), text) })
}

// Screenshot writes NAME.png into the folder that $SCREENSHOTS names, if it is set.
func (w *Window) Screenshot(t testing.TB, name string) {
	t.Helper()
	if folder := os.Getenv("SCREENSHOTS"); folder != "" {
		testbed.Must(t, os.WriteFile(filepath.Join(folder, name+".png"), Do(t, w, chromedp.CaptureScreenshot()), 0o644))
	}
}
