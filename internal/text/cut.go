package text

import (
	"fmt"
	"unicode/utf8"
)

// Head returns at most the first limit bytes of s, without splitting a character.
func Head(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	end := max(limit, 0)
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end]
}

// Tail returns at most the last limit bytes of s, without splitting a character.
func Tail(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	start := len(s) - max(limit, 0)
	for start < len(s) && !utf8.RuneStart(s[start]) {
		start++
	}
	return s[start:]
}

// Excerpt is the start of s as one escaped line, with an ellipsis if s has more than limit bytes.
func Excerpt(s string, limit int) string {
	if len(s) <= limit {
		return Line(s)
	}
	return Line(Head(s, limit)) + "…"
}

// Count writes a number with its noun, which takes an s unless the number is 1.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
