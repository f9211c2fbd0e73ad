package jobs

import (
	"strings"

	"session-bridge/internal/claudecode"
	"session-bridge/internal/text"
)

// redactor shortens the client's texts for a job's record, and keeps credentials out of it.
type redactor struct{ claudecode.Redactor }

func (r redactor) line(s string, limit int) string { return oneLine(r.Replace(s), limit) }

// brief is line for a text that may be too long to decode whole. It decodes more, since spacing will be collapsed.
func (r redactor) brief(t claudecode.LongText, limit int) string {
	return oneLine(r.Head(t, limit+excerptBytes), limit)
}

// oneLine is the start of s with its spacing collapsed, escaped for display.
func oneLine(s string, limit int) string {
	return text.ForModel(text.Excerpt(strings.Join(strings.Fields(s), " "), limit))
}
