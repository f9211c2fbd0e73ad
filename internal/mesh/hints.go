package mesh

import (
	"cmp"
	"context"

	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
)

// This file words what a sender can expect of a peer.

// situation says in a few words why there is no answer yet.
func (w *waiting) situation(ctx context.Context, q *pending) string {
	switch delivered := w.box.StateOf(ctx, q.Message) != mailbox.Queued; {
	case delivered && w.mesh.Registry.State(q.peer) == peers.Blocked:
		return "delivered, but " + w.mesh.deliveryHint(q.peer)
	case delivered && w.mesh.worksInBackground(q.peer):
		return "delivered, and it is waiting for its own background work"
	case delivered:
		return "delivered, and not yet answered"
	}
	return "queued; " + w.mesh.deliveryHint(q.peer)
}

var deliveryHints = map[peers.State]string{
	peers.Listening: "it is listening",
	peers.Busy:      "it is busy, and will see it after its current tool call",
	peers.Blocked:   "it is blocked at a dialog, waiting for its user",
	peers.Idle:      "it is idle, and will see it when it next looks",
	peers.Away:      "it is away, and will see it when it is resumed",
	peers.Stopped:   "it has stopped",
}

// deliveryHint says when a session will see a queued message.
func (m *Mesh) deliveryHint(session *peers.Session) string {
	state, reason := m.stateAndReason(session)
	if reason != "" && reason != peers.AtDialog {
		return "it is " + string(state) + ": " + reason
	}
	return cmp.Or(deliveryHints[state], "whether it is listening can't be told")
}
