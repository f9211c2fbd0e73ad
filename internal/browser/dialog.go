package browser

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/chromedp/cdproto/page"

	"session-bridge/internal/browser/wire"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// Dialog is an open alert, confirm, prompt or beforeunload question. Its page does nothing until it is answered.
type Dialog struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	Default string `json:"default,omitempty"`

	session *session
}

func (d *Dialog) String() string {
	if d.Type == "beforeunload" {
		return "the beforeunload dialog, which asks whether to leave the page"
	}
	return text.ForModel(fmt.Sprintf("the %s dialog %q", d.Type, text.Head(d.Message, 500)))
}

func (d *Dialog) blocking(t *tab) error {
	return fault.New(DialogOpen, "tab %s is blocked by %s", t.id, d).WithHint("Answer it with browser_dialog.")
}

// AnswerDialog accepts or dismisses the current tab's dialog, or else another
// tab's. A prompt gets the reply, or its default if that is nil.
func (b *Browser) AnswerDialog(ctx context.Context, accept bool, reply *string) (Outcome, error) {
	var blocked *tab
	var dialog *Dialog
	var before checkpoint
	b.locked(func() {
		tabs := append([]*tab{b.current}, b.tabs...)
		if i := slices.IndexFunc(tabs, func(t *tab) bool { return t != nil && t.dialog != nil }); i >= 0 {
			blocked, dialog, before = tabs[i], tabs[i].dialog, b.checkpoint(tabs[i])
		}
	})
	if dialog == nil {
		return Outcome{}, fault.New(fault.NotFound, "no dialog is open").WithHint("A dialog that the page draws itself is answered with browser_click.")
	}
	ctx, cancel := context.WithTimeout(ctx, 2*pageTimeout)
	defer cancel()
	answer := page.HandleJavaScriptDialogParams{Accept: accept, PromptText: *cmp.Or(reply, &dialog.Default)}
	if _, err := wire.Call(ctx, dialog.session.Session, page.HandleJavaScriptDialog, answer); err != nil {
		return Outcome{}, withCode(err)
	}
	if err := b.await(ctx, func() bool { return blocked.dialog != dialog }); err != nil {
		return Outcome{}, withCode(err)
	}
	did := map[bool]string{true: "Accepted ", false: "Dismissed "}[accept] + dialog.String()
	// The next dialog may be open already, which must not hide that this one was answered.
	return b.performOn(ctx, blocked, opOptions{timeout: pageTimeout, despiteDialog: true}, func(a *action) error {
		if a.did, a.before = did, before; dialog.Type == "beforeunload" && accept {
			a.before.navigations = 0 // It began before the dialog.
		}
		return a.awaitEffects(true)
	})
}
