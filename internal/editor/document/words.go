package document

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

func inWord(r rune) bool {
	return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

// WholeWord reports whether text[start:end] is no part of a longer identifier.
func WholeWord(text string, start, end int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:start])
	after, _ := utf8.DecodeRuneInString(text[end:])
	return !inWord(before) && !inWord(after)
}

// Occurrences returns the offsets where word occurs as a whole word.
func Occurrences(text, word string) (offsets []int) {
	for from := 0; word != ""; {
		skipped := strings.Index(text[from:], word)
		if skipped < 0 {
			break
		}
		start := from + skipped
		if from = start + len(word); WholeWord(text, start, from) {
			offsets = append(offsets, start)
		}
	}
	return offsets
}

// WordAt returns the identifier that touches offset, if any, and where it starts.
func WordAt(text string, offset int) (word string, start int) {
	start = len(strings.TrimRightFunc(text[:offset], inWord))
	end := len(text) - len(strings.TrimLeftFunc(text[offset:], inWord))
	return text[start:end], start
}

// WordStarts returns the offset of every identifier in text.
func WordStarts(text string) (offsets []int) {
	inside := false
	for offset, r := range text {
		if inWord(r) && !inside {
			offsets = append(offsets, offset)
		}
		inside = inWord(r)
	}
	return offsets
}
