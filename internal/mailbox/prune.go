package mailbox

import (
	"os"
	"strings"
	"time"

	"session-bridge/internal/statedir"
)

// Prune removes history from before the cutoff, and returns how many files are left. Waiting mail stays, and so does
// a question that can still be answered, with all that its asker needs to get the answer.
func (b *Box) Prune(cutoff time.Time) (left int) {
	keep := map[place]func(id string) bool{
		open: func(id string) bool {
			m, err := b.readHeader(open, id)
			return err == nil && !b.SenderGone(m) && !statedir.Exists(b.other(m.From).path(outcomes, id))
		},
		sent:     func(id string) bool { return b.stillOpen(id, cutoff) },
		outcomes: func(id string) bool { return statedir.Exists(b.path(sent, id)) },
	}
	for _, p := range []place{sent, open, received, outcomes, withdrawn, closed} {
		for _, name := range statedir.Names(b.folder(p)) {
			path, id := b.folder(p)+"/"+name, strings.TrimSuffix(name, ".json")
			if !statedir.ModTime(path).Before(cutoff) || (keep[p] != nil && keep[p](id)) || os.RemoveAll(path) != nil {
				left++
			}
		}
	}
	left += b.pruneAttachments()
	for _, id := range statedir.Names(b.mark(repeats)) {
		if _, found := b.locate(id); !found {
			_ = os.Remove(b.mark(repeats, id))
		}
	}
	if !statedir.Exists(b.Inbox()) {
		_ = os.Remove(b.tally())
	}
	// The bash plugin leaves its temporary files in the inbox when it is killed.
	for _, name := range statedir.Names(b.Inbox()) {
		path := b.Inbox() + "/" + name
		if !strings.HasSuffix(name, ".json") && b.ours() && time.Since(statedir.ModTime(path)) > statedir.TempMaxAge {
			_ = os.Remove(path)
		}
	}
	return left
}

// stillOpen reports whether a message that the session sent awaits a reader or an answer, or its answer is unread or new.
func (b *Box) stillOpen(id string, cutoff time.Time) bool {
	m, err := b.readHeader(sent, id)
	if err != nil || !statedir.Exists(b.Inbox()) {
		return false
	}
	if outcome, err := b.readHeader(outcomes, id); err == nil {
		return b.Queued(outcome.ID) || (outcome.Type == Response && !statedir.ModTime(b.path(outcomes, id)).Before(cutoff))
	}
	recipient := b.other(m.To)
	at, found := recipient.locate(id)
	return found && at != received && recipient.ours()
}
