package editor

import (
	"cmp"
	"context"
	"slices"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/fault"
	"session-bridge/internal/gitdir"
	"session-bridge/internal/workspace"
)

// candidate is a window that could serve a session, by one of its folders.
type candidate struct {
	window backend.Window
	root   string
	// holds says that root holds the session's folder. Otherwise it lies elsewhere in the workspace.
	holds bool
}

// candidates returns the windows for a session's folder, best first: within its
// own git worktree, the nearest that holds the folder, else the nearest other.
func (f *Finder) candidates(windows []backend.Window, folder string) (found []candidate) {
	if len(windows) == 0 {
		return nil
	}
	space := workspace.Around(folder)
	for _, w := range windows {
		for _, root := range w.Identity().Folders {
			holds := workspace.Within(root, folder)
			// An editor that was started from a menu sits in one of these, and is about no project.
			everything := root != folder && (root == "/" || root == workspace.Real(f.Getenv("HOME")))
			if (holds || space.Holds(root)) && !everything && sameWorktree(folder, root) {
				found = append(found, candidate{window: w, root: root, holds: holds})
			}
		}
	}
	rank := func(c candidate) []int64 {
		id := c.window.Identity()
		distance := max(len(c.root)-len(folder), len(folder)-len(c.root))
		return []int64{first(c.holds), first(workspace.Within(folder, c.root)), int64(distance), -int64(id.Priority), -id.Used}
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

// chooseWindow sets the View's window and workspace. The workspace is the session's,
// whichever folder the window has open. One with several folders adds those that lie beside it.
func chooseWindow(ctx context.Context, v *View) error {
	v.Workspace = workspace.Around(v.folder)
	for _, c := range v.finder.candidates(v.windows, v.folder) {
		if responds, err := v.finder.responds(ctx, c.window); err != nil {
			return err
		} else if !responds {
			v.note("The window of %s on this folder has stopped answering.", c.window.Identity().Name)
			continue
		}
		v.window, v.WindowFolder = c.window, c.root
		for _, other := range c.window.Identity().Folders {
			if !v.Workspace.Holds(other) && !workspace.Within(other, v.folder) && sameWorktree(v.folder, other) {
				v.Workspace.Others = append(v.Workspace.Others, other)
			}
		}
		break
	}
	return nil
}

// responds reports whether a window is worth asking. One that hung the last time is given only a moment.
func (f *Finder) responds(ctx context.Context, window backend.Window) (bool, error) {
	pinger, ok := window.(backend.Pinger)
	if !ok {
		return true, nil
	}
	bounded, socket := ctx, window.Identity().Socket
	if _, hung := f.hung.Load(socket); hung {
		var cancel context.CancelFunc
		bounded, cancel = context.WithTimeout(ctx, otherEditorTimeout)
		defer cancel()
	}
	responds, err := pinger.Responds(bounded)
	if err != nil && ctx.Err() == nil && (bounded.Err() != nil || fault.Is(err, fault.EditorBusy)) {
		f.hung.Store(socket, true)
		return false, nil
	} else if err == nil {
		f.hung.Delete(socket)
	}
	return responds, err
}
