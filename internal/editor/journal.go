package editor

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/document"
	"session-bridge/internal/fault"
	"session-bridge/internal/filelock"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
	"session-bridge/internal/workspace"
)

const maxJournal = 1 << 30

// journal is a worktree's last edit. It lies in the state folder, so that any process can revert it.
type journal struct {
	Label string         `json:"label"`
	Files []journalEntry `json:"files"`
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

// lockJournal keeps other edits of the worktree out until Close, and returns the journal's path.
func lockJournal(ctx context.Context, v *View) (path string, err error) {
	dir, name := v.finder.Dir, statedir.Digest(workspace.Around(v.Workspace.Root).Root)
	path = dir.Editors("edits", name+".json")
	if err = os.MkdirAll(filepath.Dir(path), statedir.DirMode); err == nil && v.lock == nil {
		v.lock, err = filelock.Wait(ctx, dir.Editors("edits.lock"), name)
	}
	return path, dir.Explain(err)
}

// applyAndRecord makes an edit, with its journal written first: after a crash midway, what was done can be reverted.
func applyAndRecord(ctx context.Context, v *View, label string, drafts []draft, save bool) ([]backend.Buffer, error) {
	path, err := lockJournal(ctx, v)
	if err != nil {
		return nil, err
	}
	dir := v.finder.Dir
	statedir.RemoveOlder(filepath.Dir(path), time.Now().Add(-keepFor))
	previous, _ := statedir.ReadFile(path, maxJournal)
	entry := journal{Label: label}
	for i, d := range drafts {
		drafts[i].newFolder = newFolder(d.before.Path)
		entry.Files = append(entry.Files, journalEntry{Path: d.before.Path, Before: d.before.Text, After: document.Version(d.after), Created: d.create, NewFolder: drafts[i].newFolder})
	}
	if err := dir.WriteJSON(path, entry); err != nil {
		return nil, err
	}
	buffers, err := writeDrafts(ctx, v, drafts, func(d draft) bool { return save && !d.before.Unsaved })
	if err != nil {
		// After these two the edit may have been made all the same.
		if !fault.Is(err, fault.Timeout) && !fault.Is(err, fault.NoEditor) {
			_ = dir.Write(path, previous)
		}
		return nil, refused(err, fault.Failed)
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
func Revert(ctx context.Context, v *View) (Edited, error) {
	path, err := lockJournal(ctx, v)
	if err != nil {
		return Edited{}, err
	}
	var entry journal
	if data, err := statedir.ReadFile(path, maxJournal); err != nil || json.Unmarshal(data, &entry) != nil {
		return Edited{}, fault.New(fault.NotFound, "there is no edit to revert").WithHint("Only the last edit of the edit tools can be reverted, and only once.")
	}
	drafts, err := draftUndo(ctx, v, entry)
	if err == nil {
		err = mayChange(ctx, v, drafts)
	}
	if err != nil {
		return Edited{}, err
	}
	v.note("Reverted: %s.", entry.Label)
	return applyAndCheck(ctx, v, drafts, func() ([]backend.Buffer, error) {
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
			err = os.Remove(path)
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
	if len(drafts) == 0 {
		err = fault.New(fault.Stale, "the last edit (%s) has been undone already", entry.Label).WithHint("Nothing was changed.")
	}
	return drafts, err
}
