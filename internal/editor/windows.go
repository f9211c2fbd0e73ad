package editor

import (
	"context"
	"slices"
	"sync"
	"time"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/nvim"
	"session-bridge/internal/editor/vscode"
)

// rivalPatience is how long a window has to show that it is as alive as another on the same folder.
const rivalPatience = 500 * time.Millisecond

// windows connects to every editor that this user has running.
func (f *Finder) windows(ctx context.Context) (live []backend.Window) {
	for _, w := range withoutReplaced(ctx, vscode.Find(f.Dir)) {
		live = append(live, w)
	}
	sockets := nvim.Find(f.Getenv)
	for i, alive := range each(sockets, func(w *nvim.Window) bool { return w.Connect(ctx) }) {
		if alive {
			live = append(live, sockets[i])
		}
	}
	return live
}

// withoutReplaced deals with a crashed window once another has opened on its
// folders. It ranks last at once, but may only be slow, so it is dropped when it is stuck.
func withoutReplaced(ctx context.Context, windows []*vscode.Window) (kept []*vscode.Window) {
	rivals := func(a, b *vscode.Window) bool {
		return a != b && len(a.Identity().Folders) > 0 && slices.Equal(a.Identity().Folders, b.Identity().Folders)
	}
	silences := each(windows, func(w *vscode.Window) time.Duration {
		if !slices.ContainsFunc(windows, func(other *vscode.Window) bool { return rivals(w, other) }) {
			return 0
		}
		ctx, cancel := context.WithTimeout(ctx, rivalPatience*3/2)
		defer cancel()
		silence, err := w.Silence(ctx, rivalPatience)
		if err != nil {
			return rivalPatience
		}
		return silence
	})
	for i, w := range windows {
		replaced := false
		for j, other := range windows {
			replaced = replaced || (silences[i] >= vscode.StuckAfter && silences[j] < vscode.StuckAfter && rivals(w, other))
		}
		if replaced {
			w.Close()
			continue
		}
		if kept = append(kept, w); silences[i] > 0 {
			w.RankLast()
		}
	}
	return kept
}

// each maps items side by side, so that one hung editor costs one wait.
func each[In, Out any](items []In, do func(In) Out) []Out {
	results := make([]Out, len(items))
	var running sync.WaitGroup
	for i, item := range items {
		if i == len(items)-1 {
			results[i] = do(item)
		} else {
			running.Go(func() { results[i] = do(item) })
		}
	}
	running.Wait()
	return results
}

func closeAll(windows []backend.Window) {
	for _, w := range windows {
		w.Close()
	}
}

// Identities lists the running editors, whatever their folders.
func (f *Finder) Identities(ctx context.Context) (found []backend.Identity) {
	windows := f.windows(ctx)
	defer closeAll(windows)
	for _, w := range windows {
		found = append(found, w.Identity())
	}
	return found
}

// Kinds looks once at the running editors. The function that it returns names
// the one for a folder, or gives "", and asks no editor anything.
func (f *Finder) Kinds(ctx context.Context) func(folder string) backend.Kind {
	windows := f.windows(ctx)
	closeAll(windows)
	return func(folder string) backend.Kind {
		if found := f.candidates(windows, folder); len(found) > 0 {
			return found[0].window.Identity().Kind
		}
		return ""
	}
}
