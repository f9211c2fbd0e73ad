package editor

import (
	"context"
	"os"
	"path/filepath"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/fault"
)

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
