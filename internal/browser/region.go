package browser

import (
	"cmp"
	"fmt"
	"math"
	"strconv"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"session-bridge/internal/browser/wire"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// A region is the part of a page or element that a screenshot can show.
type region struct {
	readiness `json:",inline"`
	box       `json:",inline"`
	// From is how far down the whole the box starts. Total and TotalWidth are the size of the whole.
	From       float64 `json:"from"`
	Total      float64 `json:"total"`
	TotalWidth float64 `json:"totalWidth"`
	// CutBy names the first scroller or frame that hides some of it.
	CutBy string `json:"cutBy"`
	// ScrolledFrom is where an element that scrolls its own content was before.
	ScrolledFrom *float64 `json:"scrolledFrom"`
	// zoom is how much the frames around an element scale it. Only the box is scaled by it.
	zoom float64
}

// region returns what the shot is of, and the viewport, both in the page's coordinates.
func (o *op) region(shot Shot, frames []*frame, result *Screenshot) (part region, viewport box, err error) {
	offset := float64(shot.Offset)
	if shot.Target != "" {
		if part, err = o.elementRegion(shot.Target, offset, result); err != nil {
			return part, viewport, err
		}
	}
	metrics, err := wire.Call(o.ctx, o.tab.main.Session, page.GetLayoutMetrics, cdp.Empty{})
	if err != nil {
		return part, viewport, err
	}
	visual, layout, whole := metrics.CSSVisualViewport, metrics.CSSLayoutViewport, metrics.CSSContentSize
	viewport = box{visual.PageX, visual.PageY, visual.ClientWidth, visual.ClientHeight}
	switch {
	case shot.Target != "":
		part.X, part.Y = part.X+float64(layout.PageX), part.Y+float64(layout.PageY)
	case shot.FullPage:
		result.Of = "the full page"
		part = region{box: box{0, offset, whole.Width, whole.Height - offset}, From: offset, Total: whole.Height, zoom: 1}
		result.Notes = append(result.Notes, o.scrollerNotes(frames)...)
		err = part.checkOffset(result.Of)
	default:
		part = region{box: viewport, Total: viewport.Height, zoom: 1}
	}
	return part, viewport, err
}

func (r region) checkOffset(of string) error {
	if r.From < math.Ceil(r.Total) {
		return nil
	}
	return fault.New(fault.InvalidRange, "%s is only %.0f CSS px tall", text.ForModel(of), math.Ceil(r.Total)).
		WithHint("Pass a smaller offset.")
}

// elementRegion scrolls everything around an element, in each frame, to show it from the offset down.
func (o *op) elementRegion(target string, offset float64, result *Screenshot) (part region, err error) {
	e, err := o.locate(Target{Query: target}, func(e element) error {
		part, err = script[region](o, e, "layout.extent", offset)
		return part.err(err)
	})
	if err != nil {
		return part, err
	}
	if result.Of = text.Line(part.Label); part.ScrolledFrom != nil {
		result.undoScrolling = func() { _, _ = script[bool](o, e, "layout.scrollBack", part.ScrolledFrom) }
	}
	if err := part.checkOffset(result.Of); err != nil {
		return part, err
	}
	part.zoom = 1
	for holder := e; ; {
		shown, err := script[region](o, holder, "layout.reveal", part.box)
		if err != nil {
			return part, err
		}
		part.box, part.From, part.CutBy = shown.box, part.From+shown.From/part.zoom, cmp.Or(shown.CutBy, part.CutBy)
		if part.Width < 1 || part.Height < 1 {
			return part, fault.New(NotActionable, "%s", text.ForModel(result.Of+" is cut off by "+text.Line(part.CutBy))).
				WithHint("No scrolling shows that part of it. Take the viewport instead.")
		}
		if holder.frame.parent == nil {
			return part, nil
		}
		if holder, err = o.owner(holder.frame); err != nil {
			return part, err
		}
		outer, err := script[spot](o, holder, "pointer.outward", part.box)
		if err != nil {
			return part, err
		}
		part.box, part.zoom = outer.box, part.zoom*outer.Width/part.Width
	}
}

// fit chooses how much of the region to show, and its scale, and notes what is left out. It gives
// up density first; then it cuts, since text that is scaled below its CSS size can't be read.
func (r region) fit(density, side float64, result *Screenshot) *page.Viewport {
	width, height, total, from := math.Ceil(r.Width), math.Ceil(r.Height), math.Ceil(r.Total), math.Round(r.From)
	scale := min(density, side/width, max(1, side/(total*r.zoom)))
	shown := min(height, math.Floor(side/scale+1e-6))
	if scale < density {
		const note = "Scaled down to %.2g image px per CSS px; the page's density is %g."
		result.Notes = append(result.Notes, fmt.Sprintf(note, scale, density))
	}
	cut := "Cut"
	if r.CutBy != "" {
		cut += " by " + text.Line(r.CutBy)
	}
	if to := from + math.Floor(shown/r.zoom); to-from < total-1 {
		note := fmt.Sprintf("%s: this shows y=%.0f to %.0f of %.0f CSS px.", cut, from, to, total)
		if to < total-1 {
			result.NextOffset = int(to)
			note += fmt.Sprintf(" Pass offset=%d for the next part.", result.NextOffset)
		}
		result.Notes = append(result.Notes, note)
	}
	if width/r.zoom < r.TotalWidth-1 {
		const note = "%s: this shows %.0f of its %.0f CSS px of width. Target a part of it for the rest."
		result.Notes = append(result.Notes, fmt.Sprintf(note, cut, width/r.zoom, r.TotalWidth))
	}
	return &page.Viewport{X: r.X, Y: r.Y, Width: width, Height: shown, Scale: scale / density}
}

// scrollerNotes name the elements and frames that hide content from a picture of the full page.
func (o *op) scrollerNotes(frames []*frame) (notes []string) {
	const shown = 3
	for _, f := range frames {
		list, err := o.call(element{frame: f}, false, "layout.scrollers", nil)
		if err != nil {
			continue
		}
		elements, about, _ := o.unpack(f, list.ObjectID)
		for i, size := range about.Texts {
			if identity, err := o.identify(elements[i]); err == nil && len(notes) < shown {
				const note = "Cut: %s. For its content, pass target=%s, and then offset."
				notes = append(notes, fmt.Sprintf(note, text.Line(size), o.ref(identity)))
			}
		}
	}
	return notes
}

// overflowNotes say that the page is wider than its viewport, which a picture hides: it is cut, or zoomed out.
func (o *op) overflowNotes(top *frame) []string {
	metrics, err := wire.Call(o.ctx, top.session, page.GetLayoutMetrics, cdp.Empty{})
	if err != nil {
		return nil
	}
	visual := metrics.CSSVisualViewport
	if metrics.CSSContentSize.Width <= visual.ClientWidth+1 && visual.Scale > 0.99 {
		return nil
	}
	if note, _ := script[string](o, element{frame: top}, "layout.overflow"); note != "" {
		return []string{text.Line(note)}
	}
	return nil
}

func pixels(n float64) string { return strconv.Itoa(int(math.Round(n))) }
