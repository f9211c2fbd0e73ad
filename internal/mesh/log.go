package mesh

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
	"session-bridge/internal/text"
)

// Record is a message with what has become of it.
type Record struct {
	*mailbox.Message
	State mailbox.State `json:"state"`
	// ToName is the recipient's name, or its id once that is all that is known.
	ToName string `json:"toName"`
	// OutcomeID is the id of its answer or its return.
	OutcomeID string `json:"outcomeId,omitempty"`
	// Reason is why it was returned.
	Reason string `json:"reason,omitempty"`
	// Outgoing says that the session in whose log it stands has sent it.
	Outgoing bool `json:"outgoing"`
}

// names remembers the names of sessions by id.
type names struct {
	registry peers.Registry
	known    map[string]string
}

func (n *names) of(id string) string {
	if n.known == nil {
		n.known = map[string]string{}
	}
	if n.known[id] == "" {
		n.known[id] = cmp.Or(n.registry.Recall(id), &peers.Session{Name: id}).Name
	}
	return n.known[id]
}

func (m *Mesh) record(ctx context.Context, box *mailbox.Box, message *mailbox.Message, names *names) Record {
	record := Record{Message: message, State: box.StateOf(ctx, message), ToName: names.of(message.To), Outgoing: message.From == box.ID}
	if record.State == mailbox.Answered || record.State == mailbox.Undeliverable {
		if outcome := mailbox.Open(m.Dir, mailbox.Owner{ID: message.From}).Outcome(message.ID); outcome != nil {
			record.OutcomeID, record.Reason = outcome.ID, outcome.Metadata.Reason
		}
	}
	return record
}

// boxes are the session's own, after those of the stopped sessions that it follows on from.
func (me *Member) boxes() []*mailbox.Box {
	var boxes []*mailbox.Box
	for _, id := range me.Earlier {
		boxes = append(boxes, mailbox.Open(me.mesh.Dir, mailbox.Owner{ID: id}))
	}
	me.handleAllControl()
	return append(boxes, me.box)
}

// Record finds one message that the session sent or got, or that this process's own hidden session did.
func (me *Member) Record(ctx context.Context, id string) (Record, error) {
	boxes := me.boxes()
	if own, err := me.mesh.Registry.Find(ctx, me.mesh.identity()); err == nil && own.ID != me.ID {
		boxes = append(boxes, me.mesh.boxOf(own))
	}
	for _, box := range boxes {
		if message := cmp.Or(box.Sent(id), box.Received(id)); message != nil {
			return me.mesh.record(ctx, box, message, &names{registry: me.mesh.Registry}), nil
		}
	}
	return Record{}, noSuchMessage(id)
}

// LogFilter narrows a log. Its zero value keeps everything.
type LogFilter struct {
	// Peer is an id or a name, also one that a session has had earlier.
	Peer string
	// Grep is text that the message holds, in any letter case.
	Grep string
	// Last keeps only that many of the newest.
	Last int
}

// Log returns the session's mail, oldest first.
func (me *Member) Log(ctx context.Context, filter LogFilter) ([]Record, error) {
	names := &names{registry: me.mesh.Registry}
	wanted := strings.TrimPrefix(filter.Peer, "@")
	type found struct {
		box     *mailbox.Box
		message *mailbox.Message
	}
	var all []found
	peerSeen := false
	for _, box := range me.boxes() {
		for _, message := range box.History(func(m *mailbox.Message) bool {
			other, called := m.From, peers.FitPeerName(m.Sender())
			if m.From == box.ID {
				other, called = m.To, ""
			}
			if wanted != "" && other != wanted && !strings.EqualFold(called, wanted) && !strings.EqualFold(names.of(other), wanted) {
				return false
			}
			peerSeen = true
			return text.ContainsFold(m.Content, filter.Grep)
		}) {
			all = append(all, found{box, message})
		}
	}
	if wanted != "" && !peerSeen {
		if _, err := me.mesh.resolve(wanted); err != nil {
			return nil, err
		}
	}
	if filter.Last > 0 {
		all = all[max(0, len(all)-filter.Last):]
	}
	records := make([]Record, len(all))
	for i, each := range all {
		records[i] = me.mesh.record(ctx, each.box, each.message, names)
	}
	return records, nil
}

// Traffic returns the newest n messages that our sessions have sent, oldest first.
func (m *Mesh) Traffic(ctx context.Context, n int) []Record {
	var boxes []*mailbox.Box
	lastSent := map[*mailbox.Box]time.Time{}
	for _, id := range m.Registry.IDs() {
		box := mailbox.Open(m.Dir, mailbox.Owner{ID: id})
		boxes, lastSent[box] = append(boxes, box), box.LastSent()
	}
	slices.SortFunc(boxes, func(a, b *mailbox.Box) int { return lastSent[b].Compare(lastSent[a]) })
	var messages []*mailbox.Message
	for _, box := range boxes[:min(n, len(boxes))] {
		messages = append(messages, box.Latest(n)...)
	}
	slices.SortFunc(messages, func(a, b *mailbox.Message) int { return strings.Compare(a.ID, b.ID) })
	names := &names{registry: m.Registry}
	records := []Record{}
	for _, message := range messages[max(0, len(messages)-n):] {
		records = append(records, m.record(ctx, boxes[0], message, names))
	}
	return records
}
