package browser

import (
	"cmp"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// readiness is the page script's answer to whether an element can be used.
type readiness struct {
	Label  string `json:"label"`
	Wait   string `json:"wait"`
	Refuse string `json:"refuse"`
}

// err is nil for an element that is ready, and the script's own error if that failed.
func (v readiness) err(scriptErr error) error {
	switch {
	case scriptErr != nil:
		return scriptErr
	case v.Refuse != "":
		return fault.New(fault.InvalidArgument, "%s", text.ForModel(text.Line(v.Refuse))).WithHint("Nothing was done. browser_ax_tree shows what the element is.")
	case v.Wait != "":
		return notReady(v.Wait)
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

// A spot is where the page script found an element.
type spot struct {
	readiness `json:",inline"`
	box       `json:",inline"`
	// InputX and InputY are where input must land, in the frame at the top of the element's process.
	InputX float64 `json:"inputX"`
	InputY float64 `json:"inputY"`
	// State is that of a control which has one, such as a checkbox.
	State string `json:"state"`
	// Own is the place in the element's own frame.
	Own box `json:"-"`
}

// outward carries a spot from f's viewport to the page's. Wait is set if a frame on the way is covered there.
func (o *op) outward(f *frame, at spot) (spot, error) {
	for inner := f; inner.parent != nil; inner = inner.parent {
		owner, err := o.owner(inner)
		if err != nil {
			return at, err
		}
		outer, err := script[spot](o, owner, "pointer.outward", at.box)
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
func (o *op) reach(e element, enabled bool) (spot, error) { return o.point(e, enabled, false) }

// point is reach. With confirmLater, the element is not known to be still before pointer.confirm has run.
func (o *op) point(e element, enabled, confirmLater bool) (spot, error) {
	at, err := script[spot](o, e, "pointer.point", enabled, e.frame.parent != nil, confirmLater)
	if err := at.err(err); err != nil {
		return at, err
	}
	at.Own = at.box
	if at, err = o.outward(e.frame, at); at.Wait != "" {
		at.Wait = at.Label + " is ready, but " + at.Wait
	}
	return at, at.err(err)
}
