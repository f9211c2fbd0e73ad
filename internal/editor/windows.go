package editor

import (
	"context"

	"session-bridge/internal/editor/backend"
)

func closeAll(windows []backend.Window) {
	for _, w := range windows {
		w.Close()
	}
}

// Identities lists the running editors, whatever their folders.
func (f *Finder) Identities(ctx context.Context) (found []backend.Identity) {
	windows := f.Windows(ctx)
	defer closeAll(windows)
	for _, w := range windows {
		found = append(found, w.Identity())
	}
	return found
}

// Kinds looks once at the running editors. The function that it returns names
// the one for a folder, or gives "", and asks no editor anything.
func (f *Finder) Kinds(ctx context.Context) func(folder string) backend.Kind {
	windows := f.Windows(ctx)
	closeAll(windows)
	return func(folder string) backend.Kind {
		if found := f.candidates(windows, folder); len(found) > 0 {
			return found[0].window.Identity().Kind
		}
		return ""
	}
}
