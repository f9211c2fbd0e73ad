package editor

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

const (
	maxDiff = 20_000
	// maxChecked bounds the files of one edit that are checked for new errors.
	maxChecked = 30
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
}

// Edited is the outcome of an edit.
type Edited struct {
	Files []string `json:"files"`
	Diff  string   `json:"diff"`
	// Applied is false for a preview, and if there was nothing to change.
	Applied bool `json:"applied"`
	// Unsaved are the files that the edit left unsaved.
	Unsaved []string `json:"unsaved"`
	// Versions has each file's version, for a further edit.
	Versions map[string]int `json:"versions,omitempty"`
	// ErrorsAfterEdit are those that the files did not have before. They are known only if Checked.
	ErrorsAfterEdit []Diagnostic `json:"errorsAfterEdit"`
	Checked         bool         `json:"checked"`
}

// draft is one file's part in an edit that has not been made.
type draft struct {
	before backend.Buffer
	after  string
	// create says that the file is new, and remove that it goes once it is empty.
	create, remove bool
	// made is the buffer in which the editor has already made the change.
	made *backend.Buffer
}

// commit is the one way by which files change. The label names the edit for people.
func (e *Editor) commit(ctx context.Context, label string, drafts []draft, options EditOptions) (Edited, error) {
	drafts = slices.DeleteFunc(drafts, func(d draft) bool { return d.before.Text == d.after && !d.create && !d.remove })
	slices.SortFunc(drafts, func(a, b draft) int { return strings.Compare(a.before.Path, b.before.Path) })
	switch {
	case len(drafts) == 0 || options.Preview == PreviewDiff:
		return e.describe(drafts), nil
	case options.Preview == PreviewInEditor:
		return e.describe(drafts), e.offer(ctx, label, drafts)
	}
	if err := e.mayChange(ctx, drafts); err != nil {
		return Edited{}, err
	}
	return e.reportingErrors(ctx, drafts, func() ([]backend.Buffer, error) { return e.record(ctx, label, drafts, options.Save) })
}

// reportingErrors runs change, which makes the drafts, and describes what came of it.
func (e *Editor) reportingErrors(ctx context.Context, drafts []draft, change func() ([]backend.Buffer, error)) (Edited, error) {
	// What the editor has changed already has no errors from before to compare with.
	known, answered := e.errorsIn(ctx, slices.DeleteFunc(slices.Clone(drafts), func(d draft) bool { return d.create || d.made != nil }))
	buffers, err := change()
	if e.forget(); err != nil {
		return Edited{}, err
	}
	versions, unsaved := map[string]int{}, []string{}
	for i, buffer := range buffers {
		path := drafts[i].before.Path
		drafts[i].after, versions[path] = buffer.Text, document.Version(buffer.Text)
		if buffer.Unsaved {
			unsaved = append(unsaved, path)
		}
		if buffer.SaveError != "" {
			e.note("%s could not be saved: %s.", e.Workspace.Rel(path), buffer.SaveError)
		} else if buffer.Unsaved && drafts[i].before.Unsaved {
			e.note("%s had unsaved changes already, so it stays unsaved: the disk does not have this edit.", e.Workspace.Rel(path))
		}
	}
	edited := e.describe(drafts)
	edited.Applied, edited.Unsaved, edited.Versions = true, unsaved, versions
	if answered {
		var now []Diagnostic
		now, edited.Checked = e.errorsIn(ctx, slices.DeleteFunc(slices.Clone(drafts), func(d draft) bool { return d.remove }))
		edited.ErrorsAfterEdit = newErrors(known, now)
		if edited.Checked && slices.ContainsFunc(drafts, func(d draft) bool { return !d.remove && e.offScreen(ctx, d.before.Path) }) {
			edited.Checked = false
			e.note("VS Code may not check a file that is off screen. diagnostics_get with file makes sure.")
		}
	}
	return edited, nil
}

func (e *Editor) describe(drafts []draft) Edited {
	edited := Edited{Files: []string{}, Unsaved: []string{}, ErrorsAfterEdit: []Diagnostic{}}
	var diff strings.Builder
	for _, d := range drafts {
		edited.Files = append(edited.Files, d.before.Path)
		diff.WriteString(document.Diff(e.Workspace.Rel(d.before.Path), d.before.Text, d.after))
	}
	if edited.Diff = text.Head(diff.String(), maxDiff); diff.Len() > maxDiff {
		e.note("The diff is cut by %d bytes. git_diff shows saved changes, file by file.", diff.Len()-len(edited.Diff))
	}
	return edited
}

func (e *Editor) offer(ctx context.Context, label string, drafts []draft) error {
	window, err := e.VSCode(`preview: "editor"`)
	if err != nil {
		return fault.From(err).WithHint("preview: true returns the diff on any back end.")
	}
	var changes []backend.Change
	for _, d := range drafts {
		if d.create {
			return fault.New(fault.Unsupported, "a new file can't be previewed in the editor").WithHint("preview: true returns the diff.")
		}
		changes = append(changes, backend.Change{Before: d.before, After: d.after})
	}
	e.note("The Refactor Preview is open. Nothing changes until the user applies it there, and edit_revert won't know of it.")
	return window.Offer(ctx, changes, label)
}

