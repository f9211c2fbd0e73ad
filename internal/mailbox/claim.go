package mailbox

import (
	"context"
	"errors"
	"os"
	"strconv"
	"syscall"
	"time"

	"session-bridge/internal/filelock"
	"session-bridge/internal/statedir"
)

// MaxRepeats is how often a message comes again before it goes back to its sender.
const MaxRepeats = 3

// Claim is the sole right to hand one message to a reader. It ends with
// Delivered, Offered, Release or Requeue. If its process dies first, Recover offers the message again.
type Claim struct {
	Message *Message

	box  *Box
	lock *filelock.Lock
}

// Claim takes a waiting message. It returns nil if somebody else was faster.
func (b *Box) Claim(id string) (*Claim, error) {
	lock, err := b.tryLock(id)
	if errors.Is(err, filelock.ErrHeld) {
		return nil, nil
	} else if err != nil {
		return nil, b.dir.Explain(err)
	}
	b.forget(id)
	m, err := b.take(id)
	if m == nil {
		lock.Release()
		return nil, b.dir.Explain(err)
	}
	return &Claim{m, b, lock}, nil
}

func (b *Box) take(id string) (*Message, error) {
	// The bash plugin rewrites files in every inbox, which can bring back one that we have moved on.
	for _, later := range stages[1:] {
		if statedir.Exists(b.path(later, id)) {
			_ = os.Remove(b.path(inbox, id))
			return nil, nil
		}
	}
	m := b.admit(id, b.read)
	if m == nil || m.ID != id {
		return nil, nil
	}
	if statedir.Exists(b.other(m.From).path(outcomes, id)) {
		return nil, b.finish(m)
	} else if statedir.Exists(b.other(m.From).path(withdrawn, id)) {
		_ = os.Remove(b.path(inbox, id))
		return nil, nil
	}
	if err := statedir.Move(b.path(inbox, id), b.path(taken, id)); statedir.Missing(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	m.Redelivered = statedir.Exists(b.mark(repeats, id))
	return m, nil
}

// The folders of marks, which are empty or tiny files named after a message.
const (
	// repeats counts how often a message has gone back into the inbox. An empty mark says that it has only been offered.
	repeats = "repeats"
	// held has a folder for each reader that stays, with the questions that it has yet to answer.
	held = "held"
)

func (b *Box) mark(parts ...string) string {
	return b.dir.Session(b.ID, parts...)
}

// Delivered records that the reader has the message. A question that a holder
// got comes again if that holder dies without answering. With "" it is delivered for good.
func (c *Claim) Delivered(holder string) error {
	defer c.lock.Release()
	b, id := c.box, c.Message.ID
	if c.Message.Redelivered && statedir.ReadLine(b.mark(repeats, id)) == "" {
		defer os.Remove(b.mark(repeats, id))
	}
	// History is kept for a time from its delivery, also of mail that has waited for longer than that.
	if sortsByTime(id) && time.Since(statedir.ModTime(b.path(taken, id))) > time.Hour {
		_ = os.Chtimes(b.path(taken, id), time.Time{}, time.Now())
	}
	if !c.Message.Type.Traits().NeedsAnswer {
		return statedir.Move(b.path(taken, id), b.path(received, id))
	}
	if holder != "" {
		if err := statedir.Touch(b.mark(held, holder, id)); err != nil {
			return err
		}
	}
	return statedir.Move(b.path(taken, id), b.path(open, id))
}

// Offered puts back a message that is about to be shown to a reader who confirms it later. Any other reader gets it flagged.
// If the flag can't be written, the message must not be shown.
func (c *Claim) Offered() error {
	defer c.Release()
	if c.Message.Redelivered {
		return nil
	}
	return c.box.dir.Explain(statedir.Touch(c.box.mark(repeats, c.Message.ID)))
}

// Release puts back a message of which the reader has seen nothing.
func (c *Claim) Release() {
	defer c.lock.Release()
	_ = statedir.Rename(c.box.path(taken, c.Message.ID), c.box.path(inbox, c.Message.ID))
	c.box.relist()
}

// Requeue puts back a message that the reader may or may not have seen, also after Delivered.
func (c *Claim) Requeue() {
	c.lock.Release()
	if lock, err := c.box.lock(context.Background(), c.Message.ID); err == nil {
		defer lock.Release()
		// On a full disk the repeat can't be counted. A rename needs no room, and Recover takes the message from there.
		if id := c.Message.ID; c.box.repeat(id) != nil {
			_ = statedir.Rename(c.box.path(open, id), c.box.path(taken, id))
		}
	}
}

// repeat offers a message again, flagged, or sends it back once that has happened too often. The caller holds its lock.
func (b *Box) repeat(id string) error {
	m, from, err := b.find(id)
	if err != nil || from == inbox {
		return err
	}
	if b.other(m.From).Outcome(id) != nil {
		return b.finish(m)
	}
	count, _ := strconv.Atoi(statedir.ReadLine(b.mark(repeats, id)))
	if count >= MaxRepeats {
		return b.sendBack(m, ReasonReaderDied)
	}
	// The count comes first: a crash may flag a message needlessly, but never repeat it unflagged.
	if err := b.dir.Write(b.mark(repeats, id), []byte(strconv.Itoa(count+1)+"\n")); err != nil {
		return err
	}
	b.unmark(id)
	defer b.relist()
	return statedir.Rename(b.path(from, id), b.path(inbox, id))
}

// Recover offers again what dead readers have left: messages that they were
// writing out, and questions of holders for which alive returns false.
func (b *Box) Recover(alive func(holder string) bool) {
	retry := func(id, still string) {
		if lock, err := b.tryLock(id); err == nil {
			defer lock.Release()
			if statedir.Exists(still) {
				_ = b.repeat(id)
			}
		}
	}
	for _, id := range b.ids(taken) {
		retry(id, b.path(taken, id))
	}
	for _, holder := range statedir.Names(b.mark(held)) {
		if alive(holder) {
			continue
		}
		for _, id := range statedir.Names(b.mark(held, holder)) {
			if statedir.Exists(b.path(open, id)) {
				retry(id, b.mark(held, holder, id))
			} else {
				_ = os.Remove(b.mark(held, holder, id))
			}
		}
		_ = os.Remove(b.mark(held, holder))
	}
}

// Held counts the unanswered questions that come again if their holders die.
func (b *Box) Held() (count int) {
	for _, holder := range statedir.Names(b.mark(held)) {
		count += len(statedir.Names(b.mark(held, holder)))
	}
	return count
}

// WithReaders counts the mail that comes again if all readers die: what they hold, and what they are writing out.
func (b *Box) WithReaders() int { return b.Held() + len(b.ids(taken)) }

// Dismiss makes a holder's questions delivered for good, as it ends in good order.
func (b *Box) Dismiss(holder string) { _ = os.RemoveAll(b.mark(held, holder)) }

func (b *Box) unmark(id string) {
	for _, holder := range statedir.Names(b.mark(held)) {
		_ = syscall.Unlink(b.mark(held, holder, id))
	}
}
