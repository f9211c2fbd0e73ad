// Package gitdir reads a worktree's root and branch from its files, which is
// faster than running git and runs nothing that the repository configures.
package gitdir

import (
	"path/filepath"
	"strings"

	"session-bridge/internal/statedir"
)

// Root returns the root of the git worktree that holds the absolute folder, or "".
func Root(folder string) string {
	for {
		if statedir.Exists(filepath.Join(folder, ".git")) {
			return folder
		}
		parent := filepath.Dir(folder)
		if parent == folder {
			return ""
		}
		folder = parent
	}
}

// Branch returns the branch that is checked out around folder, a short commit
// id for a detached head, or "".
func Branch(folder string) string {
	git := gitFolder(folder)
	if git == "" {
		return ""
	}
	head := firstLine(filepath.Join(git, "HEAD"))
	if branch, ok := strings.CutPrefix(head, "ref: refs/heads/"); ok {
		// A repository in the reftable format keeps this placeholder in HEAD.
		return strings.TrimSuffix(branch, ".invalid")
	}
	return head[:min(len(head), 7)]
}

// Repository returns the git folder that all worktrees of the repository around folder have in common, or "".
func Repository(folder string) string {
	git := gitFolder(folder)
	if git == "" {
		return ""
	}
	if common := firstLine(filepath.Join(git, "commondir")); common != "" {
		git = relativeTo(git, common)
	}
	real, _ := filepath.EvalSymlinks(git)
	return real
}

// gitFolder returns the git folder of the worktree around folder, or "".
func gitFolder(folder string) string {
	root := Root(folder)
	if root == "" {
		return ""
	}
	git := filepath.Join(root, ".git")
	if linked, ok := strings.CutPrefix(firstLine(git), "gitdir: "); ok {
		return relativeTo(root, linked)
	}
	return git
}

func relativeTo(base, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}

func firstLine(path string) string {
	data, _ := statedir.ReadFile(path, 4096)
	line, _, _ := strings.Cut(string(data), "\n")
	return strings.TrimSpace(line)
}
