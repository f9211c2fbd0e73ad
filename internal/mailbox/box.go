// Package mailbox keeps messages as durable files, and says truly what became of each.
//
// A message's place is its state. It waits in the inbox, lies in taken while a
// reader writes it out, in open as a delivered question, and at last in
// received. Every step is one rename, made under the message's lock, so any
// number of processes may send and read at once, and be killed at any instant.
package mailbox

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"session-bridge/internal/filelock"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// Owner is the session that a Box belongs to, as its messages name it.
type Owner struct{ ID, Name, Project string }

// Box is one session's mail. It is safe for concurrent use.
type Box struct {
	Owner
	// OnSetAside, if set, hears of each bad file that is moved to quarantine.
	OnSetAside func(statedir.SetAside)

	dir statedir.Dir

	mu      sync.Mutex
	listing listing
}

// Open returns a session's Box. It touches no file.
func Open(dir statedir.Dir, owner Owner) *Box { return &Box{Owner: owner, dir: dir} }

func (b *Box) other(id string) *Box { return Open(b.dir, Owner{ID: id}) }

// place is a folder of message files, as a path with the session's id left out.
type place struct {
	// kept says that the folder is in the history, which outlasts the session.
	kept bool
	name string
}

var (
	inbox    = place{false, "inbox"}
	taken    = place{false, "taken"}
	open     = place{true, "open"}
	received = place{true, "received"}
	sent     = place{true, "sent"}
	// outcomes holds the answer to, or the return of, each message that the session sent, under that message's id.
	outcomes = place{true, "outcomes"}
	// withdrawn holds sent messages that were taken back unseen, and closed a mark for each that was taken back later.
	withdrawn = place{true, "withdrawn"}
	closed    = place{true, "closed"}
)

// stages are its recipient's places, in the order in which a message passes through them.
var stages = [...]place{inbox, taken, open, received}

func (b *Box) folder(p place) string {
	if p.kept {
		return b.dir.History(b.ID, p.name)
	}
	return b.dir.Session(b.ID, p.name)
}

func (b *Box) path(p place, id string) string { return b.folder(p) + "/" + id + ".json" }

// Inbox is the folder to watch for new mail.
func (b *Box) Inbox() string { return b.folder(inbox) }

// ours tells a session that follows these rules from one that only shares the inbox's format.
func (b *Box) ours() bool { return statedir.Exists(b.folder(received)) }

func (b *Box) ids(p place) []string { return idsOf(statedir.Names(b.folder(p))) }

// idsOf returns the ids of the message files among names, which it overwrites.
func idsOf(names []string) []string {
	ids := names[:0]
	for _, name := range names {
		if id, ok := strings.CutSuffix(name, ".json"); ok && name[0] != '.' {
			ids = append(ids, id)
		}
	}
	return ids
}

func (b *Box) read(p place, id string) (*Message, error) {
	data, err := statedir.ReadFile(b.path(p, id), maxFile)
	if err != nil {
		return nil, err
	}
	return b.parse(p, id, data)
}

func (b *Box) parse(p place, id string, data []byte) (*Message, error) {
	m, err := Parse(id, data)
	if err != nil {
		return nil, err
	}
	if p != sent {
		m.To = b.ID
	}
	b.placeAttachments(m)
	return m, nil
}

// locate finds a message that the session got. It checks the stages in order, so only a message that moves
// backwards can be missed. A further pass finds that.
func (b *Box) locate(id string) (place, bool) {
	for range 3 {
		for _, p := range stages {
			if statedir.Exists(b.path(p, id)) {
				return p, true
			}
		}
	}
	return place{}, false
}

func lockName(id string) string { return "message/" + id }

func (b *Box) tryLock(id string) (*filelock.Lock, error) {
	return filelock.Try(b.dir.LockFile(b.ID), lockName(id))
}

// lockTimeout bounds the wait for a reader that is stuck writing a message out.
const lockTimeout = 10 * time.Second

func (b *Box) lock(ctx context.Context, id string) (*filelock.Lock, error) {
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	return filelock.Wait(ctx, b.dir.LockFile(b.ID), lockName(id))
}

// Compose makes a message from this session, ready to be sent.
func (b *Box) Compose(to string, kind Type, content string) *Message {
	return &Message{
		ID: newID(), From: b.ID, To: to, Type: kind, Timestamp: time.Now().UTC().Format(time.RFC3339), Status: "pending", Content: content,
		Metadata: Metadata{Urgency: "normal", FromProject: text.Line(b.Project), FromName: b.Name},
	}
}

// ErrNoInbox says that the recipient has stopped.
var ErrNoInbox = errors.New("the recipient has no inbox")

// Send returns once the message would survive a power cut in its recipient's inbox.
func (b *Box) Send(m *Message) error { return b.dir.Explain(b.send(m, b.path(sent, m.ID))) }

// DropUnsent removes the record that a sender has left if it died in Send. The caller knows that the message never arrived.
func (b *Box) DropUnsent(id string) {
	if statedir.SafeName(id) {
		_ = os.Remove(b.path(sent, id))
	}
}

// send writes the sender's records first: a message must not arrive, and be
// answered, before its sender knows it. One that fails leaves no record.
func (b *Box) send(m *Message, records ...string) error {
	data, err := m.Encode()
	if err != nil {
		return err
	}
	temp, err := b.dir.Stage(data, true)
	if err != nil {
		return err
	}
	for _, record := range records {
		if err == nil {
			err = b.dir.Link(temp, record)
		}
	}
	target := b.other(m.To).path(inbox, m.ID)
	if err == nil {
		if err = statedir.Rename(temp, target); statedir.Missing(err) {
			err = ErrNoInbox
		}
	}
	if err != nil {
		for _, path := range append(records, temp) {
			_ = os.Remove(path)
		}
		return err
	}
	// A recipient that stops just now has already sent the message back.
	if err := statedir.SyncFolder(filepath.Dir(target)); !statedir.Missing(err) {
		return err
	}
	return nil
}
