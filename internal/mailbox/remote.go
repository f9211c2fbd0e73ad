package mailbox

import (
	"context"
	"errors"
	"slices"

	"session-bridge/internal/statedir"
)

// This file is for the Box of a stand-in for a session on another host. Mail
// to it lies in taken from when the relay forwards it until that host says what became of it.

// What a Ping to a session on another host says.
const (
	PingConnected    = "connected"
	PingDisconnected = "disconnected"
)

// Forward hands a waiting message to publish. It stays queued, whatever publish returns.
func (b *Box) Forward(ctx context.Context, id string, publish func(*Message) error) error {
	lock, err := b.lock(ctx, id)
	if err != nil {
		return b.dir.Explain(err)
	}
	b.forget(id)
	m, err := b.take(id)
	if lock.Release(); m == nil {
		return b.dir.Explain(err)
	}
	return publish(m)
}

// Resend puts forwarded mail whose fate is not known back into the inbox.
func (b *Box) Resend(ctx context.Context) error {
	defer b.relist()
	for _, id := range b.ids(taken) {
		err := b.withMessage(ctx, id, func(_ *Message, from place) error {
			if from != taken {
				return nil
			}
			return statedir.Rename(b.path(taken, id), b.path(inbox, id))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Forwarded counts the mail that Forward has handed on, and that no reader is known to have.
func (b *Box) Forwarded() int { return len(b.ids(taken)) }

// HandingOverWakingMail reports whether a message that is worth a turn has left the inbox, and has yet to reach a reader.
func (b *Box) HandingOverWakingMail() bool {
	return slices.ContainsFunc(b.ids(taken), func(id string) bool {
		m, err := b.readHeader(taken, id)
		return err != nil || m.Wakes()
	})
}

// withMessage runs step under a message's lock, unless the message is unknown or has reached its last place.
func (b *Box) withMessage(ctx context.Context, id string, step func(m *Message, from place) error) error {
	if !statedir.SafeName(id) {
		return nil
	}
	lock, err := b.lock(ctx, id)
	if err != nil {
		return b.dir.Explain(err)
	}
	defer lock.Release()
	m, from, err := b.find(id)
	if err != nil || from == received {
		return nil
	}
	if err := step(m, from); !statedir.Missing(err) {
		return b.dir.Explain(err)
	}
	return nil // The stand-in has just been closed.
}

// Confirm records that the reader on the other host has the message.
func (b *Box) Confirm(ctx context.Context, id string) error {
	return b.withMessage(ctx, id, func(m *Message, from place) error {
		if !m.Type.Traits().NeedsAnswer {
			return b.file(id)
		}
		defer b.forget(id)
		return statedir.Move(b.path(from, id), b.path(open, id))
	})
}

// Bounce sends back a message that the other host could not deliver.
func (b *Box) Bounce(ctx context.Context, id, reason string) error {
	return b.withMessage(ctx, id, func(m *Message, _ place) error { return b.sendBack(m, reason) })
}

// Import sends a message that has come from the other host, unless its
// recipient has had it before. Either way it is durable there when Import returns nil.
func (b *Box) Import(ctx context.Context, m *Message) error {
	recipient := b.other(m.To)
	if b.HasWithdrawn(m.ID) {
		return nil
	} else if p, found := recipient.locate(m.ID); found {
		// The process that brought it may have died before this step.
		if err := statedir.SyncFolder(recipient.folder(p)); !statedir.Missing(err) {
			return b.dir.Explain(err)
		}
		return nil
	}
	b.DropUnsent(m.ID)
	if m.Type == Returned || m.Answers() != "" {
		if earlier := b.Received(m.Concerns()); earlier != nil && earlier.From == m.To {
			err := b.Answer(ctx, earlier, m)
			if !errors.Is(err, ErrConcluded) && !errors.Is(err, ErrWithdrawn) {
				return err
			} else if _, found := recipient.locate(m.ID); found || m.Type == Returned {
				return nil
			}
		}
	}
	return b.Send(m)
}

// Fates picks, from messages that Import has brought to a recipient, those
// that a reader has got, and those that have been answered or sent back, which says it all.
func (b *Box) Fates(ctx context.Context, recipient string, ids []string) (delivered, concluded []string) {
	other := b.other(recipient)
	var waiting []string
	if other.ours() {
		waiting = other.ids(inbox)
		slices.Sort(waiting)
	}
	for _, id := range ids {
		if _, found := slices.BinarySearch(waiting, id); found {
			continue
		}
		switch b.StateOf(ctx, &Message{ID: id, From: b.ID, To: recipient, Type: Query}) {
		case Delivered:
			delivered = append(delivered, id)
		case Answered, Undeliverable, Withdrawn:
			concluded = append(concluded, id)
		}
	}
	return delivered, concluded
}
