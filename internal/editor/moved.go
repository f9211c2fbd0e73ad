package editor

import (
	"os"
	"path/filepath"
	"time"

	"session-bridge/internal/editor/tree"
	"session-bridge/internal/gitdir"
	"session-bridge/internal/statedir"
	"session-bridge/internal/workspace"
)

// Claude Code keeps its MCP server in the project's folder when it, or one of
// its subagents, enters a worktree. Only hooks are told, so they leave word for the call.

// WorkingFolder is where a session of the project works while its client is in the folder current.
func WorkingFolder(project, current string) string {
	if !filepath.IsAbs(current) {
		return project
	}
	current = workspace.Real(current)
	if root := gitdir.Root(current); root != "" && root != gitdir.Root(project) && tree.LinkedWorktree(root) {
		return current
	}
	return project
}

// MoveCall has a tool call that is about to come work in the folder.
func (f *Finder) MoveCall(id, folder string) error {
	statedir.RemoveOlder(filepath.Dir(f.callMark(id)), time.Now().Add(-keepFor))
	return f.Dir.Write(f.callMark(id), []byte(folder))
}

// FolderOfCall returns, once, the folder that MoveCall gave, or "".
func (f *Finder) FolderOfCall(id string) string {
	folder, err := statedir.ReadFile(f.callMark(id), 1<<16)
	if err == nil {
		_ = os.Remove(f.callMark(id))
	}
	return string(folder)
}

func (f *Finder) callMark(id string) string {
	return f.Dir.Editors("calls", statedir.Digest(id))
}
