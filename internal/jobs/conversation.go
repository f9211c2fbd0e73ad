package jobs

import (
	"context"

	"session-bridge/internal/filelock"
)

// claimConversation locks the conversation that the job resumes, or returns nil
// and the reason why the job must not write into it.
func (r *runner) claimConversation(ctx context.Context) (claim *filelock.Lock, whyNot string) {
	id := r.Job.Session.ID
	claim, err := filelock.Try(r.store.locks(), "conversation/"+id)
	if err != nil {
		return nil, "Another job is using the conversation"
	}
	open, known := r.registry().isOpen(id)
	if !known {
		open, err = r.program().HasOpen(ctx, id)
		known = err == nil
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
