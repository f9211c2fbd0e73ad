package jobs

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"session-bridge/internal/filelock"
)

// agent is a running client, as Claude Code lists and registers it.
type agent struct {
	SessionID string `json:"sessionId"`
	PID       int    `json:"pid"`
	// Start is in the registry alone. On Linux it is a proc.ID's.
	Start any `json:"procStart"`
}

// holders returns the clients that have the conversation.
func holders(clients []agent, id string) []agent {
	return slices.DeleteFunc(clients, func(client agent) bool { return !strings.EqualFold(client.SessionID, id) })
}

// claimConversation locks the conversation that the job resumes, or returns nil
// and the reason why the job must not write into it. Claude Code itself would
// let a second process append to a live conversation's transcript.
func (r *runner) claimConversation(ctx context.Context) (claim *filelock.Lock, whyNot string) {
	id := r.Job.Session.ID
	claim, err := filelock.Try(r.store.locks(), "conversation/"+id)
	if err != nil {
		return nil, "Another job is using the conversation"
	}
	open, known := r.registry().isOpen(id)
	if !known {
		open, known = isOpen(ctx, r.Claude, r.env, id)
	}
	switch {
	case !known:
		whyNot = "Claude Code could not tell whether the conversation is open elsewhere"
	case open:
		whyNot = "The conversation is open in another process"
	default:
		return claim, ""
	}
	claim.Release()
	return nil, whyNot
}

// isOpen asks Claude Code whether one of its processes has the conversation.
func isOpen(ctx context.Context, claude string, env environ, id string) (open, known bool) {
	var live []agent
	listing := probe(ctx, claude, env, "agents", "--json")
	known = listing.err == nil && json.Unmarshal([]byte(listing.stdout), &live) == nil
	return len(holders(live, id)) > 0, known
}

// MayBeOpen reports whether resuming the conversation could write into another process's transcript.
func (s *Service) MayBeOpen(ctx context.Context, claude, id string) bool {
	open, known := isOpen(ctx, claude, s.env, id)
	return open || !known
}
