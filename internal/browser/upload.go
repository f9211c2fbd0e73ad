package browser

import (
	"context"
	"os"
	"time"

	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/page"

	"session-bridge/internal/browser/wire"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

type uploader struct {
	readiness `json:",inline"`
	// Direct is set for a file input, which needs no click.
	Direct bool `json:"direct"`
}

// Upload gives workspace files to a file input, or to the chooser that a click on the target opens.
func (b *Browser) Upload(ctx context.Context, target Target, files []string) (Outcome, error) {
	paths, err := b.uploadable(ctx, files)
	if err != nil {
		return Outcome{}, err
	}
	return b.act(ctx, target.Timeout, func(a *action) error {
		var at spot
		var input element
		var takes uploader
		e, err := a.locate(target, func(e element) (err error) {
			if input, err = a.inner(e, "forms.fileInput"); err != nil {
				return err
			}
			takes, err = script[uploader](a.op, input, "forms.takesFiles", len(paths))
			if err = takes.err(err); err == nil && !takes.Direct {
				at, err = a.approach(e)
			}
			return err
		})
		if err != nil {
			return err
		}
		a.frame = e.frame
		params := dom.SetFileInputFilesParams{Files: paths, ObjectID: input.object}
		if !takes.Direct {
			chooser, err := a.openChooser(at, len(paths))
			if err != nil {
				return err
			}
			params.ObjectID, params.BackendNodeID = "", chooser.BackendNodeID
		}
		a.begin("Gave %s to %s", text.Count(len(paths), "file"), takes.Label)
		return wire.Send(e.frame.session, dom.SetFileInputFiles, params).Wait(a.ctx, nil)
	})
}

// uploadable refuses folders too, since they may hold secrets.
func (b *Browser) uploadable(ctx context.Context, files []string) (paths []string, err error) {
	for _, file := range files {
		path, err := b.options.Workspace(ctx).Resolve(file)
		if err != nil {
			return nil, err
		}
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return nil, fault.New(fault.NotFound, "%.300q is not a file", path).WithHint("Give files by absolute path, or relative to the workspace.")
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// openChooser clicks, and catches the file chooser before it is shown.
func (a *action) openChooser(at spot, files int) (chooser *page.EventFileChooserOpened, err error) {
	intercept := func(on bool) *wire.Reply {
		return wire.Send(a.frame.session, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{Enabled: on})
	}
	defer intercept(false)
	if err := intercept(true).Wait(a.ctx, nil); err != nil {
		return nil, err
	}
	a.begin("Clicked %s", at.Label)
	if err := a.click(at, "left", 1, 0); err != nil {
		return nil, err
	}
	a.awaitUntil(time.Now().Add(2*briefTimeout), func() bool { chooser = a.tab.chooser; return chooser != nil })
	switch {
	case a.ctx.Err() != nil:
		return nil, context.Cause(a.ctx)
	case chooser == nil || chooser.BackendNodeID == 0:
		return nil, fault.New(fault.InvalidArgument, "it opened no file input").WithHint("Pass the input[type=file] as target; it may be hidden.")
	case files > 1 && chooser.Mode != "selectMultiple":
		return nil, fault.New(fault.InvalidArgument, "its chooser takes one file").WithHint("Upload them one at a time.")
	}
	return chooser, nil
}
