package browser

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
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

	// undoScrolling puts an element that was scrolled for the picture back where it was.
	undoScrolling func()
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
		defer result.undoScrolling()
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
		result.Path, err = b.saveInState("screenshots", ".png", png, keptFiles)
		return result, err
	})
}

// capturePNG returns a PNG of at most side pixels each way, and how it asked for it.
func (o *op) capturePNG(
	shot Shot, side int, result *Screenshot,
) (params page.CaptureScreenshotParams, png []byte, err error) {
	params.OptimizeForSpeed = new(shot.File == "")
	result.Of, result.Notes, result.undoScrolling = "the viewport", []string{}, func() {}
	ofViewport := !shot.FullPage && shot.Target == ""
	// An element is scrolled into view, and Chrome shrinks the page to one pixel before it draws beyond the viewport.
	if !ofViewport {
		if err := o.holdLayout(); err != nil {
			return params, nil, err
		}
	}
	var early func(context.Context) ([]byte, error)
	if ofViewport && len(o.sessions()) == 1 { // A page that runs in one process is checked while the browser draws.
		early = o.startCapture(params)
	}
	frames, err := o.frames()
	var paused string
	if err == nil {
		paused, err = o.pauseNotice()
	}
	if paused != "" {
		result.Notes = append(result.Notes, paused)
	} else if err == nil && shot.Target == "" {
		result.Notes = append(result.Notes, o.overflowNotes(frames[0])...)
	}
	if ofViewport && paused == "" && err == nil && slices.ContainsFunc(frames, (*frame).isForeign) {
		if early != nil { // A frame on another port shares the page's process, and may be blank in that picture.
			_, _ = early(o.ctx)
		}
		result.Notes, early = append(result.Notes, o.awaitDrawn(frames, nil)...), nil
	}
	if ofViewport {
		if early == nil {
			early = o.startCapture(params)
		}
		var failed error
		if paused != "" {
			png, failed = o.awaitWhilePaused(early, side)
		} else {
			png, failed = early(o.ctx)
		}
		err = cmp.Or(err, failed)
	}
	if width, height := pngSize(png); err != nil || (ofViewport && max(width, height) <= side) {
		return params, png, err
	}

	if err := o.holdLayout(); err != nil { // Scaling a large viewport down moves the page too.
		return params, nil, err
	}
	part, viewport, err := o.region(shot, frames, result)
	if err != nil {
		return params, nil, err
	}
	density, err := script[float64](o, element{frame: frames[0]}, "layout.density")
	if err != nil {
		return params, nil, err
	}
	clip := part.fit(density, float64(side), result)
	if !ofViewport {
		result.Notes = append(result.Notes, o.awaitDrawn(frames, &box{clip.X, clip.Y, clip.Width, clip.Height})...)
	}
	params.Clip, params.CaptureBeyondViewport = clip, new(clip.X < viewport.X || clip.Y < viewport.Y ||
		clip.X+clip.Width > viewport.X+viewport.Width+1 || clip.Y+clip.Height > viewport.Y+viewport.Height+1)
	png, err = o.capture(params)
	return params, png, err
}

func (o *op) capture(params page.CaptureScreenshotParams) ([]byte, error) {
	return o.startCapture(params)(o.ctx)
}

// startCapture asks for a picture, and returns the function that waits for it, which must be called.
func (o *op) startCapture(params page.CaptureScreenshotParams) func(context.Context) ([]byte, error) {
	var mayBeHidden bool
	main := o.tab.main.Session
	if o.b.locked(func() { mayBeHidden = len(o.b.tabs) > 1 || !o.b.about.Headless }); mayBeHidden {
		// A tab behind another may never deliver a frame.
		// A screencast has it drawn, and leaves the user's tab in front.
		wire.Send(main, page.StartScreencast, page.StartScreencastParams{MaxWidth: 8, MaxHeight: 8, EveryNthFrame: 1000})
	}
	reply := wire.Send(main, page.CaptureScreenshot, params)
	return func(ctx context.Context) ([]byte, error) {
		if mayBeHidden {
			defer wire.Send(main, page.StopScreencast, cdp.Empty{})
		}
		var captured page.CaptureScreenshotResult
		err := reply.Wait(ctx, &captured)
		return captured.Data, err
	}
}

// awaitWhilePaused waits briefly for a picture. A page that was paused in the middle of a frame never delivers it,
// but a screencast begins with the last frame that was finished.
func (o *op) awaitWhilePaused(picture func(context.Context) ([]byte, error), side int) (png []byte, err error) {
	brief, cancel := context.WithTimeout(o.ctx, briefTimeout)
	defer cancel()
	if png, err = picture(brief); err == nil || brief.Err() == nil {
		return png, err
	}
	main := o.tab.main.Session
	o.b.locked(func() { o.tab.castFrame = nil })
	wire.Send(main, page.StartScreencast, page.StartScreencastParams{Format: "png", MaxWidth: int64(side), MaxHeight: int64(side)})
	defer wire.Send(main, page.StopScreencast, cdp.Empty{})
	err = o.b.await(o.ctx, func() bool {
		png, o.tab.castFrame = o.tab.castFrame, nil
		return bytes.HasPrefix(png, []byte("\x89PNG")) // The screencast of a hidden tab sends JPEGs.
	})
	return png, err
}

// pngSize reads the header, which saves linking a decoder into a binary that runs as a hook.
func pngSize(png []byte) (width, height int) {
	if len(png) < 24 {
		return 0, 0
	}
	return int(binary.BigEndian.Uint32(png[16:])), int(binary.BigEndian.Uint32(png[20:]))
}
