package mailbox

import (
	"bytes"
	"os"
	"slices"
	"syscall"

	"session-bridge/internal/statedir"
)

// headerRoom is more than the keys before a message's text take, and than those after it usually do.
const headerRoom = 16 << 10

// readHeader reads a message without its text. That costs the same however long the text is.
func (b *Box) readHeader(p place, id string) (*Message, error) {
	data, err := statedir.ReadFile(b.path(p, id), 2*headerRoom)
	if !statedir.Missing(err) && err != nil {
		data, err = withoutText(b.path(p, id)), nil
	}
	if err != nil {
		return nil, err
	}
	m, err := b.parse(p, id, data)
	if err != nil {
		// The file is laid out in another way, or is a bad one.
		if m, err = b.read(p, id); err != nil {
			return nil, err
		}
	}
	m.Content = ""
	return m, nil
}

// withoutText joins the two ends of a file that Encode has written, or returns nil. A quote within the text is escaped,
// so neither key can be found there.
func withoutText(path string) []byte {
	const opening, closing = `"content":"`, `","inReplyTo":`
	size := statedir.Size(path)
	file, err := statedir.Open(path, os.O_RDONLY|syscall.O_NOFOLLOW)
	if err != nil {
		return nil
	}
	defer file.Close()
	head, tail := make([]byte, headerRoom), make([]byte, headerRoom)
	_, headErr := file.ReadAt(head, 0)
	_, tailErr := file.ReadAt(tail, size-headerRoom)
	start, end := bytes.Index(head, []byte(opening)), bytes.LastIndex(tail, []byte(closing))
	if headErr != nil || tailErr != nil || size > maxFile || start < 0 || end < 0 {
		return nil
	}
	return slices.Concat(head[:start+len(opening)], tail[end:])
}
