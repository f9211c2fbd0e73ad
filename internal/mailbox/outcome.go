package mailbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// The values of metadata.reason for mail that goes back.
const (
	ReasonStopped    = "stopped"
	ReasonExpired    = "expired"
	ReasonReaderDied = "reader_died"
	ReasonFileLost   = "attachment_lost"
)

// ErrConcluded says that a message already has its answer, or has gone back.
var ErrConcluded = errors.New("the message already has an outcome")

// Outcome returns the answer to a message that this session sent, or its return, or nil.
func (b *Box) Outcome(id string) *Message {
	m, _ := b.read(outcomes, id)
	return m
}

// OutcomeHeader is Outcome without the text.
func (b *Box) OutcomeHeader(id string) *Message {
	m, _ := b.readHeader(outcomes, id)
	return m
}

// Answer sends the one answer to a message that this session got.
func (b *Box) Answer(ctx context.Context, question, answer *Message) error {
	lock, err := b.lock(ctx, question.ID)
	if err != nil {
		return b.dir.Explain(err)
	}
	defer lock.Release()
	if b.other(question.From).HasWithdrawn(question.ID) {
		return ErrWithdrawn
	}
	return b.dir.Explain(b.conclude(question, answer))
}

// conclude gives m its outcome. Recording that is the step that counts: after a
// crash, finish does the rest. The caller holds m's lock.
func (b *Box) conclude(m, outcome *Message) error {
	record := b.other(m.From).path(outcomes, m.ID)
	if statedir.Exists(record) {
		return errors.Join(b.finish(m), ErrConcluded)
	}
	err := b.send(outcome, record, b.path(sent, outcome.ID))
	if errors.Is(err, ErrNoInbox) {
		return errors.Join(err, b.file(m.ID))
	} else if err != nil {
		return err
	}
	// The outcome is on its way, so this is no failure to report. Whoever meets m next files it.
	_ = b.file(m.ID)
	return nil
}

// finish completes a conclusion that was cut short. The caller holds m's lock.
func (b *Box) finish(m *Message) error {
	sender := b.other(m.From)
	if outcome := sender.Outcome(m.ID); outcome != nil && !statedir.Exists(b.path(received, m.ID)) {
		if _, arrived := sender.locate(outcome.ID); !arrived {
			b.DropUnsent(outcome.ID)
			if err := b.send(outcome, b.path(sent, outcome.ID)); err != nil && !errors.Is(err, ErrNoInbox) {
				return err
			}
		}
	}
	return b.file(m.ID)
}

// file moves a message to its last place.
func (b *Box) file(id string) error {
	defer b.forget(id)
	for _, from := range slices.Backward(stages[:len(stages)-1]) {
		if statedir.Exists(b.path(from, id)) {
			if err := statedir.Move(b.path(from, id), b.path(received, id)); err != nil {
				return err
			}
		}
	}
	b.unmark(id)
	return nil
}

// Collect makes sure that the recorded outcome of a message that this session sent has reached its inbox.
func (b *Box) Collect(ctx context.Context, m, outcome *Message) error {
	recipient := b.other(m.To)
	if _, arrived := b.locate(outcome.ID); arrived || !recipient.ours() {
		return nil
	}
	lock, err := recipient.lock(ctx, m.ID)
	if err != nil {
		return b.dir.Explain(err)
	}
	defer lock.Release()
	return recipient.finish(m)
}

// Acknowledge records a waiting answer as its question's outcome, which a
// foreign sender can't do itself. Only the session that was asked can answer.
func (b *Box) Acknowledge(answer *Message) {
	if id := answer.Answers(); id != "" && !statedir.Exists(b.path(outcomes, id)) {
		if question, err := b.readHeader(sent, id); err == nil && question.To == answer.From {
			_ = b.dir.Link(b.path(inbox, answer.ID), b.path(outcomes, id))
		}
	}
}

func (b *Box) sendBack(m *Message, reason string) error {
	if !m.Type.Traits().GoesBack {
		return b.file(m.ID)
	}
	why := map[string]string{
		ReasonStopped:    "stopped before it dealt with",
		ReasonExpired:    "was unused for so long that it expired, and never dealt with",
		ReasonReaderDied: fmt.Sprintf("lost its reader %d times over", MaxRepeats+1),
		ReasonFileLost:   "could not get an attachment of",
	}[reason]
	quoted := text.Head(m.Content, 2000)
	if quoted != m.Content {
		quoted += "…"
	}
	notice := b.ComposeNotice(m.From, Returned, fmt.Sprintf("%s %s this message:\n\n%s", cmp.Or(b.Name, b.ID), why, quoted))
	notice.Metadata.About, notice.Metadata.Reason = m.ID, reason
	err := b.conclude(m, notice)
	if errors.Is(err, ErrNoInbox) {
		// The sender has stopped too, but its history must still be true.
		data, _ := text.JSONLine(notice)
		return b.dir.Write(b.other(m.From).path(outcomes, m.ID), data)
	} else if errors.Is(err, ErrConcluded) {
		return nil
	}
	return err
}
