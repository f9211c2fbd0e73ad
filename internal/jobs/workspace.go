package jobs

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"session-bridge/internal/claudecode"
	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
	"session-bridge/internal/workspace"
)

// realFolder resolves the links in the absolute path of an existing folder.
func realFolder(path string) (string, error) {
	refuse := func(why string) (string, error) {
		return "", fault.New(InvalidWorkspace, "the workspace %.300q %s", path, why).
			WithHint("Give the absolute path of the project's folder.")
	}
	if !filepath.IsAbs(path) {
		return refuse("is not an absolute path")
	}
	info, err := os.Stat(path)
	switch {
	case statedir.Missing(err):
		return refuse("does not exist")
	case err != nil:
		return refuse("can't be opened: " + errors.Unwrap(err).Error())
	case !info.IsDir():
		return refuse("is not a folder")
	}
	return workspace.Real(path), nil
}

// tooWide names a folder that holds far more than a project, and is "" for any other.
func tooWide(folder string, env claudecode.Environ) string {
	switch {
	case workspace.SameFile(folder, "/"):
		return "the root of the file system"
	case workspace.SameFile(folder, env.Get("HOME")):
		return "your home folder"
	}
	return ""
}

// projectFolder is realFolder for a folder that is not too wide.
func projectFolder(path string, env claudecode.Environ) (string, error) {
	folder, err := realFolder(path)
	if err != nil {
		return "", err
	}
	if what := tooWide(folder, env); what != "" {
		return "", fault.New(InvalidWorkspace, "the workspace %q is %s", path, what).WithHint("Give the project's own folder.")
	}
	return folder, nil
}

// checkWorktree asks git, since a .git entry alone does not show that edits can be reviewed and undone.
func checkWorktree(ctx context.Context, folder string, env claudecode.Environ) error {
	git := exec.CommandContext(ctx, "git", "rev-parse", "--is-inside-work-tree")
	git.Dir, git.Env = folder, env
	out, err := git.Output()
	if strings.TrimSpace(string(out)) == "true" {
		return nil
	}
	why := ""
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		why = " (" + text.Excerpt(string(exit.Stderr), 200) + ")"
	} else if err != nil {
		why = " (" + err.Error() + ")"
	}
	return fault.New(WriteRequiresGit, "%q is not in a git worktree%s", folder, why).
		WithHint("A write job needs one, so that its edits can be reviewed. Run `git init` there, or use the access inspect.")
}
