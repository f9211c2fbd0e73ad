// Package git runs git for looking only. It takes none of git's optional locks, fetches nothing, and runs no program
// that a repository configures.
package git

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
	"syscall"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// MaxOutput bounds what is read from git.
const MaxOutput = 32 << 20

// Runner runs git in one worktree. Its methods leave it as it is, so it is safe for concurrent use.
type Runner struct {
	// Root is the worktree's, and Dir is where git runs.
	Root, Dir string
	// Config is the repository's, by lower-case key. Only Open reads it.
	Config map[string]string
	// HasFilters says that Config defines some, which are not run.
	HasFilters bool

	env      []string
	settings [][2]string
	stdin    string
}

// ForObjects returns a Runner for commands that read no file of the worktree. It starts no process.
func ForObjects(root string) Runner {
	// A variable such as GIT_DIR, left by a git hook, would point elsewhere.
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, "GIT_") && name != "GIT_CONFIG_GLOBAL" && name != "GIT_CONFIG_NOSYSTEM"
	})
	return Runner{Root: root, Dir: root, env: env}.
		Env("GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "GIT_TERMINAL_PROMPT=0", "GIT_WORK_TREE="+root, "LC_ALL=C").
		Set("core.fsmonitor", "false").Set("core.hooksPath", os.DevNull).Set("core.quotePath", "false").Set("diff.autoRefreshIndex", "false")
}

// Open returns a Runner for any command that only looks.
func Open(ctx context.Context, root string) (Runner, error) {
	r := ForObjects(root)
	listed, err := r.Run(ctx, "config", "--null", "--list")
	r.Config = map[string]string{}
	for _, entry := range Fields(listed) {
		name, value, hasValue := strings.Cut(entry, "\n")
		if r.Config[name] = value; !hasValue {
			r.Config[name] = "true"
		}
		// There is no switch for filters, so each one is emptied by name.
		if strings.HasPrefix(name, "filter.") {
			r = r.Set(name, "")
			r.HasFilters = true
		}
	}
	return r, err
}

// Env returns a Runner with further variables, each as KEY=VALUE.
func (r Runner) Env(entries ...string) Runner {
	r.env = slices.Concat(r.env, entries)
	return r
}

// Set returns a Runner that overrides one of git's settings.
func (r Runner) Set(key, value string) Runner {
	r.settings = append(slices.Clip(r.settings), [2]string{key, value})
	return r
}

// Input returns a Runner whose commands read that on stdin.
func (r Runner) Input(stdin string) Runner {
	r.stdin = stdin
	return r
}

// Run returns what a command prints. Any exit code but 0 is an error.
func (r Runner) Run(ctx context.Context, args ...string) (string, error) {
	output, _, err := r.run(ctx, false, args)
	return output, err
}

// Test is Run for a command whose exit code 1 means no.
func (r Runner) Test(ctx context.Context, args ...string) (output string, yes bool, err error) {
	return r.run(ctx, true, args)
}

func (r Runner) run(ctx context.Context, oneMeansNo bool, args []string) (string, bool, error) {
	var stderr bytes.Buffer
	cmd := r.command(ctx, args)
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if errors.Is(err, exec.ErrNotFound) {
		return "", false, fault.New(fault.Unsupported, "git is not on PATH").WithHint("Install git.")
	} else if err != nil {
		return "", false, err
	}
	output, _ := io.ReadAll(io.LimitReader(stdout, MaxOutput))
	_ = stdout.Close()
	switch err := cmd.Wait(); {
	case ctx.Err() != nil:
		return "", false, ctx.Err()
	case len(output) == MaxOutput:
		return "", false, fault.New(fault.TooLarge, "git %s printed more than %d MiB", args[0], MaxOutput>>20).WithHint("Ask about one file or folder.")
	case oneMeansNo && cmd.ProcessState.ExitCode() == 1:
		return string(output), false, nil
	case err != nil:
		return "", false, fault.New(fault.Failed, "git %s failed: %s", args[0], text.Excerpt(strings.TrimSpace(stderr.String()), 300)).
			WithHint("Run it in a terminal to see more.")
	}
	return string(output), true, nil
}

func (r Runner) command(ctx context.Context, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.WaitDelay = r.Dir, time.Second
	cmd.Env = append(slices.Clip(r.env), fmt.Sprint("GIT_CONFIG_COUNT=", len(r.settings)))
	for i, setting := range r.settings {
		cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting[1]))
	}
	if r.stdin != "" {
		cmd.Stdin = strings.NewReader(r.stdin)
	}
	// The program may be a wrapper, whose child would outlive it and keep the pipes open.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// Fields splits what git prints with -z.
func Fields(output string) []string {
	if output == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(output, "\x00"), "\x00")
}

// Records joins what git reads with -z.
func Records(fields []string) string { return strings.Join(fields, "\x00") + "\x00" }
