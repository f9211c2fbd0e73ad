package editor

import (
	"context"
	"slices"
	"strings"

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
	// ErrorsAfterEdit are those that the files did not have before. There may be more unless Checked.
	ErrorsAfterEdit []Diagnostic `json:"errorsAfterEdit"`
	Checked         bool         `json:"checked"`
}

// ChangedFiles are the files whose text has changed, which for a preview is none.
func (e Edited) ChangedFiles() []string {
	if e.Applied {
		return e.Files
	}
	return nil
}

// applyAndCheck runs change, which makes the drafts, and describes what came of it.
func applyAndCheck(ctx context.Context, v *View, drafts []draft, change func() ([]backend.Buffer, error)) (Edited, error) {
	// What the editor has changed already has no errors from before to compare with.
	known, answered := errorsIn(ctx, v, slices.DeleteFunc(slices.Clone(drafts), func(d draft) bool { return d.create || d.made != nil }))
	buffers, err := change()
	if v.invalidate(); err != nil {
		return Edited{}, err
	}
	versions, unsaved := map[string]int{}, []string{}
	var users []string
	for i, buffer := range buffers {
		path := drafts[i].before.Path
		drafts[i].after, versions[path] = buffer.Text, document.Version(buffer.Text)
		if buffer.Unsaved {
			unsaved = append(unsaved, path)
		}
		if buffer.SaveError != "" {
			v.note("%s could not be saved: %s.", v.Workspace.Rel(path), buffer.SaveError)
		} else if buffer.Unsaved && drafts[i].before.Unsaved {
			users = append(users, v.Workspace.Rel(path))
		}
	}
	if len(users) > 0 {
		v.note("The disk does not have this edit in files that had unsaved changes already: %s.", strings.Join(users, ", "))
	}
	edited := describeEdit(v, drafts)
	edited.Applied, edited.Unsaved, edited.Versions = true, unsaved, versions
	if answered {
		var now []Diagnostic
		now, edited.Checked = errorsIn(ctx, v, slices.DeleteFunc(slices.Clone(drafts), func(d draft) bool { return d.remove }))
		edited.ErrorsAfterEdit = newErrors(known, now)
		if len(drafts) > maxChecked {
			edited.Checked = false
			v.note("Only the first %d files were checked for errors. diagnostics_get checks the workspace.", maxChecked)
		}
		if edited.Checked && slices.ContainsFunc(drafts, func(d draft) bool { return !d.remove && offScreen(ctx, v, d.before.Path) }) {
			edited.Checked = false
			v.note("VS Code may not check a file that is off screen. diagnostics_get with file makes sure.")
		}
	}
	return edited, nil
}

func describeEdit(v *View, drafts []draft) Edited {
	edited := Edited{Files: []string{}, Unsaved: []string{}, ErrorsAfterEdit: []Diagnostic{}}
	var diff strings.Builder
	for _, d := range drafts {
		edited.Files = append(edited.Files, d.before.Path)
		diff.WriteString(document.Diff(v.Workspace.Rel(d.before.Path), d.before.Text, d.after))
	}
	if edited.Diff = text.Head(diff.String(), maxDiff); diff.Len() > maxDiff {
		v.note("The diff is cut by %d bytes. git_diff shows saved changes, file by file.", diff.Len()-len(edited.Diff))
	}
	return edited
}

// errorsIn returns the errors of the first drafts' files, and whether every server for them answered. It never fails an edit.
func errorsIn(ctx context.Context, v *View, drafts []draft) (found []Diagnostic, answered bool) {
	bounded, cancel := context.WithTimeout(ctx, v.settings.Wait)
	defer cancel()
	var problems []backend.Problem
	for _, d := range drafts[:min(len(drafts), maxChecked)] {
		next, err := checkFile(bounded, v, d.before.Path)
		if err != nil && v.languageOf(d.before.Path) != "" {
			failure := fault.From(err)
			if bounded.Err() != nil {
				failure = fault.New(fault.Timeout, "the language server did not answer in time").WithHint("diagnostics_get tries again.")
			}
			v.note("Not checked for errors: %s. %s", failure.Message, failure.Hint)
		}
		if err != nil && (len(drafts) == 1 || v.languageOf(d.before.Path) != "") {
			return nil, false
		}
		problems = append(problems, next...)
	}
	return toDiagnostics(ctx, v, problems, lsp.SeverityError), true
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
