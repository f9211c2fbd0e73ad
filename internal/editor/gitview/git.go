// Package gitview reads a repository's status and diffs. It writes nothing, not
// even the index, and runs no program that the repository configures.
package gitview

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/gitdir"
	"session-bridge/internal/text"
	"session-bridge/internal/workspace"
)

// maxOutput bounds what is read from git.
const maxOutput = 32 << 20

// Repository is the part of a git worktree that lies in a workspace.
type Repository struct {
	space workspace.Workspace
	root  string
	env   []string
}

// Open finds the worktree around a workspace.
func Open(ctx context.Context, space workspace.Workspace) (*Repository, error) {
	r := &Repository{space: space, root: gitdir.Root(space.Root)}
	if r.root == "" {
		return nil, fault.New(fault.NotFound, "%s is in no git repository", text.Line(space.Root)).WithHint("`git init` makes one.")
	}
	// A variable such as GIT_DIR, left by a git hook, would point elsewhere.
	r.env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_") && !strings.HasPrefix(entry, "GIT_CONFIG_GLOBAL=") && !strings.HasPrefix(entry, "GIT_CONFIG_NOSYSTEM=")
	})
	r.env = append(r.env, "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "GIT_TERMINAL_PROMPT=0", "GIT_WORK_TREE="+r.root, "LC_ALL=C")
	settings := [][2]string{
		{"core.fsmonitor", "false"}, {"core.hooksPath", os.DevNull}, {"core.quotePath", "false"}, {"diff.autoRefreshIndex", "false"},
	}
	// There is no switch for filters, so each one is emptied by name.
	names, err := r.git(ctx, "config", "--null", "--name-only", "--list")
	if err != nil {
		return nil, err
	}
	for name := range strings.SplitSeq(names, "\x00") {
		if strings.HasPrefix(name, "filter.") {
			settings = append(settings, [2]string{name, ""})
		}
	}
	for i, setting := range settings {
		r.env = append(r.env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting[1]))
	}
	r.env = append(r.env, fmt.Sprint("GIT_CONFIG_COUNT=", len(settings)))
	return r, nil
}

func (r *Repository) git(ctx context.Context, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = r.root, r.env, &stderr, time.Second
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if errors.Is(err, exec.ErrNotFound) {
		return "", fault.New(fault.Unsupported, "git is not on PATH").WithHint("Install git.")
	} else if err != nil {
		return "", err
	}
	output, _ := io.ReadAll(io.LimitReader(stdout, maxOutput))
	_ = stdout.Close()
	switch err := cmd.Wait(); {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case len(output) == maxOutput:
		return "", fault.New(fault.TooLarge, "git %s printed more than %d MiB", args[0], maxOutput>>20).WithHint("Ask about one file or folder.")
	case err != nil:
		return "", fault.New(fault.Failed, "git %s failed: %s", args[0], text.Excerpt(strings.TrimSpace(stderr.String()), 300)).WithHint("Run it in a terminal to see more.")
	}
	return string(output), nil
}

// pathspec names exactly an absolute path, with the further magic given.
func (r *Repository) pathspec(magic, path string) string {
	if path == r.root {
		return "."
	}
	return ":(literal" + magic + ")" + strings.TrimPrefix(path[len(r.root):], "/")
}
