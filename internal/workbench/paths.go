package workbench

import (
	"os"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// existing resolves a caller's path to something in the workspace that is there.
func (w *Window) existing(name string, mustBeFolder bool) (string, error) {
	path, err := w.space.Resolve(name)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(path); err != nil {
		return "", fault.New(fault.NotFound, "there is no %s", text.Excerpt(name, 200)).WithHint("Give a path that is absolute, or relative to %s.", text.Line(w.space.Root))
	} else if mustBeFolder && !info.IsDir() {
		return "", fault.New(fault.InvalidArgument, "%s is not a folder", text.Excerpt(name, 200)).WithHint("Give the folder that holds it.")
	}
	return path, nil
}

// sharedFolder is the highest folder that both the window and the workspace hold.
func (w *Window) sharedFolder() string {
	if w.space.Holds(w.editor.WindowFolder) {
		return w.editor.WindowFolder
	}
	return w.space.Root
}
