package mailbox

import (
	"context"
	"errors"
	"fmt"
	"os"

	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// Withdrawal is how an attempt to take a message back has ended.
type Withdrawal string

// The withdrawals.
const (
	// Unseen means that no reader has had the message, and none will.
	Unseen Withdrawal = "unseen"
	// ReaderTold is for a question that a reader has, or may have. It is closed, and the reader gets a notice.
	ReaderTold Withdrawal = "readerTold"
	// Requested means that the recipient's host has been asked. The message's state will tell how that ended.
	Requested Withdrawal = "requested"
	// TooLate means that nothing was changed.
	TooLate Withdrawal = "tooLate"
)

// ErrWithdrawn says that the question's sender has taken it back.
var ErrWithdrawn = errors.New("the question has been withdrawn")

// HasWithdrawn reports whether the session has taken back a message that it sent.
func (b *Box) HasWithdrawn(id string) bool {
	return statedir.Exists(b.path(withdrawn, id)) || statedir.Exists(b.path(closed, id))
}

// Withdraw takes back a message that the session has sent to one on this host. Doing it again gives the same result.
func (b *Box) Withdraw(ctx context.Context, m *Message) (Withdrawal, error) {
	recipient := b.other(m.To)
	if recipient.ours() {
		lock, err := recipient.lock(ctx, m.ID)
		if err != nil {
			return "", b.dir.Explain(err)
		}
		defer lock.Release()
	}
	result, err := b.withdraw(m, recipient)
	return result, b.dir.Explain(err)
}

func (b *Box) withdraw(m *Message, recipient *Box) (Withdrawal, error) {
	at, found := recipient.locate(m.ID)
	switch {
	case statedir.Exists(b.path(withdrawn, m.ID)):
		return Unseen, nil
	case statedir.Exists(b.path(closed, m.ID)) && (!found || at == received || !recipient.ours()):
		return ReaderTold, nil
	case !found, at == received, statedir.Exists(b.path(outcomes, m.ID)):
		return TooLate, nil
	// Moving a file in another program's inbox could end its reader.
	case at == inbox && recipient.ours() && !statedir.Exists(recipient.mark(repeats, m.ID)):
		if err := statedir.Move(recipient.path(inbox, m.ID), b.path(withdrawn, m.ID)); err != nil {
			return "", err
		}
		_ = os.RemoveAll(recipient.attachmentFolder(m.ID))
		return Unseen, statedir.SyncFolder(b.folder(withdrawn))
	case !m.Type.Traits().NeedsAnswer:
		return TooLate, nil
	}
	// The notice comes first, so a crash can repeat it but not lose it.
	if err := b.Send(b.ComposeWithdrawal(m)); err != nil && !errors.Is(err, ErrNoInbox) {
		return "", err
	}
	if err := b.dir.WriteDurably(b.path(closed, m.ID), nil); err != nil || !recipient.ours() {
		return ReaderTold, err
	}
	return ReaderTold, recipient.file(m.ID)
}

// ComposeWithdrawal makes the notice that a message is withdrawn. Its text is enough for a reader that doesn't know the type.
func (b *Box) ComposeWithdrawal(m *Message) *Message {
	words := fmt.Sprintf("%s has withdrawn this %s, so leave it: %s", b.Name, m.Type.Traits().Noun, text.Excerpt(m.Content, 300))
	notice := b.ComposeNotice(m.To, Retracted, words)
	notice.Metadata.About = m.ID
	return notice
}

// ConfirmWithdrawal records, in a stand-in's Box, that the other host has taken a message back.
func (b *Box) ConfirmWithdrawal(ctx context.Context, id string) error {
	return b.withMessage(ctx, id, func(m *Message, _ place) error {
		if err := b.dir.WriteDurably(b.other(m.From).path(closed, id), nil); err != nil {
			return err
		}
		return b.file(id)
	})
}
