package mailbox

import (
	"cmp"
	"context"
	"os"
	"strings"

	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
)

// This file looks at a recipient's waiting mail before a send: to bound it, and to keep its order when the clock steps back.

// InboxFull is the code for a recipient that has too much unread mail.
const InboxFull fault.Code = "inbox_full"

// BytesPerMessage is how much of a large message counts as one more towards an inbox's limit.
const BytesPerMessage = 100 << 10

// shortBacklog is how many files are counted afresh at each send. Past it, a tally spares every sender that.
const shortBacklog = 64

// backlog is what waits in an inbox.
type backlog struct {
	weight int64
	// newest is the greatest id of our form, or "".
	newest string
}

func weightOf(bytes int64) int64 { return 1 + bytes/BytesPerMessage }

// tally is a file whose size is at least the backlog's weight. It starts with the newest id.
func (b *Box) tally() string { return b.dir.History(b.ID, "backlog") }

// ComposeInTurn is Compose for a message that must come after all that waits for its recipient, and fit beside that.
// A limit of 0 is none.
func (b *Box) ComposeInTurn(to string, kind Type, content string, files Staged, limit int) (*Message, error) {
	recipient, m := b.other(to), b.Compose(to, kind, content)
	weight := weightOf(int64(len(content)) + files.size())
	waiting, long := recipient.backlog(int64(limit) - weight)
	// One message always fits, however low the limit.
	if limit > 0 && waiting.weight > 0 && waiting.weight+weight > int64(limit) {
		return nil, fault.New(InboxFull, "the recipient's unread mail is at the limit of %d messages, of which a large one counts as several", limit).
			WithHint("Nothing was sent. Wait until it has read some, withdraw yours, or raise the limit: bridge config inboxLimit N")
	}
	if m.ID <= waiting.newest {
		m.ID = idAfter(waiting.newest, m.ID)
	}
	if long {
		recipient.addToTally(m.ID, weight)
	}
	return m, b.Attach(m, files)
}

// ComposeNotice is ComposeInTurn for what bridge itself has to tell a session, which no limit refuses.
func (b *Box) ComposeNotice(to string, kind Type, content string) *Message {
	notice, _ := b.ComposeInTurn(to, kind, content, Staged{}, 0) // Without a limit or files it can't fail.
	return notice
}

// backlog is exact if it is short, or if its weight is over room.
func (b *Box) backlog(room int64) (waiting backlog, long bool) {
	// What the relay has forwarded lies in taken until it has been read.
	inInbox, inTaken := statedir.SomeNames(b.Inbox(), shortBacklog), statedir.SomeNames(b.folder(taken), shortBacklog)
	if files := len(inInbox) + len(inTaken); files == 0 {
		return waiting, false
	} else if files < shortBacklog {
		if files >= shortBacklog/2 {
			_ = os.Remove(b.tally()) // It would be out of date by the time that it is needed again.
		}
		return b.measure(idsOf(inInbox), idsOf(inTaken)), false
	}
	tallied := b.readTally()
	if tallied.newest != "" && (room < 0 || tallied.weight <= room) {
		return tallied, true
	}
	waiting = b.measure(b.ids(inbox), b.ids(taken))
	waiting.newest = max(waiting.newest, tallied.newest)
	_ = b.dir.Write(b.tally(), []byte(cmp.Or(waiting.newest, newID())+strings.Repeat(" ", int(waiting.weight))))
	return waiting, true
}

// readTally returns a zero backlog if the tally is missing or damaged.
func (b *Box) readTally() backlog {
	file, err := statedir.Open(b.tally(), os.O_RDONLY)
	if err != nil {
		return backlog{}
	}
	defer file.Close()
	newest := make([]byte, idLength)
	_, _ = file.ReadAt(newest, 0)
	if !sortsByTime(string(newest)) {
		return backlog{}
	}
	return backlog{statedir.Size(b.tally()) - int64(idLength), string(newest)}
}

// measure weighs the messages with these ids, together with their attachments.
func (b *Box) measure(inInbox, inTaken []string) (waiting backlog) {
	keepsReadMail := !b.ours()
	hasAttachments := statedir.Exists(b.attachmentFolder(""))
	for p, ids := range map[place][]string{inbox: inInbox, taken: inTaken} {
		for _, id := range ids {
			if keepsReadMail {
				if m, err := b.readHeader(p, id); err != nil || m.Status != "pending" {
					continue
				}
			}
			bytes := statedir.Size(b.path(p, id))
			if bytes > maxFile {
				bytes = 0 // It is no message, and the next reader sets it aside.
			} else if hasAttachments {
				bytes += b.attachedBytes(id)
			}
			waiting.weight += weightOf(bytes)
			if sortsByTime(id) {
				waiting.newest = max(waiting.newest, id)
			}
		}
	}
	return waiting
}

// addToTally never lowers the newest id, whichever sender comes last. A failure only makes the tally low.
func (b *Box) addToTally(id string, weight int64) {
	if lock, err := b.lock(context.Background(), "backlog"); err == nil {
		defer lock.Release()
	}
	file, err := statedir.Open(b.tally(), os.O_WRONLY)
	if err != nil {
		return
	}
	defer file.Close()
	tallied := b.readTally()
	_, _ = file.WriteAt([]byte(max(id, tallied.newest)), 0)
	_ = file.Truncate(int64(idLength) + tallied.weight + weight)
}
