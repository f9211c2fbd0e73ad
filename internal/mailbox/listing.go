package mailbox

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"session-bridge/internal/statedir"
)

// listing remembers the inbox in order, so that draining it lists it once and not once a message.
type listing struct {
	queue []*entry
	byID  map[string]*entry
}

type entry struct {
	id string
	at time.Time
	// header is the message without its text, once it has been read.
	header atomic.Pointer[Message]
	gone   atomic.Bool
}

// Waiting yields the messages in the inbox now, oldest first, without their text. Bad files are set aside on the way.
func (b *Box) Waiting() iter.Seq[*Message] {
	return func(yield func(*Message) bool) { b.each(b.list(), yield) }
}

// FromOthers is Waiting for only those files that another program has named. It reads none of ours.
func (b *Box) FromOthers() iter.Seq[*Message] {
	return func(yield func(*Message) bool) {
		for _, id := range slices.DeleteFunc(b.ids(inbox), sortsByTime) {
			if m := b.admit(id, b.readHeader); m != nil && !yield(m) {
				return
			}
		}
	}
}

// Backlog is Waiting for a reader that stops at the first message that it can
// claim. It lists the inbox only once the last listing is used up, and may yield a message twice.
func (b *Box) Backlog() iter.Seq[*Message] {
	return func(yield func(*Message) bool) {
		b.mu.Lock()
		for len(b.listing.queue) > 0 && b.listing.queue[0].gone.Load() {
			b.listing.queue = b.listing.queue[1:]
		}
		queue := b.listing.queue
		b.mu.Unlock()
		if b.each(queue, yield) {
			b.each(b.list(), yield)
		}
	}
}

func (b *Box) each(queue []*entry, yield func(*Message) bool) (finished bool) {
	for _, e := range queue {
		if e.gone.Load() {
			continue
		}
		if e.header.Load() == nil {
			m := b.admit(e.id, b.readHeader)
			if m == nil {
				e.gone.Store(true)
				continue
			}
			e.header.Store(m)
		}
		if !yield(e.header.Load()) {
			return false
		}
	}
	return true
}

// forget drops a message that has left the inbox from the listing.
func (b *Box) forget(id string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if e := b.listing.byID[id]; e != nil {
		e.gone.Store(true)
	}
}

// relist makes the next reader list the inbox, since a message has gone back into it.
func (b *Box) relist() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.listing.queue = nil
}

// list reads the inbox. A listing that overlaps two sends may show the second
// without the first, so it trusts only what predates it or was listed before.
func (b *Box) list() []*entry {
	b.mu.Lock()
	defer b.mu.Unlock()
	for again := true; ; again = false {
		began, ids := time.Now(), b.ids(inbox)
		next := listing{byID: make(map[string]*entry, len(ids))}
		for _, id := range ids {
			e := b.listing.byID[id]
			listed := e != nil && !e.gone.Load()
			if !listed {
				if e = b.newEntry(id); e == nil {
					continue
				}
			}
			if next.byID[e.id] = e; listed || e.at.Before(began) {
				next.queue = append(next.queue, e)
			}
		}
		slices.SortFunc(next.queue, func(a, b *entry) int { return cmp.Or(a.at.Compare(b.at), strings.Compare(a.id, b.id)) })
		b.listing = next
		if !again || len(next.queue) == len(next.byID) {
			return next.queue
		}
	}
}

// newEntry orders our own files by their names. Others' are read at once, and ordered by their modification times.
func (b *Box) newEntry(id string) *entry {
	if at, ours := idTime(id); ours {
		return &entry{id: id, at: at}
	}
	at := statedir.ModTime(b.path(inbox, id))
	m := b.admit(id, b.readHeader)
	if m == nil {
		return nil
	}
	e := &entry{id: m.ID, at: at}
	e.header.Store(m)
	return e
}

// writerGrace is how long a file may look cut short before it counts as broken.
const writerGrace = 250 * time.Millisecond

// admit reads a file in the inbox and makes its name its id. It sets a bad file aside, and then returns nil.
func (b *Box) admit(name string, read func(place, string) (*Message, error)) *Message {
	path := b.path(inbox, name)
	m, err := read(inbox, name)
	for deadline := time.Now().Add(writerGrace); errors.Is(err, errUnfinished) && time.Now().Before(deadline) && time.Since(statedir.ModTime(path)) < writerGrace; {
		time.Sleep(writerGrace / 10)
		m, err = read(inbox, name)
	}
	if err == nil && m.ID != name {
		if statedir.Exists(b.path(inbox, m.ID)) {
			err = errors.New("another file has the same id")
		} else if statedir.Rename(path, b.path(inbox, m.ID)) != nil {
			return nil
		}
	}
	if err != nil {
		b.setAside(path, err)
		return nil
	}
	return m
}

func (b *Box) setAside(path string, why error) {
	// Running out of descriptors or memory says nothing about the file.
	if statedir.Missing(why) || errors.Is(why, syscall.EMFILE) || errors.Is(why, syscall.ENFILE) || errors.Is(why, syscall.ENOMEM) {
		return
	}
	if aside, _ := b.dir.Quarantine(b.ID, path, why.Error()); aside.Path != "" && b.OnSetAside != nil {
		b.OnSetAside(aside)
	}
}

// Pending counts the mail that waits for a reader, without pings. It changes nothing, so it suits any session's box.
func (b *Box) Pending() (count int) {
	for _, id := range b.ids(inbox) {
		if sortsByTime(id) && b.ours() {
			count++
		} else if m, err := b.readHeader(inbox, id); err == nil && !m.Type.Traits().Hidden && (m.Status == "pending" || b.ours()) {
			count++
		}
	}
	return count
}
