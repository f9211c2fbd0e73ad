package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"session-bridge/internal/jobs"
	"session-bridge/internal/tools/claude"
)

// askFork is ask --fork. A fork is a job, and has a job's time unless the timeout was given.
func askFork(ctx context.Context, s *shell, idOrName, question string, timeout time.Duration, given bool) error {
	a, err := s.openFor(ctx, "claude_consult")
	if err != nil {
		return err
	}
	peer, err := a.Mesh().Target(ctx, idOrName)
	if err != nil {
		return err
	}
	in := claude.ConsultInput{Peer: peer.ID, Prompt: question}
	if given {
		in.TimeoutSeconds = int(math.Ceil(min(cmp.Or(timeout, jobs.LongestTimeout), jobs.LongestTimeout).Seconds()))
	}
	clear := s.showProgress()
	output, err := s.call(ctx, "claude_consult", in)
	if clear(); err != nil {
		return err
	}
	answer := output.Result.(claude.Consultation)
	if s.json {
		return s.handOver(output, jsonLine(answer))
	}
	fmt.Fprintf(s.stderr, "bridge: this answer is from a fork of the conversation of %s, which has not seen the question.\n", peer.Name)
	return s.handOver(output, s.verbatim(answer.Content))
}
