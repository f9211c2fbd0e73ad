package jobs

import (
	"context"
	"os/exec"
	"strings"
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
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, claude, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = "/", env, &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = drainGrace
	err := cmd.Run()
	return probed{stdout.String(), stderr.String(), err}
}
