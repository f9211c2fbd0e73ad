package editor

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/nvim"
	"session-bridge/internal/editor/vscode"
	"session-bridge/internal/gitdir"
	"session-bridge/internal/workspace"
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

// candidate is a window that could serve a session, by one of its folders.
type candidate struct {
	window backend.Window
	root   string
	// holds says that root holds the session's folder. Otherwise it lies inside it.
	holds bool
}

// candidates returns the windows for a session's folder, best first: within its
// own git worktree, the nearest that holds the folder, else the nearest inside it.
func (f *Finder) candidates(windows []backend.Window, folder string) (found []candidate) {
	for _, w := range windows {
		for _, root := range w.Identity().Folders {
			holds := workspace.Within(root, folder)
			// An editor that was started from a menu sits in one of these, and is about no project.
			everything := root != folder && (root == "/" || root == workspace.Real(f.Getenv("HOME")))
			if (holds || workspace.Within(folder, root)) && !everything && sameWorktree(folder, root) {
				found = append(found, candidate{window: w, root: root, holds: holds})
			}
		}
	}
	rank := func(c candidate) []int64 {
		id := c.window.Identity()
		distance := max(len(c.root)-len(folder), len(folder)-len(c.root))
		return []int64{first(c.holds), int64(distance), first(id.Socket == f.Getenv("NVIM")), first(id.Kind == backend.VSCode), -id.Used}
	}
	slices.SortFunc(found, func(a, b candidate) int { return cmp.Or(slices.Compare(rank(a), rank(b)), cmp.Compare(a.root, b.root)) })
	return found
}

// first sorts true before false.
func first(yes bool) int64 {
	if yes {
		return 0
	}
	return 1
}

// sameWorktree reports whether an editor's folder belongs to the worktree of the session's, if that has one.
func sameWorktree(session, editor string) bool {
	root := gitdir.Root(session)
	return root == "" || root == gitdir.Root(editor)
}

// choose settles the Editor's window and workspace.
func (e *Editor) choose(ctx context.Context) error {
	for _, c := range e.finder.candidates(e.windows, e.folder) {
		if code, ok := c.window.(*vscode.Window); ok {
			if silence, err := code.Silence(ctx, 0); err != nil {
				return err
			} else if silence >= vscode.StuckAfter {
				e.note("The window of %s on this folder has stopped answering.", code.Identity().Name)
				continue
			}
		}
		e.window, e.Workspace = c.window, workspace.Workspace{Root: c.root}
		for _, other := range c.window.Identity().Folders {
			if !workspace.Within(c.root, other) && sameWorktree(e.folder, other) {
				e.Workspace.Others = append(e.Workspace.Others, other)
			}
		}
		return nil
	}
	e.Workspace = workspace.Around(e.folder)
	return nil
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
