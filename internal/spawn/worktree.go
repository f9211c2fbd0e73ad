package spawn

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/gitdir"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// gitLimit allows for the checkout of a large repository.
const gitLimit = 5 * time.Minute

// worktree is one to be made beside the main checkout, on a new branch from the commit that another folder is at.
type worktree struct {
	from, path, branch, commit string
	// subfolder is where from lies in its checkout, if the commit has that folder.
	subfolder string
	// madeBranch and madeFolder say that those are ours to remove, and checkedOut that an agent may have worked there.
	madeBranch, madeFolder, checkedOut bool
}

func planWorktree(ctx context.Context, folder, branch string) (*worktree, error) {
	repository := gitdir.Repository(folder)
	if repository == "" {
		return nil, fault.New(fault.InvalidArgument, "%s is in no git repository", folder).WithHint("Leave out the worktree, or name a folder that is in one.")
	}
	if _, err := exec.LookPath("git"); err != nil {
		return nil, fault.New(fault.Unsupported, "git is not on PATH").WithHint("Install git, or leave out the worktree.")
	}
	// These questions are quick, and one that is cut short would pass for a no.
	ctx = context.WithoutCancel(ctx)
	// A submodule's or a bare repository's git folder is no place for a checkout to lie beside.
	if !statedir.Exists(filepath.Join(repository, ".git")) {
		repository = gitdir.Root(folder)
	}
	w := &worktree{from: folder, branch: branch, path: filepath.Clean(repository) + "-" + peers.FitName(branch)}
	if valid, err := w.git(ctx, "check-ref-format", "--branch", branch); err != nil || valid != branch {
		return nil, fault.New(fault.InvalidArgument, "%q is no name for a branch", text.Excerpt(branch, 80)).WithHint("Use one such as fix/login.")
	} else if _, err := w.git(ctx, "show-ref", "--verify", "--quiet", "refs/heads/"+branch); err == nil {
		return nil, fault.New(fault.InvalidArgument, "the branch %s exists", branch).WithHint("Name a new one. To work on that one, give the folder of its worktree as dir.")
	} else if statedir.Exists(w.path) {
		return nil, fault.New(fault.InvalidArgument, "%s exists, where the worktree would go", w.path).WithHint("Name another branch.")
	}
	var err error
	if w.commit, err = w.git(ctx, "rev-parse", "--verify", "HEAD^{commit}"); err != nil {
		return nil, fault.New(fault.InvalidArgument, "%s has no commit to start a worktree from", folder).WithHint("Commit something first.")
	}
	if _, err := w.git(ctx, "cat-file", "-e", w.commit+":./"); err == nil {
		w.subfolder, _ = filepath.Rel(gitdir.Root(folder), folder)
	}
	return w, nil
}

// add makes the branch, the folder and the checkout. Only the checkout can be cancelled.
func (w *worktree) add(ctx context.Context) error {
	// Each is made on its own, so that one which somebody else has made meanwhile is never taken for ours.
	_, err := w.git(context.WithoutCancel(ctx), "branch", "--no-track", w.branch, w.commit)
	if w.madeBranch = err == nil; w.madeBranch {
		err = os.Mkdir(w.path, 0o777)
	}
	if w.madeFolder = err == nil; w.madeFolder {
		_, err = w.git(ctx, "worktree", "add", "--quiet", w.path, w.branch)
	}
	w.checkedOut = err == nil
	switch {
	case ctx.Err() != nil:
		return fault.New(fault.Cancelled, "the start was given up while its worktree was being made").WithHint("Nothing was started.")
	case err != nil:
		return fault.New(StartFailed, "the worktree could not be made: %w", err).WithHint("Nothing was started.")
	}
	return nil
}

// remove undoes an add that has made its branch, unless the worktree holds changes or commits.
func (w *worktree) remove(ctx context.Context) error {
	if tip, err := w.git(ctx, "rev-parse", "refs/heads/"+w.branch); err == nil && tip != w.commit {
		return errors.New("it has commits")
	}
	if err := w.removeFolder(ctx); err != nil {
		return err
	}
	_, err := w.git(ctx, "branch", "-D", w.branch)
	return err
}

func (w *worktree) removeFolder(ctx context.Context) error {
	switch {
	case w.checkedOut:
		// Without --force, git itself refuses a worktree that has changes.
		_, err := w.git(ctx, "worktree", "remove", w.path)
		return err
	case w.madeFolder:
		// Git may have left a locked worktree, which takes --force twice, or only files of one that it has forgotten.
		_, _ = w.git(ctx, "worktree", "remove", "--force", "--force", w.path)
		return os.RemoveAll(w.path)
	}
	return nil
}

func (w *worktree) git(ctx context.Context, words ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, gitLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", words...)
	cmd.Dir, cmd.WaitDelay = w.from, time.Second
	// The checkout, its filters and its hooks are git's children, and would go on writing without it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	// A hook may leave a process that keeps the output open, although git has succeeded.
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return "", errors.New(cmp.Or(text.Line(text.Tail(strings.TrimSpace(stderr.String()), 400)), err.Error()))
	}
	return strings.TrimSpace(string(out)), nil
}
