package peers

import (
	"cmp"
	"math/rand/v2"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

const maxName = 64

// CheckName refuses what can't be a session's name.
func CheckName(name string) error {
	if len(name) > maxName || strings.Trim(name, ".") == "" || strings.ContainsFunc(name, func(r rune) bool { return !statedir.NameRune(r) }) {
		return fault.New(fault.InvalidArgument, `"%s" can't be a session's name`, text.Excerpt(name, 80)).
			WithHint("A name is 1 to 64 letters, digits, dots, underscores or hyphens, such as %s.", FitName(name))
	}
	return nil
}

// FitName maps any text to a valid name: "Mój projekt" becomes Moj-projekt.
func FitName(s string) string { return cmp.Or(fitName(s), "session") }

// fitTitle bounds the name that a user has given a client.
func fitTitle(title string) string { return text.Head(strings.TrimSpace(title), 200) }

// fitName is FitName that gives "" if nothing of the text is left.
func fitName(s string) string {
	unaccented := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFD.String(s))
	words := strings.FieldsFunc(unaccented, func(r rune) bool { return !statedir.NameRune(r) })
	return strings.Trim(text.Head(strings.Join(words, "-"), maxName), ".-")
}

func withSuffix(name, suffix string) string {
	suffix = text.Head("-"+suffix, maxName/2)
	return text.Head(name, maxName-len(suffix)) + suffix
}

// newID starts with a letter, since the bash plugin's jq would read all digits as a number.
func newID() string {
	const letters, digits = "abcdefghijklmnopqrstuvwxyz", "0123456789"
	id := []byte{letters[rand.IntN(len(letters))]}
	for len(id) < 6 {
		id = append(id, (letters + digits)[rand.IntN(len(letters+digits))])
	}
	return string(id)
}
