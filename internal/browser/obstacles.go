package browser

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/runtime"

	"session-bridge/internal/browser/capture"
	"session-bridge/internal/browser/wire"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// The codes of what keeps a page from answering.
const (
	DialogOpen  fault.Code = "dialog_open"
	PagePaused  fault.Code = "page_paused"
	PageCrashed fault.Code = "page_crashed"
	TabClosed   fault.Code = "tab_closed"
)

// obstacle returns what events have told us is in the op's way. The caller holds the lock.
func (o *op) obstacle(stalled bool) error {
	switch t := o.tab; {
	case o.patient && !stalled:
	case t.closed:
		return fault.New(TabClosed, "tab %s has closed", t.id).WithHint("browser_tabs lists the others.")
	case t.crashed && !o.despiteCrash:
		return fault.New(PageCrashed, "the page in tab %s has crashed", t.id).WithHint("Call browser_navigate with reload: true.")
	case t.dialog != nil:
		return t.dialog.blocking(t)
	case stalled:
		// A pop-up and its opener can share a thread, which a dialog in either stops.
		for _, other := range o.b.tabs {
			if other.dialog != nil && (other.opener == t || t.opener == other) {
				return other.dialog.blocking(other)
			}
		}
	}
	return nil
}

// checkPaused fails with PagePaused if a debugger holds one of the tab's frames.
func (o *op) checkPaused(ctx context.Context) error {
	if err := o.probe(ctx); !fault.Is(err, PagePaused) {
		return err
	}
	// A script that opens a window is paused too, by us, until attach has let the window go.
	patience, cancel := context.WithTimeout(ctx, briefPatience)
	defer cancel()
	var released []*wire.Reply
	_ = o.b.await(patience, func() bool { return o.tab.popupsAsked <= o.tab.popupsOpened })
	o.b.locked(func() {
		for _, t := range o.b.tabs {
			if t.opener != nil {
				released = append(released, t.main.released)
			}
		}
	})
	_ = wire.WaitAll(patience, released...)
	return o.probe(ctx)
}

// probe is one look for a pause.
//
// A command that runs in a paused page runs on top of the paused script, whose
// frames therefore show in an exception's stack. Enabling the Debugger domain
// would tell too, but would slow the page and make its `debugger` statements stop it.
func (o *op) probe(ctx context.Context) error {
	var replies []*wire.Reply
	for _, s := range o.sessions() {
		replies = append(replies, wire.Send(s.Session, runtime.Evaluate, runtime.EvaluateParams{Expression: "throw 0", Silent: new(true)}))
	}
	for i, reply := range replies {
		var result runtime.EvaluateResult
		patience, cancel := ctx, func() {}
		if i > 0 { // A stuck frame of another site need not hold up the page.
			patience, cancel = context.WithTimeout(ctx, stallCheck)
		}
		_ = reply.Wait(patience, &result)
		cancel()
		if thrown := result.ExceptionDetails; thrown != nil && thrown.StackTrace != nil && len(thrown.StackTrace.CallFrames) > 1 {
			at := thrown.StackTrace.CallFrames[1]
			where := strings.TrimSpace(fmt.Sprintf("%s %s:%d", text.Excerpt(at.FunctionName, 80), capture.ShortURL(at.URL), at.LineNumber+1))
			return fault.New(PagePaused, "the page is paused in the debugger, at %s", text.ForModel(where)).
				WithHint("debug_state shows its source, and debug_control resumes it; or use cdp_send Debugger.resume if you paused it that way.")
		}
	}
	return context.Cause(ctx)
}

func (o *op) sessions() (sessions []*session) {
	o.b.locked(func() { sessions = slices.Clone(o.tab.sessions) })
	return sessions
}

// whyStuck is the error for a page that has kept the op waiting.
func (o *op) whyStuck(waited time.Duration) error {
	var n navigation
	o.b.locked(func() { n = o.tab.mainNavigation() })
	switch after := text.Duration(waited); n.stage {
	case started:
		return fault.New(fault.Timeout, "%s has not answered after %s", capture.ShortURL(n.url), after).
			WithHint("Check its server. For a slow one, pass a larger timeoutSeconds.")
	case committed:
		return fault.New(fault.Timeout, "%s is still loading after %s%s", capture.ShortURL(n.url), after, o.awaited()).
			WithHint("browser_ax_tree shows what has loaded, and browser_network what is pending.")
	default:
		hint := "If a script of its own never returns, browser_navigate with reload: true stops it."
		if o.b.about.Attached {
			hint += " A dialog from before browser_connect has to be answered in the window."
		}
		return fault.New(fault.Timeout, "the page has not finished the call after %s", after).WithHint("%s", hint)
	}
}

// awaited names the first requests that the tab still waits for, as the end of a sentence.
func (o *op) awaited() string {
	var urls []string
	for _, request := range o.b.Network.Pending(o.tab.id, 0) {
		urls = append(urls, text.ForModel(capture.ShortURL(request.URL)))
	}
	if len(urls) == 0 {
		return ""
	}
	return "; it waits for " + strings.Join(urls[:min(len(urls), 3)], ", ")
}

// explain gives the connection's errors a code and a next step.
func explain(err error) error {
	refusal, refused := errors.AsType[*wire.Error](err)
	switch _, coded := errors.AsType[*fault.Error](err); {
	case coded:
	case errors.Is(err, wire.ErrClosed):
		return errEnded()
	case errors.Is(err, context.DeadlineExceeded):
		return fault.New(fault.Timeout, "the browser does not answer").WithHint("Call browser_close, then open it again.")
	case vanished(err):
		return fault.New(fault.Stale, "the page changed during the call").WithHint("Look again with browser_ax_tree.")
	case refused:
		return fault.New(fault.Failed, "the browser refused: %s", text.Excerpt(refusal.Error(), 500)).WithHint("Look at the page with browser_ax_tree, and try again.")
	}
	return err
}

// vanished reports whether err says that a document, frame or node went away under a command.
func vanished(err error) bool {
	refusal, ok := errors.AsType[*wire.Error](err)
	signs := []string{"context", "navigated or closed", "no frame", "frame with", "no node", "not find", "does not belong", "session with given", "not attached"}
	return errors.Is(err, wire.ErrDetached) ||
		(ok && slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(strings.ToLower(refusal.Message), sign) }))
}
