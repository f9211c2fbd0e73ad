package editor

import (
	"cmp"
	"context"
	"slices"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/gitdir"
	"session-bridge/internal/workspace"
)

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
		return []int64{first(c.holds), int64(distance), -int64(id.Priority), -id.Used}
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

// chooseWindow sets the View's window and workspace.
func chooseWindow(ctx context.Context, v *View) error {
	for _, c := range v.finder.candidates(v.windows, v.folder) {
		if pinger, ok := c.window.(backend.Pinger); ok {
			if responds, err := pinger.Responds(ctx); err != nil {
				return err
			} else if !responds {
				v.note("The window of %s on this folder has stopped answering.", c.window.Identity().Name)
				continue
			}
		}
		v.window, v.Workspace = c.window, workspace.Workspace{Root: c.root}
		for _, other := range c.window.Identity().Folders {
			if !workspace.Within(c.root, other) && sameWorktree(v.folder, other) {
				v.Workspace.Others = append(v.Workspace.Others, other)
			}
		}
		return nil
	}
	v.Workspace = workspace.Around(v.folder)
	return nil
}
