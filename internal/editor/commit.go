package editor

import (
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// Preview says whether an edit is only shown.
type Preview int

// An edit is made, returned as a diff, or offered to the user in the editor.
const (
	NoPreview Preview = iota
	PreviewDiff
	PreviewInEditor
)

// EditOptions are common to all edits.
type EditOptions struct {
	Preview Preview
	// Save leaves out files that had unsaved changes.
	Save bool
	// Offset is where a preview's diff goes on.
	Offset int

	// renamed are the old and the new name, if the edit is a rename.
	renamed [2]string
}

// draft is one file's part in an edit that has not been made.
type draft struct {
	before backend.Buffer
	after  string
	// create says that the file is new, and remove that it goes once it is empty.
	create, remove bool
	// newFolder is the highest folder that comes and goes with such a file, if any.
	newFolder string
	// made is the buffer in which the editor has already made the change.
	made *backend.Buffer
}

// commit is the one way by which files change. The label names the edit for people.
func commit(ctx context.Context, v *View, label string, drafts []draft, options EditOptions) (Edited, error) {
	drafts = slices.DeleteFunc(drafts, func(d draft) bool { return d.before.Text == d.after && !d.create && !d.remove })
	slices.SortFunc(drafts, func(a, b draft) int { return strings.Compare(a.before.Path, b.before.Path) })
	switch {
	case len(drafts) == 0 || options.Preview == PreviewDiff:
		return describeEdit(v, drafts, options.Offset), nil
	case options.Preview == PreviewInEditor:
		return describeEdit(v, drafts, 0), offerInEditor(ctx, v, label, drafts)
	}
	if err := mayChange(ctx, v, drafts); err != nil {
		return Edited{}, err
	}
	return applyAndCheck(ctx, v, drafts, options, func() ([]backend.Buffer, error) { return applyAndRecord(ctx, v, label, drafts, options) })
}

func offerInEditor(ctx context.Context, v *View, label string, drafts []draft) error {
	window, ok := As[backend.Previewer](v)
	if !ok {
		return fault.New(fault.Unsupported, `preview: "editor" needs VS Code, and this folder is open in %s`, v.Identity().Name).
			WithHint("preview: true returns the diff on any back end.")
	}
	var changes []backend.Change
	for _, d := range drafts {
		if d.create {
			return fault.New(fault.Unsupported, "a new file can't be previewed in the editor").WithHint("preview: true returns the diff.")
		}
		changes = append(changes, backend.Change{Before: d.before, After: d.after})
	}
	v.note("The Refactor Preview is open. Nothing changes until the user applies it there, and edit_revert won't know of it.")
	return window.Preview(ctx, changes, label)
}

// mayChange refuses files that are read-only, or that have unsaved changes in an editor that the edit does not go through.
func mayChange(ctx context.Context, v *View, drafts []draft) error {
	var paths []string
	for _, d := range drafts {
		if err := unix.Access(d.before.Path, unix.W_OK); err != nil && !errors.Is(err, unix.ENOENT) {
			return fault.New(fault.Denied, "%s can't be written: %w", text.Line(d.before.Path), err).WithHint("Nothing was changed. Check the file's owner and modes.")
		}
		paths = append(paths, d.before.Path)
		// A notebook's changes lie in its cells, and not in the text that an edit goes through.
		if !d.before.Unsaved && d.made == nil && unsavedNotebook(ctx, v, d.before.Path) {
			return fault.New(fault.Denied, "the notebook %s has unsaved changes", text.Line(d.before.Path)).WithHint("Nothing was changed. Ask the user to save it.")
		}
	}
	others := holders(ctx, v.otherWindows(), paths)
	for _, why := range others.Unchecked {
		v.note("Another editor could not be checked for unsaved changes: %s.", why)
	}
	if len(others.Unsaved) > 0 {
		return heldElsewhere("a file of this edit")
	}
	return nil
}

func heldElsewhere(file string) error {
	return fault.New(fault.Denied, "%s has unsaved changes in an editor window that this session does not work through", text.Line(file)).
		WithHint("Nothing was changed. Ask the user to save or discard them.")
}

// buffer loads a text file for editing.
func (v *View) buffer(ctx context.Context, path string) (backend.Buffer, error) {
	// This gives the same errors on every back end, and keeps an editor from opening what is no text.
	if _, err := v.text(ctx, path); err != nil {
		return backend.Buffer{}, err
	}
	if _, elsewhere := v.unsavedElsewhere(ctx)[path]; elsewhere {
		return backend.Buffer{}, heldElsewhere(v.Workspace.Rel(path))
	}
	buffers, err := v.buffers().Open(ctx, []string{path})
	if err != nil {
		return backend.Buffer{}, refused(err, fault.Failed)
	}
	buffers[0].Path = path
	return buffers[0], nil
}
