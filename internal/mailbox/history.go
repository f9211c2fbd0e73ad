package mailbox

import (
	"context"
	"io/fs"
	"slices"
	"time"

	"session-bridge/internal/statedir"
)

// State is what has become of a message.
type State string

// A message is Untraceable only if a foreign session took it along when it left.
const (
	Queued        State = "queued"
	Delivered     State = "delivered"
	Answered      State = "answered"
	Undeliverable State = "undeliverable"
	Withdrawn     State = "withdrawn"
	Untraceable   State = "unknown"
)

// find reads a message that the session got, wherever it is by now.
func (b *Box) find(id string) (*Message, place, error) {
	for {
		p, found := b.locate(id)
		if !found {
			return nil, p, fs.ErrNotExist
		}
		if m, err := b.read(p, id); !statedir.Missing(err) {
			return m, p, err
		}
	}
}

// Received returns a message that the session got, or nil.
func (b *Box) Received(id string) *Message {
	if !statedir.SafeName(id) {
		return nil
	}
	m, _, _ := b.find(id)
	return m
}

// Queued reports whether a message still waits for one of the session's readers.
func (b *Box) Queued(id string) bool {
	p, found := b.locate(id)
	return found && (p == inbox || p == taken)
}

// Sent returns a message that the session sent, or nil.
func (b *Box) Sent(id string) *Message {
	if !statedir.SafeName(id) {
		return nil
	}
	m, _ := b.read(sent, id)
	return m
}

// StateOf tells the state of a message that the session sent or got.
func (b *Box) StateOf(ctx context.Context, m *Message) State {
	sender, recipient := b.other(m.From), b.other(m.To)
	// The place comes first: a message has its outcome before it is filed.
	p, found := recipient.locate(m.ID)
	if (!found || m.Type.Traits().NeedsAnswer || p == received) && sender.HasWithdrawn(m.ID) {
		return Withdrawn
	}
	if outcome := sender.OutcomeHeader(m.ID); outcome != nil {
		if p != received {
			_ = sender.Collect(ctx, m, outcome)
		}
		if outcome.Type == Returned {
			return Undeliverable
		} else if m.Type.Traits().NeedsAnswer {
			return Answered
		}
		return Delivered
	}
	switch ours := recipient.ours(); {
	case !found && (ours || m.Type.Traits().NeedsAnswer || statedir.Exists(recipient.Inbox())):
		return Undeliverable
	case !found:
		return Untraceable
	case !ours:
		if theirs, err := recipient.readHeader(inbox, m.ID); err == nil && theirs.Status != "pending" {
			return Delivered
		}
	case p == open || p == received:
		return Delivered
	}
	return Queued
}

// Unanswered returns the questions that a reader has, and has yet to answer, oldest first and without their text.
func (b *Box) Unanswered() []*Message { return b.questionsIn(open) }

// OpenQuestions is Unanswered with the questions that still wait for a reader.
func (b *Box) OpenQuestions() []*Message { return b.questionsIn(inbox, taken, open) }

func (b *Box) questionsIn(places ...place) (questions []*Message) {
	for listed := range newestIn([]*Box{b}, places, nil) {
		if m := listed.Header; m.Type.Traits().NeedsAnswer && !statedir.Exists(b.other(m.From).path(outcomes, m.ID)) {
			questions = append(questions, m)
		}
	}
	slices.Reverse(questions)
	return questions
}

// UnansweredCount is about len(b.Unanswered()), without reading the questions.
func (b *Box) UnansweredCount() int { return len(b.ids(open)) }

// SenderGone reports whether nothing can reach the sender of a message any more.
func (b *Box) SenderGone(m *Message) bool { return !statedir.Exists(b.other(m.From).Inbox()) }

// SentCount is how many sent messages the history holds.
func (b *Box) SentCount() int { return len(b.ids(sent)) }

// Latest returns up to n of the newest messages that the session sent, oldest first and without their text.
func (b *Box) Latest(n int) []*Message {
	ids := b.ids(sent)
	slices.Sort(ids)
	var messages []*Message
	for _, id := range ids[max(0, len(ids)-n):] {
		if m, err := b.readHeader(sent, id); err == nil && !m.Type.Traits().Hidden {
			messages = append(messages, m)
		}
	}
	return messages
}

// LastSent is when the session last sent anything.
func (b *Box) LastSent() time.Time { return statedir.ModTime(b.folder(sent)) }
