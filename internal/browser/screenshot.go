package browser

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"path/filepath"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"session-bridge/internal/browser/wire"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

const (
	// A model's API takes no larger image in a long conversation, and none over 5 MB in base64.
	inlineSide  = 2000
	inlineBytes = 3 << 20
	// fileSide is the largest surface that Chrome draws reliably.
	fileSide = 16000
)

// Shot says what to capture: the viewport, unless FullPage or Target is set.
type Shot struct {
	Tab      string
	FullPage bool
	Target   string
	// Offset is the number of CSS pixels to skip at the top of a page or element that is too tall for one image.
	Offset int
	// File is where in the workspace to save it. Without it, the image is for a model, and kept in the state folder.
	File string
}

// Screenshot is a PNG file.
type Screenshot struct {
	Path   string `json:"path"`
	Width  int    `json:"width"`
	Height int    `json:"height"`
	Of     string `json:"of"`
	// Notes say how it was scaled or cut, and NextOffset is the offset of the part below it.
	Notes      []string `json:"notes"`
	NextOffset int      `json:"nextOffset,omitempty"`
	// Image is the picture for a model. It is a JPEG if the PNG is too large.
	Image    []byte `json:"-"`
	MIMEType string `json:"-"`
}

// Text renders the screenshot's description for a model.
func (s Screenshot) Text() string {
	return text.ForModel(strings.Join(append([]string{fmt.Sprintf("Screenshot of %s, %d × %d px: %s", s.Of, s.Width, s.Height, s.Path)}, s.Notes...), "\n"))
}

// Screenshot takes a picture of a tab.
func (b *Browser) Screenshot(ctx context.Context, shot Shot) (result Screenshot, err error) {
	side := inlineSide
	if shot.File != "" {
		if side = fileSide; !strings.EqualFold(filepath.Ext(shot.File), ".png") {
			return result, fault.New(fault.InvalidArgument, "%.200q does not end in .png", shot.File).WithHint("A screenshot is a PNG.")
		}
		if shot.File, err = b.options.Workspace(ctx).Resolve(shot.File); err != nil {
			return result, err
		}
	}
	if err := b.screenshotLock.lock(ctx); err != nil {
		return result, err
	}
	defer b.screenshotLock.unlock()
	// A paused page can still show what it has drawn, but can draw nothing else.
	options := opOptions{timeout: 2 * pageTimeout, despitePause: !shot.FullPage && shot.Target == ""}
	return within(ctx, b, shot.Tab, options, func(o *op) (Screenshot, error) {
		params, png, err := o.capturePNG(shot, side, &result)
		if err != nil {
			return result, err
		}
		result.Width, result.Height = pngSize(png)
		if shot.File != "" {
			result.Path = shot.File
			return result, saveInWorkspace(shot.File, png)
		}
		if result.Image, result.MIMEType = png, "image/png"; len(png) > inlineBytes {
			params.Format, params.Quality, result.MIMEType = "jpeg", new(int64(75)), "image/jpeg"
			if result.Image, err = o.capture(params); err != nil {
				return result, err
			}
		}
		result.Path, err = b.saveInState("screenshots", ".png", png)
		return result, err
	})
}

// capturePNG returns a PNG of at most side pixels each way, and how it asked for it.
func (o *op) capturePNG(
	shot Shot, side int, result *Screenshot,
) (params page.CaptureScreenshotParams, png []byte, err error) {
	params.OptimizeForSpeed = new(shot.File == "")
	result.Of, result.Notes = "the viewport", []string{}
	frames, err := o.frames()
	if err != nil {
		return params, nil, err
	}
	if notice, err := o.pauseNotice(); err != nil {
		return params, nil, err
	} else if notice != "" {
		result.Notes = append(result.Notes, notice)
	}
	if !shot.FullPage && shot.Target == "" {
		if png, err = o.capture(params); err != nil {
			return params, nil, err
		}
		if width, height := pngSize(png); max(width, height) <= side {
			return params, png, nil
		}
	}
	area, viewport, err := o.area(shot, result)
	if err != nil {
		return params, nil, err
	}
	density, err := script[float64](o, element{frame: frames[0]}, "density")
	if err != nil {
		return params, nil, err
	}
	if params.Clip, err = fit(area, float64(shot.Offset), density, float64(side), result); err != nil {
		return params, nil, err
	}
	clip := params.Clip
	params.CaptureBeyondViewport = new(clip.X < viewport.X || clip.Y < viewport.Y ||
		clip.X+clip.Width > viewport.X+viewport.Width+1 || clip.Y+clip.Height > viewport.Y+viewport.Height+1)
	png, err = o.capture(params)
	return params, png, err
}

