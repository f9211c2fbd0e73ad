// Package gitview reads a repository's status and diffs. It writes nothing, not
// even the index, and runs no program that the repository configures.
package gitview

import (
	"context"
	"strings"

	"session-bridge/internal/fault"
	"session-bridge/internal/git"
	"session-bridge/internal/gitdir"
	"session-bridge/internal/text"
	"session-bridge/internal/workspace"
)

// Repository is the part of a git worktree that lies in a workspace.
type Repository struct {
	space workspace.Workspace
	root  string
	git   func(ctx context.Context, args ...string) (string, error)
}

// Open finds the worktree around a workspace.
func Open(ctx context.Context, space workspace.Workspace) (*Repository, error) {
	root := gitdir.Root(space.Root)
	if root == "" {
		return nil, fault.New(fault.NotFound, "%s is in no git repository", text.Line(space.Root)).WithHint("`git init` makes one.")
	}
	runner, err := git.Open(ctx, root)
	if err != nil {
		return nil, err
	}
	return &Repository{space, root, runner.Run}, nil
}

// pathspec names exactly an absolute path, with the further magic given.
func (r *Repository) pathspec(magic, path string) string {
	if path == r.root {
		return "."
	}
	return ":(literal" + magic + ")" + strings.TrimPrefix(path[len(r.root):], "/")
}
