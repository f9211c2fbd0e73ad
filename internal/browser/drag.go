package browser

import (
	"context"
	"math"
	"time"

	"github.com/chromedp/cdproto/input"

	"session-bridge/internal/browser/wire"
	"session-bridge/internal/text"
)

// dragStartDistance is past the distance at which browsers and libraries take a press for a drag.
const dragStartDistance = 16

// Drag says what to drag, and onto what.
type Drag struct {
	Target
	To string
	// Hold is how long to press before moving, for a page that waits for a long press.
	Hold time.Duration
}

// A placement is where the page script found an element.
type placement struct {
	Tag    string  `json:"tag"`
	Words  string  `json:"words"`
	Within string  `json:"within"`
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
}

// Drag presses the mouse on the target, moves it onto another element and lets go. If the
// page starts an HTML drag, the rest goes as drag events, which the mouse alone does not bring.
func (b *Browser) Drag(ctx context.Context, drag Drag) (Outcome, error) {
	return b.act(ctx, drag.Timeout+drag.Hold, func(a *action) error {
		destination, to, err := a.aim(Target{drag.To, drag.Timeout}, func(e element) (spot, error) {
			return a.reach(e, false)
		})
		if err != nil {
			return err
		}
		source, from, err := a.aim(drag.Target, a.approach)
		if err != nil {
			return err
		}
		before, err := script[placement](a.op, source, "drag.placement")
		if err != nil {
			return err
		}
		a.begin("Began to drag %s", from.Label)
		g := &gesture{action: a, session: source.frame.session}
		if destination.frame.session != g.session {
			g.session, g.byPage = a.tab.main.Session, true
		}
		if err := g.perform(from, to, destination, drag); err != nil {
			return err
		}
		a.did = text.Line("Dragged " + from.Label + " onto " + to.Label)
		a.report = func() { g.noteLanding(source, destination, before) }
		return nil
	})
}

// A gesture is the mouse while its button is held.
type gesture struct {
	*action
	session wire.Session
	// byPage is set if the gesture crosses processes, so that only the page's coordinates cover it.
	byPage bool
	x, y   float64
	// data is nil until the page starts an HTML drag.
	data *input.DragData
}

func (g *gesture) coordinates(at spot) (x, y float64) {
	if g.byPage {
		return at.X, at.Y
	}
	return at.InputX, at.InputY
}

func (g *gesture) perform(from, to spot, destination element, drag Drag) (err error) {
	g.b.locked(func() { g.tab.dragData = nil })
	for _, s := range g.sessions() {
		wire.Send(s.Session, input.SetInterceptDrags, input.SetInterceptDragsParams{Enabled: true})
		defer wire.Send(s.Session, input.SetInterceptDrags, input.SetInterceptDragsParams{})
	}
	g.x, g.y = g.coordinates(from)
	pressed := g.mouse("mousePressed", 1)
	defer func() {
		if err != nil { // The button must not stay down.
			wire.Send(g.session, input.CancelDragging, struct{}{})
			g.mouse("mouseReleased", 0)
		}
	}()
	if err := g.awaitInput(pressed); err != nil {
		return err
	}
	g.awaitUntil(time.Now().Add(drag.Hold), func() bool { return false })

	toX, toY := g.coordinates(to)
	angle := math.Atan2(toY-g.y, toX-g.x)
	if err := g.moveTo(g.x+dragStartDistance*math.Cos(angle), g.y+dragStartDistance*math.Sin(angle), 3); err != nil {
		return err
	}
	// The destination is measured only now, since a page makes room once a drag has begun.
	if to, err = g.findDestination(destination, drag); err != nil {
		return err
	}
	toX, toY = g.coordinates(to)
	// Some libraries act on a move only at the next one, so the last is made twice.
	for _, steps := range []int{4, 1} {
		if err := g.moveTo(toX, toY, steps); err != nil {
			return err
		}
	}
	if g.data != nil {
		return g.awaitInput(g.dragEvent("drop"), g.mouse("mouseReleased", 0))
	}
	return g.awaitInput(g.mouse("mouseReleased", 0))
}

func (g *gesture) findDestination(e element, drag Drag) (at spot, err error) {
	measure := func(e element) error {
		if at, err = script[spot](g.op, e, "drag.destination"); at.err(err) != nil {
			return at.err(err)
		}
		at, err = g.outward(e.frame, at)
		return err
	}
	if measure(e) != nil {
		_, err = g.locate(Target{drag.To, drag.Timeout}, measure)
	}
	return at, err
}

// moveTo moves in even steps, and lets the page draw after each.
func (g *gesture) moveTo(x, y float64, steps int) error {
	for left := float64(steps); left > 0; left-- {
		g.x, g.y = g.x+(x-g.x)/left, g.y+(y-g.y)/left
		var err error
		if g.data != nil {
			err = g.awaitInput(g.dragEvent("dragOver"))
		} else {
			err = g.awaitInput(g.mouse("mouseMoved", 1))
		}
		if g.flush(true); err == nil && g.data == nil {
			if g.b.locked(func() { g.data = g.tab.dragData }); g.data != nil {
				err = g.awaitInput(g.dragEvent("dragEnter"))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *gesture) mouse(kind input.DispatchMouseEventType, held int64) *wire.Reply {
	params := input.DispatchMouseEventParams{Type: kind, X: g.x, Y: g.y, Button: "left", Buttons: held}
	if kind != "mouseMoved" {
		params.ClickCount = 1
	}
	return wire.Send(g.session, input.DispatchMouseEvent, params)
}

func (g *gesture) dragEvent(kind input.DispatchDragEventType) *wire.Reply {
	params := input.DispatchDragEventParams{Type: kind, X: g.x, Y: g.y, Data: g.data}
	return wire.Send(g.session, input.DispatchDragEvent, params)
}

// noteLanding says where the dragged element is now, since a drag that the page ignores raises no error.
func (g *gesture) noteLanding(source, destination element, before placement) {
	after, err := script[*placement](g.op, source, "drag.landed", before)
	if err != nil {
		return
	}
	note := "It has not moved."
	switch {
	case after == nil:
		note = "It is no longer where it was."
	case after.Within != before.Within:
		note = "It is now in " + text.Line(after.Within) + "."
	case after.X != before.X || after.Y != before.Y:
		note = "It moved by " + pixels(after.X-before.X) + ", " + pixels(after.Y-before.Y) + " px."
	case g.data == nil:
		note += " If the page waits for a long press, pass holdSeconds."
	}
	if g.data != nil {
		if dropped, _ := script[bool](g.op, element{frame: destination.frame}, "drag.dropped"); dropped {
			note = "The page got the drop. " + note
		} else {
			note = "Nothing there accepted the drop. " + note
		}
	}
	g.notes = append(g.notes, note)
}