// mayChange refuses files that are read-only, or that have unsaved changes in an editor that the edit does not go through.
func (e *Editor) mayChange(ctx context.Context, drafts []draft) error {
	var paths []string
	for _, d := range drafts {
		if err := unix.Access(d.before.Path, unix.W_OK); err != nil && !errors.Is(err, unix.ENOENT) {
			return fault.New(fault.Denied, "%s can't be written: %w", text.Line(d.before.Path), err).WithHint("Nothing was changed. Check the file's owner and modes.")
		}
		paths = append(paths, d.before.Path)
		// A notebook's changes lie in its cells, and not in the text that an edit goes through.
		if !d.before.Unsaved && d.made == nil && e.unsavedNotebook(ctx, d.before.Path) {
			return fault.New(fault.Denied, "the notebook %s has unsaved changes", text.Line(d.before.Path)).WithHint("Nothing was changed. Ask the user to save it.")
		}
	}
	others := holders(ctx, e.otherWindows(), paths)
	for _, why := range others.Unchecked {
		e.note("Another editor could not be checked for unsaved changes: %s.", why)
	}
	if len(others.Unsaved) > 0 {
		return fault.New(fault.Denied, "another window (%s) has unsaved changes in a file of this edit", others.Unsaved[0]).
			WithHint("Nothing was changed. Ask the user to save or discard them; editor_context lists the files.")
	}
	return nil
}

// write makes the drafts. saves says for each whether it is saved.
func (e *Editor) write(ctx context.Context, drafts []draft, saves func(draft) bool) (buffers []backend.Buffer, err error) {
	var created []string
	defer func() {
		for _, path := range created {
			if err != nil {
				_ = os.Remove(path)
			}
		}
	}()
	var changes []backend.Change
	for _, d := range drafts {
		change := backend.Change{Before: d.before, After: d.after, Save: saves(d)}
		if d.made != nil {
			change.Before = *d.made
		} else if d.create {
			if err := createEmpty(d.before.Path); err != nil {
				return nil, err
			}
			created = append(created, d.before.Path)
			if change.Before, err = e.buffer(ctx, d.before.Path); err != nil {
				return nil, err
			}
		}
		changes = append(changes, change)
	}
	return e.holder().Apply(ctx, changes)
}

func createEmpty(path string) error {
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	if err == nil {
		var file *os.File
		if file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err == nil {
			return file.Close()
		}
	}
	return fault.New(fault.Failed, "%w", err).WithHint("Nothing was changed. Check the folder's owner and modes.")
}

// buffer loads a text file for editing.
func (e *Editor) buffer(ctx context.Context, path string) (backend.Buffer, error) {
	// This gives the same errors on every back end, and keeps an editor from opening what is no text.
	if _, err := e.text(ctx, path); err != nil {
		return backend.Buffer{}, err
	}
	buffers, err := e.holder().Open(ctx, []string{path})
	if err != nil {
		return backend.Buffer{}, refused(err, fault.Failed)
	}
	buffers[0].Path = path
	return buffers[0], nil
}

// errorsIn returns the errors of the drafts' files, and whether every server for them answered. It never fails an edit.
func (e *Editor) errorsIn(ctx context.Context, drafts []draft) (found []Diagnostic, answered bool) {
	bounded, cancel := context.WithTimeout(ctx, e.settings.Patience)
	defer cancel()
	if len(drafts) > maxChecked {
		e.note("Only the first %d files were checked for errors. diagnostics_get checks the workspace.", maxChecked)
	}
	var problems []backend.Problem
	for _, d := range drafts[:min(len(drafts), maxChecked)] {
		next, err := e.check(bounded, d.before.Path)
		if err != nil && e.languageOf(d.before.Path) != "" {
			failure := fault.From(err)
			if bounded.Err() != nil {
				failure = fault.New(fault.Timeout, "the language server did not answer in time").WithHint("diagnostics_get tries again.")
			}
			e.note("Not checked for errors: %s. %s", failure.Message, failure.Hint)
		}
		if err != nil && (len(drafts) == 1 || e.languageOf(d.before.Path) != "") {
			return nil, false
		}
		problems = append(problems, next...)
	}
	return e.diagnostics(ctx, problems, lsp.SeverityError), true
}

// newErrors compares by file and message, since an edit moves the lines.
func newErrors(before, after []Diagnostic) []Diagnostic {
	known := map[[2]string]int{}
	for _, d := range before {
		known[[2]string{d.File, d.Message}]++
	}
	added := []Diagnostic{}
	for _, d := range after {
		if known[[2]string{d.File, d.Message}]--; known[[2]string{d.File, d.Message}] < 0 && len(added) < maxAside {
			added = append(added, d)
		}
	}
	return added
}
