package activity

import (
	"slices"
	"strings"
	"unicode"

	"session-bridge/internal/text"
)

const questionMarks = "?？؟"

// LastQuestion returns the line with which a model's last words ask its user something, or "". That is their last line
// of prose, which a list of choices may follow.
func LastQuestion(words string) string {
	lines := strings.Split(text.Tail(words, 4*MaxWords), "\n")
	for _, line := range slices.Backward(lines) {
		switch line = strings.TrimSpace(line); {
		case strings.HasPrefix(line, "```"):
			return ""
		case asks(line):
			return line
		case line != "" && !isListItem(line):
			return ""
		}
	}
	return ""
}

func isListItem(line string) bool {
	marker, _, _ := strings.Cut(line, " ")
	label, numbered := strings.CutSuffix(strings.Replace(strings.Trim(marker, "*("), ")", ".", 1), ".")
	return marker == "-" || marker == "*" || marker == "•" || (numbered && (len(label) == 1 || strings.Trim(label, "0123456789") == ""))
}

// asks looks for a question mark that ends a sentence, outside code.
func asks(line string) bool {
	for i, prose := range strings.Split(line, "`") {
		if i%2 == 1 {
			continue
		}
		for word := range strings.FieldsSeq(prose) {
			word = strings.TrimRightFunc(word, func(r rune) bool {
				return !strings.ContainsRune(questionMarks, r) && !unicode.IsLetter(r) && !unicode.IsDigit(r)
			})
			// Chinese and Japanese put no space after theirs.
			if strings.TrimRight(word, questionMarks) != word || strings.Contains(word, "？") {
				return true
			}
		}
	}
	return false
}
