// Package gitdir reads a worktree's root and branch from its files, which is
// faster than running git and runs nothing that the repository configures.
package gitdir

import (
	"bytes"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"

	"session-bridge/internal/statedir"
)

// Root returns the root of the git worktree that holds the absolute folder, or "".
func Root(folder string) string {
	root, _ := findRoot(folder)
	return root
}

// findRoot also says whether .git is a folder there, and not a file that names one.
func findRoot(folder string) (root string, isFolder bool) {
	for {
		if git, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
			return folder, git.IsDir()
		}
		parent := filepath.Dir(folder)
		if parent == folder {
			return "", false
		}
		folder = parent
	}
}

// Branch returns the branch that is checked out around folder, a short commit
// id for a detached head, or "".
func Branch(folder string) string { return branchOf(gitFolder(folder)) }

// Locate is Branch and Repository at once.
func Locate(folder string) (branch, repository string) {
	git := gitFolder(folder)
	return branchOf(git), repositoryOf(git, folder)
}

func branchOf(git string) string {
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

// Repository returns the main checkout of the repository around folder, which all its worktrees have in common, or "".
// For a bare repository or a submodule it is the git folder.
func Repository(folder string) string { return repositoryOf(gitFolder(folder), folder) }

func repositoryOf(git, folder string) string {
	// Only a linked worktree's git folder lies elsewhere, and its path may go through links.
	if root, own := strings.CutSuffix(git, "/.git"); git == "" || (own && strings.HasPrefix(folder, root)) {
		return root
	}
	real, _ := filepath.EvalSymlinks(commonFolder(git))
	return strings.TrimSuffix(real, "/.git")
}

// Common returns the git folder that all worktrees of the repository around folder share, or "".
func Common(folder string) string { return commonFolder(gitFolder(folder)) }

func commonFolder(git string) string {
	if git == "" {
		return ""
	} else if common := firstLine(filepath.Join(git, "commondir")); common != "" {
		return relativeTo(git, common)
	}
	return git
}

// Head returns the id of the commit that is checked out around folder. It is "" before the first commit, and where
// only git can tell, as in the reftable format.
func Head(folder string) string {
	git := gitFolder(folder)
	if git == "" {
		return ""
	}
	head := firstLine(filepath.Join(git, "HEAD"))
	if ref, symbolic := strings.CutPrefix(head, "ref: "); symbolic {
		if head = firstLine(filepath.Join(commonFolder(git), ref)); head == "" {
			packed, _ := statedir.ReadFile(filepath.Join(commonFolder(git), "packed-refs"), 16<<20)
			if before, _, found := bytes.Cut(packed, []byte(" "+ref+"\n")); found {
				head = string(before[bytes.LastIndexByte(before, '\n')+1:])
			}
		}
	}
	if _, err := hex.DecodeString(head); err != nil {
		return ""
	}
	return head
}

// Index returns the path of the index of the worktree around folder.
func Index(folder string) string { return filepath.Join(gitFolder(folder), "index") }

// Unfinished returns "rebase" or "merge" while the worktree around folder is in the middle of one, and else "".
func Unfinished(folder string) string {
	switch git := gitFolder(folder); {
	case git == "":
	case statedir.Exists(filepath.Join(git, "rebase-merge")), statedir.Exists(filepath.Join(git, "rebase-apply")):
		return "rebase"
	case statedir.Exists(filepath.Join(git, "MERGE_HEAD")):
		return "merge"
	}
	return ""
}

// gitFolder returns the git folder of the worktree around folder, or "".
func gitFolder(folder string) string {
	root, isFolder := findRoot(folder)
	if root == "" {
		return ""
	}
	git := filepath.Join(root, ".git")
	if isFolder {
		return git
	}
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
