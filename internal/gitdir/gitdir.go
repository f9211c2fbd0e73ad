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
	root := Root(folder)
	if root == "" {
		return ""
	}
	git := filepath.Join(root, ".git")
	if linked, ok := strings.CutPrefix(firstLine(git), "gitdir: "); ok {
		if !filepath.IsAbs(linked) {
			linked = filepath.Join(root, linked)
		}
		git = linked
	}
	head := firstLine(filepath.Join(git, "HEAD"))
	if branch, ok := strings.CutPrefix(head, "ref: refs/heads/"); ok {
		// A repository in the reftable format keeps this placeholder in HEAD.
		return strings.TrimSuffix(branch, ".invalid")
	}
	return head[:min(len(head), 7)]
}

func firstLine(path string) string {
	data, _ := statedir.ReadFile(path, 4096)
	line, _, _ := strings.Cut(string(data), "\n")
	return strings.TrimSpace(line)
}
