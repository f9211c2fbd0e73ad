package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"session-bridge/internal/jobs"
	"session-bridge/internal/text"
	"session-bridge/internal/tools/claude"
)

// forkSeconds is a typed --timeout as a fork takes it. No limit becomes the longest that a job may run.
func forkSeconds(timeout time.Duration) int {
	return int(math.Ceil(min(cmp.Or(timeout, jobs.LongestTimeout), jobs.LongestTimeout).Seconds()))
}

// askFork is ask --fork. Without in.Peer it picks the peer as ask does.
func askFork(ctx context.Context, s *shell, in claude.ConsultInput) error {
	a, err := s.openFor(ctx, "claude_consult")
	if err != nil {
		return err
	}
	peer, err := a.Mesh().Target(ctx, in.Peer)
	if err != nil {
		return err
	}
	in.Peer = peer.ID
	clear := s.showProgress()
	output, err := s.call(ctx, "claude_consult", in)
	if clear(); err != nil {
		return err
	}
	answer := output.Result.(claude.Consultation)
	switch {
	case in.List:
		return s.print(answer.Conversations, answer.Listing())
	case s.json:
		return s.handOver(output, jsonLine(answer))
	}
	fmt.Fprintf(s.stderr, "bridge: this answer is from a fork of the conversation of %s, which has not seen the question.\n%s\n",
		peer.Name, text.Line(answer.Source()))
	if len(answer.Conversations) > 1 && in.Conversation == "" {
		fmt.Fprintf(s.stderr, "`bridge ask --fork --to %s --list` shows its other conversations.\n", peer.Name)
	}
	return s.handOver(output, s.verbatim(answer.Content))
}
