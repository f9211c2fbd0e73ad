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
	if r.registry().rulesOut(id) {
		return claim, ""
	}
	var live []agent
	listing := probe(ctx, r.Claude, r.env, "agents", "--json")
	switch {
	case listing.err != nil || json.Unmarshal([]byte(listing.stdout), &live) != nil:
		whyNot = "Claude Code could not tell whether the conversation is open elsewhere"
	case slices.ContainsFunc(live, func(a agent) bool { return strings.EqualFold(a.SessionID, id) }):
		whyNot = "The conversation is open in another process"
	default:
		return claim, ""
	}
	claim.Release()
	return nil, whyNot
}
