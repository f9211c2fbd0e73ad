package jobs

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
)

// pageSize bounds a page as JSON, so that with the status it fits what a model may be shown.
const pageSize = 24_000

// Page is a piece of a finished job's output.
type Page struct {
	Text string
	// Next is the cursor of the next page, or "" on the last.
	Next string
	// Partial says that the job gave no result, and the output is all that it said on the way.
	Partial bool
	// Size is the whole output's, in bytes.
	Size int64
}

// Page returns a finished job with the page at cursor, or the first for "".
func (s *Service) Page(id, cursor string) (Status, Page, error) {
	r, err := s.store.current(id)
	if err != nil {
		return Status{}, Page{}, err
	}
	if !r.Job.State.Finished() {
		return r.Status, Page{}, notFinished(r.Job)
	}
	offset, err := r.offsetOf(cursor)
	if err != nil {
		return r.Status, Page{}, err
	}
	name := partialFile
	if r.HasResult {
		name = resultFile
	}
	page := Page{Partial: !r.HasResult}
	file, err := statedir.Open(s.store.path(id, name), os.O_RDONLY)
	if statedir.Missing(err) && page.Partial {
		return r.Status, page, nil
	} else if err != nil {
		return r.Status, page, err
	}
	defer file.Close()
	if page.Size, err = file.Seek(0, io.SeekEnd); err != nil {
		return r.Status, page, err
	}
	data := make([]byte, pageSize+utf8.UTFMax)
	n, err := file.ReadAt(data, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return r.Status, page, err
	}
	n = fitPage(data[:n])
	// A runner that was killed may have left half a character at the very end.
	page.Text = strings.ToValidUTF8(string(data[:n]), "\uFFFD")
	if end := offset + int64(n); end < page.Size {
		page.Next = r.cursorAt(end)
	}
	return r.Status, page, nil
}

// fitPage returns the length of the whole characters of data that take at most pageSize bytes as JSON.
func fitPage(data []byte) int {
	end := 0
	for room := pageSize; end < len(data); {
		c, length := utf8.DecodeRune(data[end:])
		switch {
		case c == '"' || c == '\\' || c == '\n' || c == '\t':
			room -= 2
		case c < ' ' || strings.ContainsRune("<>&\u2028\u2029\uFFFD", c):
			room -= len(`\u0000`)
		default:
			room -= length
		}
		if room < 0 {
			break
		}
		end += length
	}
	return end
}

// cursorAt signs an offset with the job's own key, so that an edited cursor, or
// another job's, can't land inside a character or skip text unnoticed.
func (r *record) cursorAt(offset int64) string {
	mac := hmac.New(sha256.New, []byte(r.CursorKey))
	fmt.Fprint(mac, offset)
	return fmt.Sprintf("%d-%x", offset, mac.Sum(nil)[:8])
}

func (r *record) offsetOf(cursor string) (int64, error) {
	number, _, _ := strings.Cut(cursor, "-")
	offset, _ := strconv.ParseInt(number, 10, 64)
	if cursor != "" && cursor != r.cursorAt(offset) {
		return 0, fault.New(InvalidCursor, "%.60q is not a cursor of %s", cursor, r.Job.ID).
			WithHint("Pass next_cursor unchanged, or leave the cursor out to start over.")
	}
	return offset, nil
}
