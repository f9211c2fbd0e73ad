//go:build bench

package bench

import (
	"os"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"session-bridge/internal/browser/chrome"
	"session-bridge/internal/browser/wire"
	"session-bridge/internal/testbed"
)

// bareCDP sends the fewest commands that do each job, with no MCP, capture, checks or waiting.
func bareCDP(t *testing.T, bed *testbed.Bed) browserDriver {
	chromium := testbed.Program(t, "chromium")
	// The browser inherits this process's environment, which a wrapper swaps for the Bed's.
	wrapper := bed.Write("chromium", "#!/bin/sh\nexec env -i '"+strings.Join(append(bed.Env(), chromium), "' '")+"' \"$@\"\n")
	testbed.Must(t, os.Chmod(wrapper, 0o700))
	process, err := chrome.Start(t.Context(), chrome.Options{Program: wrapper, Home: bed.Dir("bare"), Headless: true})
	testbed.Must(t, err)
	t.Cleanup(process.Stop)
	conn, loaded := wire.NewConn(process.Transport), make(chan struct{}, 1)
	go conn.Serve(func(event wire.Event) {
		if event.Method == page.LoadEventFired.Method {
			loaded <- struct{}{}
		}
	})
	s := wire.Session{Conn: conn}
	created := bare(t, s, target.CreateTarget, target.CreateTargetParams{URL: "about:blank"})
	s.ID = bare(t, s, target.AttachToTarget, target.AttachToTargetParams{TargetID: created.TargetID, Flatten: new(true)}).SessionID
	bare(t, s, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{Width: 1280, Height: 720})
	bare(t, s, page.Enable, page.EnableParams{})
	return browserDriver{
		navigate: func(url string) {
			select {
			case <-loaded: // of the blank page
			default:
			}
			bare(t, s, page.Navigate, page.NavigateParams{URL: url})
			<-loaded
		},
		tree: func() string {
			return string(bare(t, s, cdp.Command[cdp.Empty, jsonv2.Value](accessibility.GetFullAXTree), cdp.Empty{}))
		},
		click: func(string) {
			var box struct {
				X float64 `json:"x"`
				Y float64 `json:"y"`
			}
			found := bare(t, s, runtime.Evaluate, runtime.EvaluateParams{Expression: "save.getBoundingClientRect().toJSON()", ReturnByValue: new(true)})
			testbed.Must(t, wire.Decode(found.Result.Value, &box))
			for _, kind := range []input.DispatchMouseEventType{"mousePressed", "mouseReleased"} {
				bare(t, s, input.DispatchMouseEvent, input.DispatchMouseEventParams{Type: kind, X: box.X + 5, Y: box.Y + 5, Button: "left", ClickCount: 1})
			}
		},
		screenshot: func() { bare(t, s, page.CaptureScreenshot, page.CaptureScreenshotParams{OptimizeForSpeed: new(true)}) },
	}
}

func bare[P, R any](t *testing.T, s wire.Session, command cdp.Command[P, R], params P) R {
	result, err := wire.Call(t.Context(), s, command, params)
	testbed.Must(t, err)
	return result
}
