package browser

import (
	"context"
	"fmt"
	"strings"

	"github.com/chromedp/cdproto/runtime"

	"session-bridge/internal/browser/capture"
	"session-bridge/internal/browser/wire"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// checkPaused fails with PagePaused if a debugger holds one of the tab's frames.
func (o *op) checkPaused(ctx context.Context) error {
	if err := o.probe(ctx); !fault.Is(err, PagePaused) {
		return err
	}
	// A script that opens a window is paused too, by us, until attach has let the window go.
	limited, cancel := context.WithTimeout(ctx, briefTimeout)
	defer cancel()
	var released []*wire.Reply
	_ = o.b.await(limited, func() bool { return o.tab.popupsRequested <= o.tab.popupsOpened })
	o.b.locked(func() {
		for _, t := range o.b.tabs {
			if t.opener != nil {
				released = append(released, t.main.released)
			}
		}
	})
	_ = wire.WaitAll(limited, released...)
	return o.probe(ctx)
}

// probe checks once whether the page is paused.
//
// A command that runs in a paused page runs on top of the paused script, whose
// frames therefore show in an exception's stack. Enabling the Debugger domain
// would tell too, but would slow the page and make its `debugger` statements stop it.
func (o *op) probe(ctx context.Context) error { return o.readProbes(ctx, o.sendProbes()) }

func (o *op) sendProbes() (replies []*wire.Reply) {
	for _, s := range o.sessions() {
		replies = append(replies, wire.Send(s.Session, runtime.Evaluate, runtime.EvaluateParams{Expression: "throw 0", Silent: new(true)}))
	}
	return replies
}

func (o *op) readProbes(ctx context.Context, replies []*wire.Reply) error {
	for i, reply := range replies {
		var result runtime.EvaluateResult
		limited, cancel := ctx, func() {}
		if i > 0 { // A stuck frame of another site need not hold up the page.
			limited, cancel = context.WithTimeout(ctx, stallCheck)
		}
		_ = reply.Wait(limited, &result)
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

// pauseNotice is a sentence if the page is paused, for the reads that work even then.
func (o *op) pauseNotice() (string, error) {
	err := o.checkRunning(o.ctx)
	if fault.Is(err, PagePaused) {
		return "Note: " + fault.From(err).Message + ".", nil
	}
	return "", err
}
