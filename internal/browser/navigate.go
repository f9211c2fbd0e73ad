package browser

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"session-bridge/internal/browser/capture"
	"session-bridge/internal/browser/wire"
	"session-bridge/internal/fault"
)

// LoadFailed is the code for a page that could not be fetched at all. An HTTP error is a page.
const LoadFailed fault.Code = "load_failed"

// Navigation says where to go: at most one of URL, Reload and History.
type Navigation struct {
	URL    string
	Reload bool
	// Uncached makes a reload fetch everything, as a first visit does.
	Uncached bool
	// History is -1 to go back and 1 to go forward.
	History int
	// Tab becomes the current one first. It may be NewTab.
	Tab     string
	Timeout time.Duration
}

// Navigate loads a page, or only changes tabs, and waits for it.
func (b *Browser) Navigate(ctx context.Context, to Navigation) (outcome Outcome, err error) {
	if to.URL != "" {
		if to.URL, err = checkURL(to.URL, b.options.Workspace(ctx)); err != nil {
			return outcome, err
		}
	}
	if err := b.actionLock.lock(ctx); err != nil {
		return outcome, err
	}
	defer b.actionLock.unlock()
	if err := b.switchTo(ctx, to.Tab); err != nil {
		return outcome, withCode(err)
	}
	if to.URL == "" && !to.Reload && to.History == 0 {
		t, err := b.findTab("")
		if err != nil {
			return outcome, err
		}
		return Outcome{Did: "Switched tabs", Page: b.describe(ctx, t), Moved: true, Notes: b.Notices(ctx), Errors: []capture.Message{}}, nil
	}
	options := opOptions{timeout: cmp.Or(to.Timeout, pageTimeout), despiteCrash: true}
	outcome, err = b.perform(ctx, options, func(a *action) error { return a.navigate(to) })
	outcome.Moved = true
	return outcome, err
}

func (a *action) navigate(to Navigation) error {
	err := a.stopEndlessScript()
	if err == nil {
		err = a.startNavigation(to)
	}
	if err == nil {
		err = a.awaitEffects(false)
	}
	var n navigation
	a.b.locked(func() { n = a.tab.mainNavigation() })
	if fault.Is(err, fault.Timeout) && n.stage == started { // Until then, the page it is leaving answers nothing.
		wire.Send(a.tab.main.Session, page.StopLoading, cdp.Empty{})
	}
	if request, _ := a.b.Network.Document(n.loader); err == nil && to.URL == "" && request.Unreachable() {
		err = loadFailed(n.url, request.Error)
	}
	if fault.Is(err, fault.Timeout) || fault.Is(err, LoadFailed) {
		a.did = "" // These errors name the address themselves.
	} else if a.did != "" && err != nil && n.stage < committed {
		a.did = "Began to navigate"
	}
	return err
}

// stopEndlessScript stops a script that never returns, since that would keep the page from leaving.
func (a *action) stopEndlessScript() error {
	var unable bool
	if a.b.locked(func() { unable = a.tab.crashed || a.tab.mainNavigation().stage == started }); unable {
		return nil
	}
	ctx, cancel := context.WithTimeout(a.ctx, 2*briefTimeout)
	defer cancel()
	err := a.checkRunning(ctx)
	if ctx.Err() != nil && a.ctx.Err() == nil {
		wire.Send(a.tab.main.Session, runtime.TerminateExecution, cdp.Empty{})
		return nil
	}
	return err
}

// startNavigation returns once the navigation has begun, or has failed to.
func (a *action) startNavigation(to Navigation) error {
	main := a.tab.main.Session
	if to.URL != "" {
		return a.open(to.URL)
	}
	var reply *wire.Reply
	if to.Reload {
		a.begin("Reloaded")
		reply = wire.Send(main, page.Reload, page.ReloadParams{IgnoreCache: &to.Uncached})
	} else {
		history, err := wire.Call(a.ctx, main, page.GetNavigationHistory, cdp.Empty{})
		if err != nil {
			return err
		}
		index, direction := int(history.CurrentIndex)+to.History, map[int]string{-1: "back", 1: "forward"}[to.History]
		if index < 0 || index >= len(history.Entries) {
			return fault.New(fault.NotFound, "there is no page to go %s to", direction).WithHint("Pass a url instead.")
		}
		a.begin("Went %s", direction)
		reply = wire.Send(main, page.NavigateToHistoryEntry, page.NavigateToHistoryEntryParams{EntryID: history.Entries[index].ID})
	}
	if err := reply.Wait(a.ctx, nil); err != nil {
		return err
	}
	// A step through history may only move a frame, so any navigation will do.
	return a.b.await(a.ctx, func() bool { return a.b.navigationCount > a.before.navigations })
}

func (a *action) open(address string) error {
	if isFile(address) {
		if err := a.guardFiles(); err != nil {
			return err
		}
	}
	a.begin("Navigated")
	result, err := wire.Call(a.ctx, a.tab.main.Session, page.Navigate, page.NavigateParams{URL: address})
	switch {
	case err != nil, result.IsDownload, result.ErrorText == "net::ERR_HTTP_RESPONSE_CODE_FAILURE":
	case result.ErrorText == "net::ERR_ABORTED":
		a.notes = append(a.notes, "The page stayed: the response had no content, or the navigation was cancelled.")
	case result.ErrorText != "":
		_ = a.awaitEffects(false) // The error page is still to come.
		return loadFailed(address, result.ErrorText)
	}
	return err
}

func loadFailed(address, reason string) error {
	return fault.New(LoadFailed, "%s did not load: %s", capture.ShortURL(address), reason).WithHint("%s", loadHint(reason))
}

func loadHint(reason string) string {
	switch {
	case strings.Contains(reason, "CONNECTION_REFUSED"):
		return "Nothing listens there. Start the server, or check the port."
	case strings.Contains(reason, "CERT"):
		return "Trust the certificate, or add --allow-insecure-localhost to the setting browser.flags."
	case strings.Contains(reason, "AUTH_CREDENTIALS"):
		return "It asks for a login. Give one in the URL, as in http://user:password@host/."
	case strings.Contains(reason, "FILE_NOT_FOUND"):
		return "There is no such file. A relative path starts at the workspace's root."
	case strings.Contains(reason, "UNSAFE_PORT"):
		return "Browsers refuse this port. Serve the page on another."
	case strings.Contains(reason, "TOO_MANY_REDIRECTS"):
		return "browser_network lists the redirects."
	}
	return "Check the address, and its server."
}
