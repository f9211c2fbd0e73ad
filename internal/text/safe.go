// Package text escapes other people's words where they are shown: in a
// terminal, in a table, and in what a model reads.
package text

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Printable spells out control characters, direction overrides and invalid
// bytes. Newlines and tabs stay, and so does a CR before a newline.
func Printable(s string) string { return spellOut(s, true) }

// Line is Printable for a single line: line breaks and tabs are spelled out too.
func Line(s string) string { return spellOut(s, false) }

func spellOut(s string, multiline bool) string {
	var out strings.Builder
	copied := 0
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		invalid := r == utf8.RuneError && size == 1
		layout := multiline && (r == '\n' || r == '\t' || strings.HasPrefix(s[i:], "\r\n"))
		if invalid || (isControl(r) && !layout) {
			out.WriteString(s[copied:i])
			out.WriteString(spelling(s[i], r, size))
			copied = i + size
		}
		i += size
	}
	if copied == 0 {
		return s
	}
	return out.String() + s[copied:]
}

func isControl(r rune) bool {
	return unicode.IsControl(r) || (r >= 0x2028 && r <= 0x202e) || (r >= 0x2066 && r <= 0x2069)
}

func spelling(first byte, r rune, size int) string {
	switch {
	case r == '\n':
		return `\n`
	case r == '\r':
		return `\r`
	case r == '\t':
		return `\t`
	case size == 1:
		return fmt.Sprintf(`\x%02x`, first)
	}
	return fmt.Sprintf(`\u%04x`, r)
}

// clientTag matches the tags in which Claude Code wraps its own notices.
// Other tags are left alone, so that quoted code stays real code.
var clientTag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)<(\s*/?\s*(?:system[-_]\w|system\s*>|task-(?:notification|id)|cross-session-|teammate-message|` +
		`(?:local-)?command-(?:name|message|args|stdout|stderr|caveat)|bash-(?:input|stdout|stderr)|` +
		`hook_(?:context|prompt)|untrusted_context|(?:environment|session)_context|user_instructions|turn_aborted|` +
		`user-prompt-submit-hook|persisted-output|function_(?:calls|results)|tool_(?:use|result)|antml:))`)
})

// ForModel is Printable, and also escapes the client's own markup.
func ForModel(s string) string {
	s = Printable(s)
	if !strings.Contains(s, "<") {
		return s
	}
	return clientTag().ReplaceAllString(s, "&lt;$1")
}

// Fence puts ForModel's text in a code fence that nothing inside can close.
func Fence(s string) string {
	s = ForModel(s)
	longest, run := 2, 0
	for i := range len(s) {
		if s[i] != '`' {
			run = 0
			continue
		}
		run++
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + strings.TrimSuffix(s, "\n") + "\n" + fence
}
