package mesh

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"session-bridge/internal/fault"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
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

	mesh   *Mesh
	filter LogFilter
	// seen is nil before the first read.
	seen map[string]bool
}

// AllMail returns a reader at the start of the history. The filter's Peer matches either side of a message.
func (m *Mesh) AllMail(filter LogFilter) *MailReader {
	filter.Peer = strings.TrimPrefix(filter.Peer, "@")
	return &MailReader{mesh: m, filter: filter}
}

// Next returns the mail that is new since the last call, oldest first. The filter's Last bounds only the first call.
func (r *MailReader) Next(ctx context.Context) ([]Record, error) {
	first, names := r.seen == nil, &names{registry: r.mesh.Registry}
	if first {
		r.seen = map[string]bool{}
	}
	holders, records, timed := r.unseen(), []Record{}, 0
	peerSeen := r.filter.Peer == ""
	// The newest come first, so that a short log reads few files.
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(holders))) {
		if r.seen[id] = true; first && r.filter.Last > 0 && timed >= r.filter.Last && mailbox.SortsByTime(id) {
			continue
		}
		box, message := readFrom(holders[id], id)
		if message == nil || message.Type.Traits().Hidden || !r.involvesPeer(message, names) {
			continue
		}
		if peerSeen = true; text.ContainsFold(message.Content, r.filter.Grep) {
			record := r.mesh.record(ctx, box, message, names)
			record.Outgoing = message.From == r.Only
			if records = append(records, record); mailbox.SortsByTime(id) {
				timed++
			}
		}
	}
	if first && !peerSeen {
		if _, err := r.mesh.resolve(r.filter.Peer); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(records, func(a, b Record) int { return cmp.Or(a.Time().Compare(b.Time()), strings.Compare(a.ID, b.ID)) })
	if first && r.filter.Last > 0 {
		records = records[max(0, len(records)-r.filter.Last):]
	}
	return records, nil
}

// unseen maps the id of each new message to the boxes that hold it.
func (r *MailReader) unseen() map[string][]*mailbox.Box {
	boxes := []*mailbox.Box{mailbox.Open(r.mesh.Dir, mailbox.Owner{ID: r.Only})}
	if r.Only == "" {
		boxes = r.mesh.everyBox()
	}
	holders := map[string][]*mailbox.Box{}
	for _, box := range boxes {
		for _, id := range box.IDs() {
			if !r.seen[id] {
				holders[id] = append(holders[id], box)
			}
		}
	}
	return holders
}

// readFrom prefers the recipient's copy, since the sender files its own before the message arrives.
func readFrom(boxes []*mailbox.Box, id string) (*mailbox.Box, *mailbox.Message) {
	for _, read := range []func(*mailbox.Box, string) *mailbox.Message{(*mailbox.Box).Received, (*mailbox.Box).Sent} {
		for _, box := range boxes {
			if message := read(box, id); message != nil {
				return box, message
			}
		}
	}
	return nil, nil
}

func (r *MailReader) involvesPeer(message *mailbox.Message, names *names) bool {
	return r.filter.Peer == "" || slices.ContainsFunc(
		[]string{message.From, message.To, names.of(message.From), names.of(message.To), peers.FitPeerName(message.Sender())},
		func(called string) bool { return strings.EqualFold(called, r.filter.Peer) })
}
