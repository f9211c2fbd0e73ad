package browser

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/chromedp/cdproto/input"

	"session-bridge/internal/browser/wire"
)

// Click says how to click.
type Click struct {
	Target
	// Button is left, middle or right.
	Button    string
	Double    bool
	Modifiers []string
}

// Click presses a mouse button on the target.
func (b *Browser) Click(ctx context.Context, click Click) (Outcome, error) {
	modifiers, err := parseModifiers(click.Modifiers)
	if err != nil {
		return Outcome{}, err
	}
	return b.act(ctx, click.Timeout, func(a *action) error {
		clicked, at, err := a.aim(click.Target, a.approach)
		if err != nil {
			return err
		}
		count, verb := 1, "Clicked"
		if click.Double {
			count, verb = 2, "Double-clicked"
		}
		a.begin("%s %s", verb, at.Label)
		if a.maySubmit = true; at.State != "" {
			a.report = func() { a.noteState(clicked, at.State) }
		}
		return a.click(at, input.MouseButton(cmp.Or(click.Button, "left")), count, modifiers)
	})
}

// Hover moves the mouse onto the target.
func (b *Browser) Hover(ctx context.Context, target Target) (Outcome, error) {
	return b.act(ctx, target.Timeout, func(a *action) error {
		_, at, err := a.aim(target, func(e element) (spot, error) { return a.reach(e, false) })
		if err != nil {
			return err
		}
		a.begin("Hovering over %s", at.Label)
		return a.click(at, "none", 0, 0)
	})
}

func (a *action) aim(target Target, reach func(element) (spot, error)) (e element, at spot, err error) {
	e, err = a.locate(target, func(e element) error {
		at, err = reach(e)
		return err
	})
	a.frame = e.frame
	return e, at, err
}

// noteState says what state a click has left its control in.
func (a *action) noteState(control element, before string) {
	switch a.state, _ = script[string](a.op, control, "pointer.state"); a.state {
	case "":
	case before:
		a.notes = append(a.notes, "It is still "+a.state+".")
	default:
		a.notes = append(a.notes, "It is now "+a.state+".")
	}
}

// approach moves the mouse onto an element that is ready for a click, and checks
// that this has brought up nothing that would take the click in its place.
func (a *action) approach(e element) (spot, error) {
	at, err := a.point(e, true, true)
	if err != nil {
		return at, err
	}
	a.frame = e.frame
	if err := a.click(at, "none", 0, 0); err != nil {
		return at, err
	}
	confirmed, err := script[readiness](a.op, e, "pointer.confirm", at.Own)
	return at, confirmed.err(err)
}

// approachWhenReady is approach for an element that was found earlier, and waits as locate does.
func (a *action) approachWhenReady(e element) (spot, error) {
	for begun := time.Now(); ; a.awaitChange(e.frame) {
		at, err := a.approach(e)
		if reason, waiting := errors.AsType[notReady](err); !waiting {
			return at, err
		} else if time.Since(begun) >= readyTimeout {
			return at, reason.after(readyTimeout)
		}
	}
}

// click moves to the spot and clicks count times. It sends to the frame's own
// process: the browser would route by the last frame drawn, which a scroll has just outdated.
func (a *action) click(at spot, button input.MouseButton, count int, modifiers int64) error {
	send := func(kind input.DispatchMouseEventType, button input.MouseButton, held int64, nth int) *wire.Reply {
		return wire.Send(a.frame.session, input.DispatchMouseEvent, input.DispatchMouseEventParams{
			Type: kind, X: at.InputX, Y: at.InputY, Button: button, Buttons: held, ClickCount: int64(nth), Modifiers: modifiers,
		})
	}
	replies := []*wire.Reply{send("mouseMoved", "none", 0, 0)}
	held := map[input.MouseButton]int64{"left": 1, "right": 2, "middle": 4}[button]
	for nth := 1; nth <= count; nth++ {
		replies = append(replies, send("mousePressed", button, held, nth), send("mouseReleased", button, 0, nth))
	}
	return a.awaitInput(replies...)
}

// awaitInput waits until the page has handled input. Input that made its frame go away has been handled.
func (a *action) awaitInput(replies ...*wire.Reply) error {
	if err := wire.WaitAll(a.ctx, replies...); !isGone(err) {
		return err
	}
	return nil
}
