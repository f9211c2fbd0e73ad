package headless

import (
	"context"
	"errors"
	"os"
	"syscall"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/document"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// Apply writes the files. If one can't be written, those before it are put back.
func (b *Backend) Apply(ctx context.Context, changes []backend.Change) ([]backend.Buffer, error) {
	marks := make([]string, len(changes))
	for i, change := range changes {
		name := text.Line(change.Before.Path)
		file, err := document.ReadFile(change.Before.Path)
		switch {
		case err != nil:
			return nil, err
		case !change.Save:
			return nil, fault.New(fault.Unsupported, "no editor is open to hold unsaved changes").WithHint("Leave save at true, or use preview.")
		case !file.UTF8:
			return nil, fault.New(fault.Unsupported, "%s is not UTF-8, and writing it would change other bytes", name).
				WithHint("Open the project in an editor, or convert the file.")
		case file.Text != change.Before.Text:
			return nil, fault.New(fault.Stale, "%s changed while the edit was prepared", name).WithHint("Nothing was changed. Try again.")
		case file.HasBOM:
			marks[i] = document.BOM
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	var buffers []backend.Buffer
	for i, change := range changes {
		if err := overwrite(change.Before.Path, marks[i]+change.After); err != nil {
			for j, done := range changes[:i+1] {
				_ = overwrite(done.Before.Path, marks[j]+done.Before.Text)
			}
			return nil, fault.New(fault.Failed, "%w", err).WithHint("The edit was taken back. Check the file's modes and the free space.")
		}
		buffers = append(buffers, backend.Buffer{Path: change.Before.Path, Text: change.After})
	}
	return buffers, nil
}

// overwrite writes in place, which keeps the file's owner, modes and other
// names. It truncates last, so that a full disk still has room for the old text.
func overwrite(path, content string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	if _, err = file.WriteString(content); err == nil {
		err = file.Truncate(int64(len(content)))
	}
	return errors.Join(err, file.Close())
}
