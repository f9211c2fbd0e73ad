package editor

import (
	"path/filepath"
	"strings"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
	"session-bridge/internal/workspace"
)

// keepFor is how long the state folder remembers an edit, or that a dependency may be read.
const keepFor = 7 * 24 * time.Hour

// external reports whether a real path lies in a dependency.
func (v *View) external(path string) bool {
	return !v.Workspace.Holds(path) || inPackages(v.Workspace.Rel(path))
}

func inPackages(rel string) bool {
	return strings.Contains("/"+rel, "/node_modules/") || strings.Contains("/"+rel, "/site-packages/")
}

// offLimits names the kind of file that a language server has pointed to, if
// that must not be shown. A server follows any link, so one that leaves the
// workspace counts as a dependency only where a package manager would put it.
func (v *View) offLimits(named, path string) string {
	if v.Workspace.Secret(named) || v.Workspace.Secret(path) {
		return "secret files"
	} else if v.Workspace.Holds(path) || named == path {
		return ""
	}
	for folder := filepath.Dir(named); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if inside := workspace.Real(folder); v.Workspace.Holds(inside) && !inPackages(v.Workspace.Rel(inside)+named[len(folder):]) {
			return "files that link out of the workspace"
		}
	}
	return ""
}

// editable resolves a file that may be changed.
func (v *View) editable(file string) (string, error) {
	path, err := v.Workspace.Resolve(file)
	if err == nil && v.external(path) {
		return "", fault.New(fault.Denied, "%s belongs to a dependency", text.Line(file)).
			WithHint("Dependencies are never edited, and only the local session can read them.")
	}
	return path, err
}

// readable resolves a file that may be read. For the local session that
// includes the dependencies that a language server has pointed to.
func (v *View) readable(file string) (string, error) {
	if v.ForPeer {
		return v.editable(file)
	}
	path, err := v.Workspace.Resolve(file)
	if fault.Is(err, fault.Denied) {
		if outside := workspace.Real(v.Workspace.Abs(file)); statedir.Exists(v.permit(outside)) {
			return outside, nil
		}
	}
	return path, err
}

// permit is the mark that lets this workspace's sessions read a file outside it, from any process.
func (v *View) permit(path string) string {
	return v.finder.Dir.Editors("dependencies", statedir.Digest(v.Workspace.Root+"\x00"+path))
}

func (v *View) permitReading(path string) {
	mark := v.permit(path)
	if !statedir.Exists(mark) {
		statedir.RemoveOlder(filepath.Dir(mark), time.Now().Add(-keepFor))
	}
	// In a read-only state folder the location is still worth having.
	_ = statedir.Touch(mark)
}
