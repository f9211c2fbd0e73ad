package document

import (
	"crypto/sha256"
	"encoding/binary"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

// Edit replaces the bytes from Start up to End with New.
type Edit = udiff.Edit

// Apply makes edits that don't overlap. Insertions at one offset keep their order.
func Apply(text string, edits []Edit) (string, error) { return udiff.Apply(text, edits) }

// SmallEdits is LineEdits without what each edit would leave as it is, so that
// cursors stay put. No edit splits a character or a CRLF.
func SmallEdits(before, after string) []Edit {
	edits := LineEdits(before, after)
	for i, edit := range edits {
		old := before[edit.Start:edit.End]
		head := 0
		for head < len(old) && head < len(edit.New) && old[head] == edit.New[head] {
			head++
		}
		for !boundary(old, head) || !boundary(edit.New, head) {
			head--
		}
		tail := 0
		for head+tail < len(old) && head+tail < len(edit.New) && old[len(old)-1-tail] == edit.New[len(edit.New)-1-tail] {
			tail++
		}
		for !boundary(old, len(old)-tail) || !boundary(edit.New, len(edit.New)-tail) {
			tail--
		}
		edits[i] = Edit{Start: edit.Start + head, End: edit.End - tail, New: edit.New[head : len(edit.New)-tail]}
	}
	return edits
}

func boundary(text string, offset int) bool {
	return offset == 0 || offset == len(text) || (utf8.RuneStart(text[offset]) && text[offset-1:offset+1] != "\r\n")
}

// WithLF turns every CRLF into LF.
func WithLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// WithBreaksOf gives text the kind of line break that most of model's lines have.
func WithBreaksOf(model, text string) string {
	switch breaks := strings.Count(model, "\n"); {
	case breaks == 0:
		return text
	case 2*strings.Count(model, "\r\n") > breaks:
		return strings.ReplaceAll(WithLF(text), "\n", "\r\n")
	}
	return WithLF(text)
}

// Version is a positive number that follows from the text alone, so that it
// holds across processes and editors. The kind of line break does not count.
func Version(text string) int {
	sum := sha256.Sum256([]byte(WithLF(text)))
	return max(1, int(binary.BigEndian.Uint32(sum[:])>>1))
}
