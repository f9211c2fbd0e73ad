package editor

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
	"session-bridge/internal/workspace"
)

// writeDrafts makes the drafts. saves says for each whether it is saved.
func writeDrafts(ctx context.Context, v *View, drafts []draft, saves func(draft) bool) (buffers []backend.Buffer, err error) {
	var created []draft
	defer func() {
		for _, d := range created {
			if err != nil {
				_ = removeNew(d)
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
			created = append(created, d)
			if change.Before, err = v.buffer(ctx, d.before.Path); err != nil {
				return nil, err
			}
		}
		changes = append(changes, change)
	}
	return v.buffers().Apply(ctx, changes)
}

func createEmpty(path string) error {
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	if err == nil {
		var file *os.File
		if file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err == nil {
			return file.Close()
		} else if errors.Is(err, fs.ErrExist) {
			return fault.New(fault.Stale, "%s was created while the edit was prepared", text.Line(path)).
				WithHint("Nothing was changed. Read it with editor_read.")
		}
	}
	return fault.New(fault.Failed, "%w", err).WithHint("Nothing was changed. Check the folder's owner and modes.")
}

// newFolder is the highest folder that has to be made for a file, or "".
func newFolder(path string) (highest string) {
	for folder := filepath.Dir(path); !statedir.Exists(folder) && folder != highest; folder = filepath.Dir(folder) {
		highest = folder
	}
	return highest
}

// removeNew removes a file that an edit made, and the folders made for it that are then empty.
func removeNew(d draft) error {
	err := os.Remove(d.before.Path)
	for folder := filepath.Dir(d.before.Path); workspace.Within(d.newFolder, folder); folder = filepath.Dir(folder) {
		if os.Remove(folder) != nil {
			break
		}
	}
	return err
}
