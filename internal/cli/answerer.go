package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"session-bridge/internal/mailbox"
	"session-bridge/internal/mesh"
	"session-bridge/internal/peers"
	"session-bridge/internal/text"
)

// runAnswerer runs the script of listen --exec on one question. The question
// reaches it only as data. If there is no answer, failure says why.
func (s *shell) runAnswerer(ctx context.Context, script string, question *mailbox.Message) (answer, failure, stderrTail string) {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", script)
	cmd.Env = append(os.Environ(), "BRIDGE_SESSION_ID="+question.To, "BRIDGE_MESSAGE_ID="+question.ID,
		"BRIDGE_FROM_ID="+question.From, "BRIDGE_FROM_NAME="+peers.FitPeerName(question.Sender()))
	var stdout strings.Builder
	cmd.Stdin = strings.NewReader(question.Content)
	cmd.Stdout = writerFunc(func(p []byte) error {
		// Failing closes the pipe, which ends a command that prints for ever.
		if stdout.Write(p); stdout.Len() > mailbox.MaxText {
			return errors.New("too much output")
		}
		return nil
	})
	cmd.Stderr = writerFunc(func(p []byte) error {
		stderrTail = text.Tail(stderrTail+string(p), 2000)
		_, _ = s.stderr.Write(p)
		return nil
	})
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	// A child left in the background must not hold the answer up.
	cmd.WaitDelay = time.Second

	err := cmd.Run()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) && stdout.Len() <= mailbox.MaxText {
		return "", fmt.Sprintf("its command failed (%v)", err), stderrTail
	} else if err := mesh.CheckText(stdout.String()); err != nil {
		return "", fmt.Sprintf("its command's output can't be sent (%v)", err), stderrTail
	}
	return stdout.String(), "", ""
}

type writerFunc func(p []byte) error

func (write writerFunc) Write(p []byte) (int, error) { return len(p), write(p) }
