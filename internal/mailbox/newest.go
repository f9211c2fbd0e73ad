package mailbox

import (
	"cmp"
	"container/heap"
	"iter"
	"slices"
	"strings"

	"session-bridge/internal/statedir"
)

// Listed is a message of which only the header has been read.
type Listed struct {
	Header *Message
	// Box is one that holds it: the recipient's, if that is among those listed.
	Box *Box
}

// Whole reads the message with its text. It returns nil if that is gone.
func (l Listed) Whole() *Message {
	if l.Header.To == l.Box.ID {
		if m := l.Box.Received(l.Header.ID); m != nil {
			return m
		}
	}
	return l.Box.Sent(l.Header.ID)
}

// Newest yields the boxes' mail in both directions, newest first and each message once. It reads a file of ours only
// when it gets to that. It leaves out the ids that are in seen, if that is not nil, and adds to it all that it has listed.
func Newest(boxes []*Box, seen map[string]bool) iter.Seq[Listed] {
	return newestIn(boxes, []place{inbox, taken, open, received, sent}, seen)
}

// found is a message's file. Its key sorts by time, as an id of ours does.
type found struct {
	key, id string
	*source
}

// source is a listed folder. Of two files of one message, that with the lower rank counts.
type source struct {
	box   *Box
	place place
	rank  int
}

// newestFirst is a heap, so that a reader who wants only the newest does not pay for sorting the rest.
type newestFirst []found

func (h newestFirst) Len() int      { return len(h) }
func (h newestFirst) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h newestFirst) Less(i, j int) bool {
	return cmp.Or(strings.Compare(h[j].key, h[i].key), h[i].rank-h[j].rank) < 0
}
func (h *newestFirst) Push(file any) { *h = append(*h, file.(found)) }
func (h *newestFirst) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

func newestIn(boxes []*Box, places []place, seen map[string]bool) iter.Seq[Listed] {
	return func(yield func(Listed) bool) {
		var files newestFirst
		// The sender files its copy before the message arrives, so the recipient's comes first.
		for rank, p := range places {
			for _, box := range boxes {
				from, ids := &source{box, p, rank}, box.ids(p)
				files = slices.Grow(files, len(ids))
				for _, id := range ids {
					if !seen[id] {
						files = append(files, found{box.keyOf(p, id), id, from})
					}
				}
			}
		}
		for i := 0; seen != nil && i < len(files); i++ {
			seen[files[i].id] = true
		}
		yielded := map[string]bool{}
		for heap.Init(&files); len(files) > 0; {
			file := heap.Pop(&files).(found)
			if m := file.header(); m != nil && !yielded[m.ID] && !m.Type.Traits().Hidden {
				if yielded[m.ID] = true; !yield(Listed{m, file.box}) {
					return
				}
			}
		}
	}
}

// keyOf orders another program's message by its file's time. The bash plugin's timestamps are whole seconds, too
// coarse to put an answer after its question.
func (b *Box) keyOf(p place, id string) string {
	if sortsByTime(id) {
		return id
	}
	at := statedir.ModTime(b.path(p, id))
	if m, err := b.readHeader(p, id); err == nil && m.Time().Nanosecond() != 0 {
		at = m.Time()
	}
	return timeKey(at) + id
}

// header also finds a message that has moved on since it was listed.
func (f found) header() *Message {
	m, err := f.box.readHeader(f.place, f.id)
	if at := slices.Index(stages[:], f.place); statedir.Missing(err) && at >= 0 {
		if p, there := f.box.locate(f.id); there {
			m, _ = f.box.readHeader(p, f.id)
		}
	}
	return m
}
