package mailbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// The limits of one message's attachments.
const (
	MaxAttached    = 64 << 20
	MaxAttachments = 20
	// maxAttachmentName leaves room for a number, within the 255 bytes of a file's name.
	maxAttachmentName = 200
)

// Attachment is a copy of a file, which lies in the recipient's history for as long as its message does.
type Attachment struct {
	Name  string `json:"name"`
	Bytes int64  `json:"bytes"`
	// Path is worked out whenever a message is read. What its file says there counts for nothing.
	Path string `json:"path"`
}

// Attachments are a message's files.
type Attachments []Attachment

// UnmarshalJSON implements json.Unmarshaler. Another program may mean something else by the key, so a value that is
// no valid list of ours counts as no attachments, and its message is still delivered.
func (a *Attachments) UnmarshalJSON(data []byte) error {
	var list []Attachment
	if *a = nil; json.Unmarshal(data, &list) == nil && validAttachments(list) {
		*a = list
	}
	return nil
}

func validAttachments(list []Attachment) bool {
	if len(list) == 0 || len(list) > MaxAttachments {
		return false
	}
	var total int64
	for i, each := range list {
		repeated := slices.ContainsFunc(list[:i], func(other Attachment) bool { return strings.EqualFold(other.Name, each.Name) })
		if total += each.Bytes; repeated || len(each.Name) > 255 || each.Name != fitFileName(each.Name) || each.Bytes < 0 || each.Bytes > MaxAttached || total > MaxAttached {
			return false
		}
	}
	return true
}

// fitFileName replaces whatever could lead out of a folder, or break a line.
func fitFileName(name string) string {
	if name == "" || name == "." || name == ".." {
		return "file"
	}
	return strings.Map(func(r rune) rune {
		if r == '/' || r == '\\' || r == utf8.RuneError || text.Line(string(r)) != string(r) || r == '\t' {
			return '_'
		}
		return r
	}, name)
}

// attachmentList ends the text in a message's file, for readers that know nothing of attachments.
func attachmentList(attachments []Attachment) string {
	var list strings.Builder
	for i, each := range attachments {
		if i == 0 {
			list.WriteByte('\n')
		}
		fmt.Fprintf(&list, "\nAttached: %s", each.Path)
	}
	return list.String()
}

// attachmentFolder is in this Box, as the message's recipient.
func (b *Box) attachmentFolder(id string) string { return b.dir.History(b.ID, "attachments", id) }

func (b *Box) attachedBytes(id string) (bytes int64) {
	for _, name := range statedir.Names(b.attachmentFolder(id)) {
		bytes += statedir.Size(filepath.Join(b.attachmentFolder(id), name))
	}
	return bytes
}

// Staged are durable copies of files, ready to go with any number of messages. Its zero value has none.
type Staged struct{ files []Attachment }

// Add copies a file. Names that come twice get a number.
func (s *Staged) Add(dir statedir.Dir, name string, content io.Reader) error {
	room := MaxAttached - s.size()
	path, size, err := dir.StageFrom(io.LimitReader(content, room+1), true)
	if err != nil {
		return dir.Explain(err)
	}
	s.files = append(s.files, Attachment{s.freeName(name), size, path})
	if size > room || len(s.files) > MaxAttachments {
		return TooMuchAttached()
	}
	// Several recipients share one copy, so none may change it.
	return dir.Explain(os.Chmod(path, 0o400))
}

func (s Staged) size() (bytes int64) {
	for _, each := range s.files {
		bytes += each.Bytes
	}
	return bytes
}

// TooMuchAttached is the error for files that are over the limits.
func TooMuchAttached() error {
	return fault.New(fault.TooLarge, "the attachments are over the limit of %d MiB, or %d files, for one message", MaxAttached>>20, MaxAttachments).
		WithHint("Nothing was sent. Send fewer at a time, or give their paths in the text.")
}

func (s *Staged) freeName(wanted string) string {
	wanted = fitFileName(text.Tail(strings.ToValidUTF8(wanted, "_"), maxAttachmentName))
	extension, name := filepath.Ext(wanted), wanted
	for n := 2; slices.ContainsFunc(s.files, func(other Attachment) bool { return strings.EqualFold(other.Name, name) }); n++ {
		name = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(wanted, extension), n, extension)
	}
	return name
}

// Discard removes the copies. Messages that have been sent keep theirs.
func (s Staged) Discard() {
	for _, each := range s.files {
		_ = os.Remove(each.Path)
	}
}

// Attach gives a message its files. They are whole and durable before the message can be sent.
// If it never is, Prune removes them.
func (b *Box) Attach(m *Message, staged Staged) error {
	if m.Attachments = nil; len(staged.files) == 0 {
		return nil
	}
	folder := b.other(m.To).attachmentFolder(m.ID)
	for _, each := range staged.files {
		m.Attachments = append(m.Attachments, Attachment{each.Name, each.Bytes, filepath.Join(folder, each.Name)})
	}
	if len(m.Content)+len(attachmentList(m.Attachments)) > MaxText {
		return fault.New(fault.TooLarge, "the text, with the list of its attachments, is over the limit of 4 MiB").WithHint("Nothing was sent. Attach the text as a file.")
	}
	err := os.RemoveAll(folder)
	for i, each := range staged.files {
		err = errors.Join(err, b.dir.Link(each.Path, m.Attachments[i].Path))
	}
	for _, made := range []string{folder, filepath.Dir(folder), b.dir.History(m.To)} {
		err = errors.Join(err, statedir.SyncFolder(made))
	}
	if err != nil {
		_ = os.RemoveAll(folder)
	}
	return b.dir.Explain(err)
}

// placeAttachments gives the attachments of a message that has been read their true paths.
func (b *Box) placeAttachments(m *Message) {
	if len(m.Attachments) > 0 && !statedir.SafeName(m.To) {
		m.Attachments = nil
	}
	for i := range m.Attachments {
		m.Attachments[i].Path = filepath.Join(b.other(m.To).attachmentFolder(m.ID), m.Attachments[i].Name)
	}
}

// pruneAttachments removes the files of messages that are gone, or were never sent. It returns how many messages keep theirs.
func (b *Box) pruneAttachments() (left int) {
	for _, id := range statedir.Names(b.attachmentFolder("")) {
		_, found := b.locate(id)
		if found || time.Since(statedir.ModTime(b.attachmentFolder(id))) < statedir.TempMaxAge || os.RemoveAll(b.attachmentFolder(id)) != nil {
			left++
		}
	}
	_ = os.Remove(b.attachmentFolder(""))
	return left
}
