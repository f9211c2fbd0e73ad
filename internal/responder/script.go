package responder

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"session-bridge/internal/mailbox"
	"session-bridge/internal/mesh"
	"session-bridge/internal/peers"
	"session-bridge/internal/proc"
	"session-bridge/internal/text"
)

// script is the command of listen --exec. Whatever it starts ends with the listener.
type script struct {
	source string
	stderr io.Writer
	group  proc.Group
}

// run runs the script on one question, which reaches it only as data. If there
// is no answer, failure says why.
func (s *script) run(ctx context.Context, question *mailbox.Message) (answer, failure, stderrTail string) {
	cmd := exec.Command("/bin/sh", "-c", s.source)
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
	cmd.Stderr = s.stderr
	child, err := proc.Start(cmd, proc.Options{Group: &s.group})
	if err != nil {
		return "", fmt.Sprintf("its command failed (%v)", err), ""
	}
	defer context.AfterFunc(ctx, child.End)()
	exit := child.Wait()
	stderrTail = text.Tail(child.Stderr(), 2000)
	if !exit.Success() && stdout.Len() <= mailbox.MaxText {
		return "", fmt.Sprintf("its command failed (%v)", exit), stderrTail
	} else if err := mesh.CheckText(stdout.String()); err != nil {
		return "", fmt.Sprintf("its command's output can't be sent (%v)", err), stderrTail
	}
	return stdout.String(), "", ""
}

type writerFunc func(p []byte) error

func (write writerFunc) Write(p []byte) (int, error) { return len(p), write(p) }
