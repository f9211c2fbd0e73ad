package vscode

import (
	"context"
	"net"

	"session-bridge/internal/editor/backend"
)

// stalledWindow stands for a window that takes no connections. It fails every call as busy, so that callers can say so.
func stalledWindow(found record) *Window {
	ours, theirs := net.Pipe()
	_ = theirs.Close()
	w := newWindow(found, ours)
	w.stalled = true
	return w
}

// replacedWindow is stuck, and another has opened on its folders. It has most likely crashed,
// so it serves no folder and its text does not count. But it may come back with its unsaved files.
type replacedWindow struct{ backend.Window }

func (w replacedWindow) Identity() backend.Identity {
	id := w.Window.Identity()
	id.Folders = nil
	return id
}

func (replacedWindow) UnsavedText(context.Context) ([]backend.Buffer, error) { return nil, nil }

func (w replacedWindow) Unsaved(ctx context.Context) ([]string, error) {
	paths, err := w.Window.Unsaved(ctx)
	if err != nil {
		return nil, err
	}
	return paths, backend.ErrStuck
}
