package mesh

import (
	"context"

	"session-bridge/internal/fault"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
)

// TooLate is the code for a message that can no longer be taken back.
const TooLate fault.Code = "too_late"

// Withdrawn is a message, and how taking it back has ended.
type Withdrawn struct {
	Record
	Withdrawal mailbox.Withdrawal `json:"withdrawal"`
}

// Withdraw takes back a question or a note that this session has sent.
func (me *Member) Withdraw(ctx context.Context, id string) (Withdrawn, error) {
	m := me.box.Sent(id)
	if m == nil && me.box.Received(id) == nil {
		return Withdrawn{}, noSuchMessage(id)
	} else if m == nil || (m.Type != mailbox.Query && m.Type != mailbox.Note) {
		return Withdrawn{}, fault.New(fault.InvalidArgument, "%s is not a question or a note that this session has sent", id).
			WithHint("To correct an answer, reply to its question again.")
	}
	peer := me.mesh.recipientOf(m)
	result, err := me.withdraw(ctx, m, peer)
	if err != nil {
		return Withdrawn{}, err
	}
	record := me.mesh.record(ctx, me.box, m, &names{registry: me.mesh.Registry})
	if result != mailbox.TooLate {
		return Withdrawn{record, result}, nil
	}
	why := "it is " + string(record.State)
	if record.State == mailbox.Queued {
		why = peer.Name + " may have it already"
	}
	return Withdrawn{}, fault.New(TooLate, "%s can't be withdrawn: %s", id, why).
		WithHint("Nothing was changed. `bridge send` (mesh_send) can put it right.").With("state", record.State)
}

func (me *Member) withdraw(ctx context.Context, m *mailbox.Message, peer *peers.Session) (mailbox.Withdrawal, error) {
	if peer.Kind != peers.Remote {
		return me.box.Withdraw(ctx, m)
	}
	// Even mail that lies in the stand-in's inbox may have crossed once, so only the other host can tell.
	switch state := me.box.StateOf(ctx, m); {
	case state == mailbox.Withdrawn:
		return mailbox.Requested, nil
	case state == mailbox.Queued, state == mailbox.Delivered && m.Type.Traits().NeedsAnswer:
		return mailbox.Requested, me.post(peer, me.box.ComposeWithdrawal(m))
	}
	return mailbox.TooLate, nil
}
