package editor

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/document"
	"session-bridge/internal/fault"
	"session-bridge/internal/filelock"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
	"session-bridge/internal/workspace"
)

const (
	maxJournal = 1 << 30
	// maxSteps is how many edits can be reverted, one after the other.
	maxSteps = 20
)

// journal is one edit of a worktree. It lies in the state folder, so that any process can revert it.
// The last edit's has the worktree's name, and an earlier one's adds the time at which it was followed.
type journal struct {
	Label string         `json:"label"`
	Files []journalEntry `json:"files"`
	// Renamed are the old and the new name of a rename.
	Renamed [2]string `json:"renamed,omitzero"`
}

type journalEntry struct {
	Path   string `json:"path"`
	Before string `json:"before"`
	// After is the version that the edit left.
	After   int  `json:"after"`
	Created bool `json:"created,omitempty"`
	// NewFolder is the highest folder that was made for a created file.
	NewFolder string `json:"newFolder,omitempty"`
}

// lockJournal keeps other edits of the worktree out until unlockJournal or Close, and returns the journal's path.
// It is held while files are read or written, and never while a language server is waited for.
func lockJournal(ctx context.Context, v *View) (path string, err error) {
	dir, name := v.finder.Dir, statedir.Digest(workspace.Around(v.Workspace.Root).Root)
	path = dir.Editors("edits", name+".json")
	if err = os.MkdirAll(filepath.Dir(path), statedir.DirMode); err == nil && v.lock == nil {
		v.lock, err = filelock.Wait(ctx, dir.Editors("edits.lock"), name)
	}
	return path, dir.Explain(err)
}

func (v *View) unlockJournal() {
	v.lock.Release()
	v.lock = nil
}

// newestJournal returns the journal of the last edit that has not been reverted. Its data is nil if there is none.
func newestJournal(path string) (newest string, data []byte) {
	newest = append(journals(path), path)[0]
	data, _ = statedir.ReadFile(newest, maxJournal)
	return newest, data
}

// journals lists the journal at path and the earlier ones, newest first.
func journals(path string) (found []string) {
	for _, name := range statedir.Names(filepath.Dir(path)) {
		if strings.HasPrefix(name, filepath.Base(path)+".0") {
			found = append(found, filepath.Join(filepath.Dir(path), name))
		}
	}
	if slices.Sort(found); statedir.Exists(path) {
		found = append(found, path)
	}
	slices.Reverse(found)
	return found
}

// applyAndRecord makes an edit, with its journal written first: after a crash midway, what was done can be reverted.
func applyAndRecord(ctx context.Context, v *View, label string, drafts []draft, options EditOptions) ([]backend.Buffer, error) {
	path, err := lockJournal(ctx, v)
	if err != nil {
		return nil, err
	}
	dir := v.finder.Dir
	statedir.RemoveOlder(filepath.Dir(path), time.Now().Add(-keepFor))
	entry := journal{Label: label, Renamed: options.renamed}
	for i, d := range drafts {
		drafts[i].newFolder = newFolder(d.before.Path)
		entry.Files = append(entry.Files, journalEntry{Path: d.before.Path, Before: d.before.Text, After: document.Version(d.after), Created: d.create, NewFolder: drafts[i].newFolder})
	}
	if err := os.Rename(path, fmt.Sprintf("%s.%020d", path, time.Now().UnixNano())); err != nil && !statedir.Missing(err) {
		return nil, dir.Explain(err)
	}
	if err := dir.WriteJSON(path, entry); err != nil {
		return nil, err
	}
	buffers, err := writeDrafts(ctx, v, drafts, func(d draft) bool { return options.Save && !d.before.Unsaved })
	if err != nil {
		// After these two the edit may have been made all the same.
		if !fault.Is(err, fault.Timeout) && !fault.Is(err, fault.NoEditor) {
			_ = os.Remove(path)
		}
		return nil, refused(err, fault.Failed)
	}
	for _, old := range journals(path)[min(maxSteps, len(journals(path))):] {
		_ = os.Remove(old)
	}
	// Saving may have formatted the text.
	for i, buffer := range buffers {
		entry.Files[i].After = document.Version(buffer.Text)
	}
	if err := dir.WriteJSON(path, entry); err != nil {
		v.note("edit_revert may refuse this edit: %v.", err)
	}
	return buffers, nil
}

