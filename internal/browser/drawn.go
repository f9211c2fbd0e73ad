package browser

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"session-bridge/internal/browser/wire"
	"session-bridge/internal/text"
)

// drawTimeout is how long a screenshot waits for the frames in it to be drawn.
const drawTimeout = 3 * briefTimeout

// awaitDrawn waits for the frames in a picture that are of another origin, and notes those that may be blank.
// Chrome draws them only while they are in view, and its screenshot does not wait for them.
// The picture is in the page's coordinates. Without one, it is the viewport.
func (o *op) awaitDrawn(frames []*frame, picture *box) (notes []string) {
	const listed = 3
	frames = slices.DeleteFunc(slices.Clone(frames), func(f *frame) bool { return !f.isForeign() })
	if len(frames) == 0 {
		return nil
	}
	metrics, err := wire.Call(o.ctx, o.tab.main.Session, page.GetLayoutMetrics, cdp.Empty{})
	if err != nil {
		return nil
	}
	layout := metrics.CSSLayoutViewport
	viewport := box{float64(layout.PageX), float64(layout.PageY), float64(layout.ClientWidth), float64(layout.ClientHeight)}
	if picture == nil {
		picture = &viewport
	}
	type drawing struct {
		label string
		reply *wire.Reply
	}
	var drawings []drawing
	for _, f := range frames {
		owner, at, shows := o.placeOf(f)
		at.X, at.Y = at.X+viewport.X, at.Y+viewport.Y
		switch {
		case !shows || !at.overlaps(*picture):
		case at.overlaps(viewport):
			if reply, err := o.send(element{frame: f}, true, "layout.drawn", nil); err == nil {
				drawings = append(drawings, drawing{text.Line(at.Label), reply})
			}
		default:
			if identity, err := o.identify(owner); err == nil {
				const note = "%s is out of view, so it may be blank or out of date here. For its content, pass target=%s."
				notes = append(notes, fmt.Sprintf(note, text.Line(at.Label), o.ref(identity)))
			}
		}
	}
	if more := len(notes) - listed; more > 0 {
		notes = append(notes[:listed], fmt.Sprintf("The same holds for %d more.", more))
	}
	ctx, cancel := context.WithTimeout(o.ctx, drawTimeout)
	defer cancel()
	for _, each := range drawings {
		if each.reply.Wait(ctx, nil) != nil && ctx.Err() != nil {
			return append(notes, each.label+" was not drawn in time, so frames may be blank here. Try again.")
		}
	}
	return notes
}

// isForeign reports whether f is of another origin than its parent. An about: frame inherits its origin,
// unless it is sandboxed, and then it has a process of its own.
func (f *frame) isForeign() bool {
	return f.parent != nil &&
		(f.session != f.parent.session || (f.SecurityOrigin != f.parent.SecurityOrigin && !strings.HasPrefix(f.URL, "about:")))
}

// placeOf returns the iframe element that holds f, and its box in the page's viewport unless it is hidden or gone.
func (o *op) placeOf(f *frame) (owner element, at spot, shows bool) {
	owner, err := o.owner(f)
	if err == nil {
		at, err = script[spot](o, owner, "layout.extent", 0)
	}
	if at.err(err) != nil {
		return owner, at, false
	}
	at, err = o.outward(f.parent, at)
	return owner, at, err == nil
}

func (b box) overlaps(other box) bool {
	return b.X < other.X+other.Width && other.X < b.X+b.Width && b.Y < other.Y+other.Height && other.Y < b.Y+b.Height
}
