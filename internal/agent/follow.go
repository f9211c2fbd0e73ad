package agent

import (
	"context"

	"session-bridge/internal/proc"
)

// Follower is an Agent that runs no hook when a conversation opens or its user leaves, and keeps no waiter running.
// For each of its processes, bridge keeps one of its own, which follows that and runs its clients' waiters.
type Follower interface {
	// Follow reports what happens in the process, until ctx ends or nothing more can be learnt. A client has a waiter
	// from a ConversationStarted or ConversationCleared until its ClientEnded. report handles an event before it returns.
	Follow(ctx context.Context, process proc.ID, getenv func(string) string, report func(*Event)) error
}
