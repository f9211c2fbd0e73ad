package browser

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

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
	case o.despiteDialog && !stalled:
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

// timeoutError is the error for a page that has kept the op waiting.
func (o *op) timeoutError(waited time.Duration) error {
	var n navigation
	o.b.locked(func() { n = o.tab.mainNavigation() })
	switch after := text.Duration(waited); n.stage {
	case started:
		return fault.New(fault.Timeout, "%s has not answered after %s", capture.ShortURL(n.url), after).
			WithHint("Check its server. For a slow one, pass a larger timeoutSeconds.")
	case committed:
		address := capture.ShortURL(n.url)
		return fault.New(fault.Timeout, "%s is still loading after %s%s", address, after, o.pendingClause()).
			WithHint("browser_ax_tree shows what has loaded, and browser_network what is pending.")
	default:
		hint := "If a script of its own never returns, browser_navigate with reload: true stops it."
		if o.b.about.Attached {
			hint += " A dialog from before browser_connect has to be answered in the window."
		}
		return fault.New(fault.Timeout, "the page has not finished the call after %s", after).WithHint("%s", hint)
	}
}

// pendingClause names the first requests that the tab still waits for, as the end of a sentence.
func (o *op) pendingClause() string {
	var urls []string
	for _, request := range o.b.Network.Pending(o.tab.id, 0) {
		urls = append(urls, text.ForModel(capture.ShortURL(request.URL)))
	}
	if len(urls) == 0 {
		return ""
	}
	return "; it waits for " + strings.Join(urls[:min(len(urls), 3)], ", ")
}

// withCode gives the connection's errors a code and a next step.
func withCode(err error) error {
	refusal, refused := errors.AsType[*wire.Error](err)
	switch _, coded := errors.AsType[*fault.Error](err); {
	case coded:
	case errors.Is(err, wire.ErrClosed):
		return errEnded()
	case errors.Is(err, context.DeadlineExceeded):
		return fault.New(fault.Timeout, "the browser does not answer").WithHint("Call browser_close, then open it again.")
	case isGone(err):
		return fault.New(fault.Stale, "the page changed during the call").WithHint("Look again with browser_ax_tree.")
	case refused:
		return fault.New(fault.Failed, "the browser refused: %s", text.Excerpt(refusal.Error(), 500)).WithHint("Look at the page with browser_ax_tree, and try again.")
	}
	return err
}

// isGone reports whether err says that a document, frame or node went away under a command.
func isGone(err error) bool {
	refusal, ok := errors.AsType[*wire.Error](err)
	signs := []string{"context", "navigated or closed", "no frame", "frame with", "no node", "not find", "does not belong", "session with given", "not attached"}
	return errors.Is(err, wire.ErrDetached) ||
		(ok && slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(strings.ToLower(refusal.Message), sign) }))
}

// Notices tell of open dialogs and of a pause, for results that come from our
// buffers and would not show them. Asking the page also brings in its latest events.
func (b *Browser) Notices(ctx context.Context) []string {
	notices := []string{}
	options := opOptions{timeout: stallCheck, despitePause: true}
	if paused, _ := within(ctx, b, "", options, (*op).pauseNotice); paused != "" {
		notices = append(notices, paused)
	}
	b.locked(func() {
		for _, t := range b.tabs {
			if t.dialog != nil {
				notices = append(notices, fmt.Sprintf("Note: tab %s is blocked by %s.", t.id, t.dialog))
			}
		}
	})
	return notices
}
