package mesh

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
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
	// LinesLeftOut counts those that LogFilter.Abridged has dropped.
	LinesLeftOut int `json:"-"`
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
	// The files of a message that no reader has seen go when it is withdrawn.
	if record.State == mailbox.Withdrawn && len(message.Attachments) > 0 && !statedir.Exists(message.Attachments[0].Path) {
		message.Attachments = nil
	}
	if record.State == mailbox.Answered || record.State == mailbox.Undeliverable {
		if outcome := mailbox.Open(m.Dir, mailbox.Owner{ID: message.From}).OutcomeHeader(message.ID); outcome != nil {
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
	// Another program's answer counts only once we have seen it.
	for m := range me.box.FromOthers() {
		me.handleControl(m)
	}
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
	// Abridged keeps only the start of each text, or of its lines that match, as a list shows them.
	Abridged bool
}

// Log returns the session's mail, oldest first.
func (me *Member) Log(ctx context.Context, filter LogFilter) ([]Record, error) {
	boxes := me.boxes()
	own := func(id string) bool { return id == me.ID || slices.Contains(me.Earlier, id) }
	return me.mesh.readLog(ctx, mailbox.Newest(boxes, nil), filter, own)
}

// readLog reads only as many messages as the filter needs. own says whose log it is. Its peers are the other sides.
func (m *Mesh) readLog(ctx context.Context, newest iter.Seq[mailbox.Listed], filter LogFilter, own func(id string) bool) ([]Record, error) {
	names, records := &names{registry: m.Registry}, []Record{}
	wanted := strings.TrimPrefix(filter.Peer, "@")
	is := func(id string, called ...string) bool {
		return !own(id) && slices.ContainsFunc(append(called, id, names.of(id)), func(name string) bool { return strings.EqualFold(name, wanted) })
	}
	peerSeen := wanted == ""
	for listed := range newest {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if header := listed.Header; wanted != "" && !is(header.To) && !is(header.From, peers.FitPeerName(header.Sender())) {
			continue
		}
		peerSeen = true
		message := listed.Whole()
		if message == nil || !text.ContainsFold(message.Content, filter.Grep) {
			continue
		}
		record := m.record(ctx, listed.Box, message, names)
		if record.Outgoing = own(message.From); filter.Abridged {
			message.Content, record.LinesLeftOut = abridge(message.Content, filter.Grep)
		}
		if records = append(records, record); len(records) == filter.Last {
			break
		}
	}
	if !peerSeen {
		if _, err := m.resolve(wanted); err != nil {
			return nil, err
		}
	}
	slices.Reverse(records)
	return records, nil
}

// abridge returns a copy of the first lines that hold grep, so that the whole text can be freed.
func abridge(content, grep string) (start string, linesLeftOut int) {
	const mostLines, longestLine = 6, 2000
	var kept strings.Builder
	shown := 0
	for line := range strings.Lines(strings.TrimRight(content, "\r\n")) {
		if shown == mostLines || !text.ContainsFold(line, grep) {
			linesLeftOut++
			continue
		}
		if shown++; shown > 1 {
			kept.WriteByte('\n')
		}
		kept.WriteString(text.Head(strings.TrimRight(line, "\r\n"), longestLine))
	}
	return kept.String(), linesLeftOut
}

// Traffic returns the newest n messages that our sessions have sent, abridged and oldest first.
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
		if message = mailbox.Open(m.Dir, mailbox.Owner{ID: message.From}).Sent(message.ID); message != nil {
			message.Content, _ = abridge(message.Content, "")
			records = append(records, m.record(ctx, boxes[0], message, names))
		}
	}
	return records
}
