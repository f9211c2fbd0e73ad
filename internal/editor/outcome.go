package editor

import (
	"context"
	"fmt"
	"strings"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/document"
	"session-bridge/internal/text"
)

const maxDiff = 20_000

// Edited is the outcome of an edit.
type Edited struct {
	Files []string `json:"files"`
	Diff  string   `json:"diff"`
	// Offset is where in the whole diff this part starts, and NextOffset where it goes on if it was cut.
	Offset     int          `json:"-"`
	NextOffset int          `json:"nextOffset,omitempty"`
	Changes    []LineCounts `json:"changes"`
	// Applied is false for a preview, and if there was nothing to change.
	Applied bool `json:"applied"`
	// Unsaved are the files that the edit left unsaved.
	Unsaved []string `json:"unsaved"`
	// Versions has each file's version, for a further edit.
	Versions map[string]int `json:"versions,omitempty"`
	// ErrorsAfterEdit are the first of the NewErrors that the files, and the Dependents
	// that were checked with them, did not have before. There may be more unless Checked.
	ErrorsAfterEdit []Diagnostic `json:"errorsAfterEdit"`
	NewErrors       int          `json:"newErrors"`
	Dependents      int          `json:"dependents"`
	Checked         bool         `json:"checked"`
	// Compared says that at least the changed files were checked.
	Compared bool `json:"-"`
}

// LineCounts is the size of one file's diff.
type LineCounts struct {
	File    string `json:"file"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
}

// ChangedFiles are the files whose text has changed, which for a preview is none.
func (e Edited) ChangedFiles() []string {
	if e.Applied {
		return e.Files
	}
	return nil
}

// ForApproval is a preview as a person is shown it: the files, and the start of the diff.
func (e Edited) ForApproval() string {
	const fewFiles, diffRoom = 20, 3000
	lines := []string{"It would change " + text.Count(len(e.Changes), "file") + ":"}
	for _, c := range e.Changes[:min(len(e.Changes), fewFiles)] {
		lines = append(lines, fmt.Sprintf("  %s +%d -%d", text.Line(c.File), c.Added, c.Removed))
	}
	if len(e.Changes) > fewFiles {
		lines = append(lines, fmt.Sprintf("  and %d more", len(e.Changes)-fewFiles))
	}
	if lines = append(lines, "", text.Head(document.WithLF(e.Diff), diffRoom)); len(e.Diff) > diffRoom {
		lines = append(lines, "The rest of the diff is not shown.")
	}
	return strings.Join(lines, "\n")
}

// applyAndCheck runs change, which locks the journal and makes the drafts, and describes what came of it.
func applyAndCheck(ctx context.Context, v *View, drafts []draft, options EditOptions, change func() ([]backend.Buffer, error)) (Edited, error) {
	watch := watchErrors(ctx, v, drafts)
	buffers, err := change()
	// Other sessions' edits need not wait while a language server looks at this one.
	v.unlockJournal()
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
	edited := describeEdit(v, drafts, 0)
	edited.Applied, edited.Unsaved, edited.Versions = true, unsaved, versions
	watch.finish(ctx, options.renamed, &edited)
	return edited, nil
}

// describeEdit gives the diff from the offset on, as much of it as fits.
func describeEdit(v *View, drafts []draft, offset int) Edited {
	edited := Edited{Files: []string{}, Unsaved: []string{}, ErrorsAfterEdit: []Diagnostic{}, Changes: []LineCounts{}, Offset: offset}
	var all strings.Builder
	for _, d := range drafts {
		diff := document.Diff(v.Workspace.Rel(d.before.Path), d.before.Text, d.after)
		_, hunks, _ := strings.Cut(diff, "\n@@")
		edited.Files = append(edited.Files, d.before.Path)
		counts := LineCounts{File: d.before.Path, Added: strings.Count(hunks, "\n+"), Removed: strings.Count(hunks, "\n-")}
		edited.Changes = append(edited.Changes, counts)
		all.WriteString(diff)
	}
	rest := all.String()[min(offset, all.Len()):]
	if edited.Diff = text.Head(rest, maxDiff); len(rest) > maxDiff {
		edited.NextOffset = offset + len(edited.Diff)
	}
	return edited
}
