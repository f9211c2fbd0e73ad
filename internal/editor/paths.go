package editor

import (
	"crypto/sha256"
	"encoding/hex"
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
func (e *Editor) external(path string) bool {
	inside := "/" + e.Workspace.Rel(path)
	return !e.Workspace.Holds(path) || strings.Contains(inside, "/node_modules/") || strings.Contains(inside, "/site-packages/")
}

// editable resolves a file that may be changed.
func (e *Editor) editable(file string) (string, error) {
	path, err := e.Workspace.Resolve(file)
	if err == nil && e.external(path) {
		return "", fault.New(fault.Denied, "%s belongs to a dependency", text.Line(file)).
			WithHint("Dependencies are never edited, and only the local session can read them.")
	}
	return path, err
}

// readable resolves a file that may be read. For the local session that
// includes the dependencies that a language server has pointed to.
func (e *Editor) readable(file string) (string, error) {
	if e.ForPeer {
		return e.editable(file)
	}
	path, err := e.Workspace.Resolve(file)
	if fault.Is(err, fault.Denied) {
		if outside := workspace.Real(e.Workspace.Abs(file)); statedir.Exists(e.permit(outside)) {
			return outside, nil
		}
	}
	return path, err
}

// permit is the mark that lets this workspace's sessions read a file outside it, from any process.
func (e *Editor) permit(path string) string {
	return e.finder.Dir.Path("editors", "dependencies", digest(e.Workspace.Root+"\x00"+path))
}

func (e *Editor) permitReading(path string) {
	mark := e.permit(path)
	if !statedir.Exists(mark) {
		statedir.RemoveOlder(filepath.Dir(mark), time.Now().Add(-keepFor))
	}
	// In a read-only state folder the location is still worth having.
	_ = statedir.Touch(mark)
}

func digest(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:16])
}
