package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"session-bridge/internal/jobs"
	"session-bridge/internal/peers"
	"session-bridge/internal/text"
	"session-bridge/internal/tools/claude"
)

// forkSeconds is a typed --timeout as a fork takes it. No limit becomes the longest that a job may run.
func forkSeconds(timeout time.Duration) int {
	return int(math.Ceil(min(cmp.Or(timeout, jobs.LongestTimeout), jobs.LongestTimeout).Seconds()))
}

// forkTarget picks the peer as ask does, for a tool that must be given one.
func forkTarget(ctx context.Context, s *shell, tool, idOrName string) (*peers.Session, error) {
	a, err := s.openFor(ctx, tool)
	if err != nil {
		return nil, err
	}
	return a.Mesh().Target(ctx, idOrName)
}

// listConversations is ask --fork --list.
func listConversations(ctx context.Context, s *shell, idOrName string) error {
	peer, err := forkTarget(ctx, s, "claude_conversations", idOrName)
	if err != nil {
		return err
	}
	saved, err := callAs[claude.Conversations](ctx, s, "claude_conversations", claude.ConversationsInput{Peer: peer.ID})
	if err != nil {
		return err
	}
	return s.print(saved, saved.Listing())
}

// askFork is ask --fork.
func askFork(ctx context.Context, s *shell, in claude.ConsultInput) error {
	peer, err := forkTarget(ctx, s, "claude_consult", in.Peer)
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
	if s.json {
		return s.handOver(output, jsonLine(answer))
	}
	fmt.Fprintf(s.stderr, "bridge: this answer is from a fork of the conversation of %s, which has not seen the question.\n%s\n",
		peer.Name, text.Line(answer.Source()))
	if len(answer.Conversations) > 1 && in.Conversation == "" {
		fmt.Fprintf(s.stderr, "`bridge ask --fork --to %s --list` shows its other conversations.\n", peer.Name)
	}
	return s.handOver(output, s.verbatim(answer.Content))
}
