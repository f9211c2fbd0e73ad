package mesh

import (
	"cmp"
	"context"
	"slices"

	"session-bridge/internal/fault"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/statedir"
)

// This file reads mail across sessions, for the person who owns them all.

// Names returns a function that names a session, also a stopped one. For one that is forgotten it gives the id.
func (m *Mesh) Names() func(id string) string { return (&names{registry: m.Registry}).of }

// looksEverywhere reports whether a person is asking, and has named no session.
func (m *Mesh) looksEverywhere() bool { return m.ForPerson && m.identity().Explicit == "" }

// LogOwner returns the session whose log this process reads. For a person in a folder with no session, or several, that is nil.
func (m *Mesh) LogOwner(ctx context.Context) (*Member, error) {
	me, err := m.Observe(ctx, true)
	if m.looksEverywhere() && (fault.Is(err, fault.NotStarted) || fault.Is(err, fault.Ambiguous)) {
		return nil, nil
	}
	return me, err
}

// FindRecord is Member.Record for this process's session. A person also finds the messages of every other.
func (m *Mesh) FindRecord(ctx context.Context, id string) (Record, error) {
	me, err := m.LogOwner(ctx)
	if err != nil {
		return Record{}, err
	} else if me != nil {
		if record, err := me.Record(ctx, id); !fault.Is(err, fault.NotFound) || !m.looksEverywhere() {
			return record, err
		}
	} else if !statedir.SafeName(id) {
		return Record{}, noSuchMessage(id)
	}
	for _, box := range m.everyBox() {
		if message := cmp.Or(box.Sent(id), box.Received(id)); message != nil {
			record := m.record(ctx, box, message, &names{registry: m.Registry})
			record.Outgoing = false
			return record, nil
		}
	}
	return Record{}, fault.New(fault.NotFound, "no session has a message %s", id).WithHint("`bridge log --all` lists the messages that are kept.")
}

// everyBox opens the boxes of the sessions that are here, and of those that have left a history.
func (m *Mesh) everyBox() (boxes []*mailbox.Box) {
	ids := append(m.Registry.IDs(), statedir.Names(m.Dir.Histories())...)
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		boxes = append(boxes, mailbox.Open(m.Dir, mailbox.Owner{ID: id}))
	}
	return boxes
}

// MailReader gives every session's mail, each message once. Reading delivers nothing.
type MailReader struct {
	// Only, if set, is the id of the one session whose mail is read.
	Only string

	mesh    *Mesh
	filter  LogFilter
	seen    map[string]bool
	started bool
}

// AllMail returns a reader at the start of the history. The filter's Peer matches either side of a message.
func (m *Mesh) AllMail(filter LogFilter) *MailReader {
	return &MailReader{mesh: m, filter: filter, seen: map[string]bool{}}
}

// Next returns the mail that is new since the last call, oldest first. The filter's Last bounds only the first call.
func (r *MailReader) Next(ctx context.Context) ([]Record, error) {
	filter := r.filter
	if r.started {
		filter.Last = 0
	}
	boxes := []*mailbox.Box{mailbox.Open(r.mesh.Dir, mailbox.Owner{ID: r.Only})}
	if r.Only == "" {
		boxes = r.mesh.everyBox()
	}
	records, err := r.mesh.readLog(ctx, mailbox.Newest(boxes, r.seen), filter, func(id string) bool { return id == r.Only })
	// A peer that was there at the start may have been forgotten since.
	if r.started && fault.Is(err, fault.NotFound) {
		err = nil
	}
	r.started = true
	return records, err
}
