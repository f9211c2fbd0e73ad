package jobs

import (
	"context"
	"errors"
	"os/exec"
	"syscall"
	"time"
)

// probeLimit is generous: a client that was just updated starts from a cold disk.
const probeLimit = 15 * time.Second

// probed is what Claude Code printed for a command that runs no model.
type probed struct {
	stdout, stderr string
	err            error
}

// probe runs such a command outside any project, whose settings could run a program.
func probe(ctx context.Context, claude string, env environ, args ...string) probed {
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	var stdout, stderr firstBytes
	cmd := exec.CommandContext(ctx, claude, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = "/", env, &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	err := cmd.Run()
	return probed{string(stdout), string(stderr), err}
}

// firstBytes keeps the start of a stream. Failing after that closes the pipe, which ends a program that prints for ever.
type firstBytes []byte

func (b *firstBytes) Write(p []byte) (int, error) {
	if len(*b)+len(p) > 1<<20 {
		return 0, errors.New("too much output")
	}
	*b = append(*b, p...)
	return len(p), nil
}