// area returns what the shot is of, and the viewport, both in the page's coordinates.
func (o *op) area(shot Shot, result *Screenshot) (area, viewport box, err error) {
	var at spot
	if shot.Target != "" {
		_, err = o.locate(Target{Query: shot.Target}, func(e element) (err error) {
			if at, err = script[spot](o, e, "box"); at.err(err) != nil {
				return at.err(err)
			}
			at, err = o.outward(e.frame, at)
			return err
		})
		if err != nil {
			return area, viewport, err
		}
	}
	metrics, err := wire.Call(o.ctx, o.tab.main.Session, page.GetLayoutMetrics, cdp.Empty{})
	if err != nil {
		return area, viewport, err
	}
	visual, layout := metrics.CSSVisualViewport, metrics.CSSLayoutViewport
	viewport = box{visual.PageX, visual.PageY, visual.ClientWidth, visual.ClientHeight}
	switch {
	case shot.Target != "":
		result.Of = text.Line(at.Label)
		return box{at.X + float64(layout.PageX), at.Y + float64(layout.PageY), at.Width, at.Height}, viewport, nil
	case shot.FullPage:
		result.Of = "the full page"
		return box{0, 0, metrics.CSSContentSize.Width, metrics.CSSContentSize.Height}, viewport, nil
	}
	return viewport, viewport, nil
}

// fit chooses the part of the area to show, and its scale. It gives up density
// first; then it cuts, since text that is scaled below its CSS size can't be read.
func fit(area box, offset, density, side float64, result *Screenshot) (*page.Viewport, error) {
	width, height := math.Ceil(area.Width), math.Ceil(area.Height)
	if offset >= height {
		return nil, fault.New(fault.InvalidRange, "%s is only %.0f CSS px tall", text.ForModel(result.Of), height).WithHint("Pass a smaller offset.")
	}
	scale := min(density, side/width, max(1, side/height))
	shown := min(height-offset, math.Floor(side/scale+1e-6))
	if scale < density {
		result.Notes = append(result.Notes, fmt.Sprintf("Scaled down to %.2g image px per CSS px; the page's density is %g.", scale, density))
	}
	if shown < height {
		note := fmt.Sprintf("Cut: this shows y=%.0f to %.0f of %.0f CSS px.", offset, offset+shown, height)
		if offset+shown < height {
			result.NextOffset = int(offset + shown)
			note += fmt.Sprintf(" Pass offset=%d for the next part.", result.NextOffset)
		}
		result.Notes = append(result.Notes, note)
	}
	return &page.Viewport{X: area.X, Y: area.Y + offset, Width: width, Height: shown, Scale: scale / density}, nil
}

func (o *op) capture(params page.CaptureScreenshotParams) ([]byte, error) {
	var mayBeHidden bool
	if o.b.locked(func() { mayBeHidden = len(o.b.tabs) > 1 || !o.b.about.Headless }); mayBeHidden {
		// A tab behind another may never deliver a frame. A screencast has it drawn, and leaves the user's tab in front.
		wire.Send(o.tab.main.Session, page.StartScreencast, page.StartScreencastParams{MaxWidth: 8, MaxHeight: 8, EveryNthFrame: 1000})
		defer wire.Send(o.tab.main.Session, page.StopScreencast, cdp.Empty{})
	}
	captured, err := wire.Call(o.ctx, o.tab.main.Session, page.CaptureScreenshot, params)
	return captured.Data, err
}

// pngSize reads the header, which saves linking a decoder into a binary that runs as a hook.
func pngSize(png []byte) (width, height int) {
	if len(png) < 24 {
		return 0, 0
	}
	return int(binary.BigEndian.Uint32(png[16:])), int(binary.BigEndian.Uint32(png[20:]))
}
