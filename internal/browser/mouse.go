package browser

import (
	"cmp"
	"context"

	"github.com/chromedp/cdproto/input"

	"session-bridge/internal/browser/wire"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// A verdict is page.js's word on whether an element can be used.
type verdict struct {
	Label  string `json:"label"`
	Wait   string `json:"wait"`
	Refuse string `json:"refuse"`
}

// err is nil for an element that is ready, and the script's own error if that failed.
func (v verdict) err(scriptErr error) error {
	switch {
	case scriptErr != nil:
		return scriptErr
	case v.Refuse != "":
		return fault.New(fault.InvalidArgument, "%s", text.ForModel(text.Line(v.Refuse))).WithHint("Nothing was done. browser_ax_tree shows what the element is.")
	case v.Wait != "":
		return notYet(v.Wait)
	}
	return nil
}

// A box is a place in a frame's viewport, in CSS pixels.
type box struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

// A spot is where page.js found an element.
type spot struct {
	verdict `json:",inline"`
	box     `json:",inline"`
	// InputX and InputY are where input must land, in the frame at the top of the element's process.
	InputX float64 `json:"inputX"`
	InputY float64 `json:"inputY"`
}

// outward carries a spot from f's viewport to the page's. Wait is set if a frame on the way is covered there.
func (o *op) outward(f *frame, at spot) (spot, error) {
	for inner := f; inner.parent != nil; inner = inner.parent {
		owner, err := o.owner(inner)
		if err != nil {
			return at, err
		}
		outer, err := script[spot](o, owner, "outward", at.box)
		if err != nil {
			return at, err
		}
		if at.box, at.Wait = outer.box, cmp.Or(at.Wait, outer.Wait); inner.parent.session == f.session {
			at.InputX, at.InputY = outer.InputX, outer.InputY
		}
	}
	return at, nil
}

// reach finds a point on a visible, still and uncovered element, or says what it waits for.
func (o *op) reach(e element, enabled bool) (spot, error) {
	at, err := script[spot](o, e, "point", enabled, e.frame.parent != nil)
	if err := at.err(err); err != nil {
		return at, err
	}
	if at, err = o.outward(e.frame, at); at.Wait != "" {
		at.Wait = at.Label + " is ready, but " + at.Wait
	}
	return at, at.err(err)
}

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
		at, err := a.aim(click.Target, true)
		if err != nil {
			return err
		}
		count, verb := 1, "Clicked"
		if click.Double {
			count, verb = 2, "Double-clicked"
		}
		a.doing("%s %s", verb, at.Label)
		return a.click(at, input.MouseButton(cmp.Or(click.Button, "left")), count, modifiers)
	})
}

// Hover moves the mouse onto the target.
func (b *Browser) Hover(ctx context.Context, target Target) (Outcome, error) {
	return b.act(ctx, target.Timeout, func(a *action) error {
		at, err := a.aim(target, false)
		if err != nil {
			return err
		}
		a.doing("Hovering over %s", at.Label)
		return a.click(at, "none", 0, 0)
	})
}

func (a *action) aim(target Target, enabled bool) (at spot, err error) {
	e, err := a.locate(target, func(e element) error {
		at, err = a.reach(e, enabled)
		return err
	})
	a.frame = e.frame
	return at, err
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
	return a.delivered(replies...)
}

// delivered waits until the page has handled input. Input that made its frame go away has been handled.
func (a *action) delivered(replies ...*wire.Reply) error {
	if err := wire.WaitAll(a.ctx, replies...); !vanished(err) {
		return err
	}
	return nil
}