// Revert takes back the last edit in every file, or in none if one has changed since.
// The edit before it is then the last.
func Revert(ctx context.Context, v *View, options EditOptions) (Edited, error) {
	path, err := lockJournal(ctx, v)
	if err != nil {
		return Edited{}, err
	}
	var entry journal
	earlier := len(journals(path)) - 1
	newest, recorded := newestJournal(path)
	if json.Unmarshal(recorded, &entry) != nil {
		return Edited{}, fault.New(fault.NotFound, "there is no edit to revert").WithHint("Only the last %d edits of the edit tools can be reverted.", maxSteps)
	}
	drafts, err := draftUndo(ctx, v, entry)
	switch {
	case err != nil:
		return Edited{}, err
	case options.Preview != NoPreview:
		v.note("This would revert: %s.", entry.Label)
		return describeEdit(v, drafts, options.Offset), nil
	case len(drafts) == 0:
		_ = os.Remove(newest)
		return Edited{}, fault.New(fault.Stale, "the last edit (%s) has been undone already", entry.Label).
			WithHint("Nothing was changed. Another edit_revert would take back the edit before it.")
	}
	v.unlockJournal()
	if err := mayChange(ctx, v, drafts); err != nil {
		return Edited{}, err
	}
	if v.note("Reverted: %s.", entry.Label); earlier > 0 {
		v.note("%s can be reverted too.", text.Count(earlier, "earlier edit"))
	}
	return applyAndCheck(ctx, v, drafts, EditOptions{renamed: entry.Renamed}, func() ([]backend.Buffer, error) {
		if _, err := lockJournal(ctx, v); err != nil {
			return nil, err
		}
		newest, current := newestJournal(path)
		if !bytes.Equal(current, recorded) {
			return nil, fault.New(fault.Stale, "another edit or revert was made while this revert (%s) was prepared", entry.Label).
				WithHint("Nothing was reverted. With preview, edit_revert shows what it would take back now.")
		}
		buffers, err := writeDrafts(ctx, v, drafts, func(d draft) bool {
			// Saving what the disk has already only clears the editor's mark.
			onDisk, _ := document.ReadFile(d.before.Path)
			return !d.before.Unsaved || onDisk.Text == d.after
		})
		for _, d := range drafts {
			if err == nil && d.remove {
				err = removeNew(d)
			}
		}
		if err == nil {
			err = os.Remove(newest)
		}
		return buffers, refused(err, fault.Failed)
	})
}

// draftUndo drafts the way back. A file that is already as it was, perhaps by the user's undo, is left alone.
func draftUndo(ctx context.Context, v *View, entry journal) (drafts []draft, err error) {
	movedOn := func(path string) error {
		return fault.New(fault.Stale, "%s has changed since the last edit (%s)", text.Line(v.Workspace.Rel(path)), entry.Label).
			WithHint("Nothing was reverted. Use edit_apply, or undo in the editor.")
	}
	for _, file := range entry.Files {
		path, err := v.editable(file.Path)
		if err != nil {
			return nil, err
		}
		buffer, err := v.buffer(ctx, path)
		switch gone := fault.Is(err, fault.NotFound); {
		case gone && file.Created:
		case gone:
			return nil, movedOn(path)
		case err != nil:
			return nil, err
		case document.Version(buffer.Text) == file.After && (file.Created || buffer.Text != file.Before):
			drafts = append(drafts, draft{before: buffer, after: file.Before, remove: file.Created, newFolder: file.NewFolder})
		case buffer.Text != file.Before:
			return nil, movedOn(path)
		}
	}
	return drafts, nil
}
