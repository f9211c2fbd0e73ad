package browser

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"session-bridge/internal/text"
)

// shownValueBytes bounds a field's value in a result.
const shownValueBytes = 200

// content is what a field holds.
type content struct {
	// Value is a text field's text, or the state of a checkbox or radio button.
	Value string `json:"value"`
	// Secret is set for a password, which no result may show.
	Secret bool `json:"secret"`
	// On is set only for a checkbox or radio button, and Options only for a select.
	On      *bool    `json:"on"`
	Options []string `json:"options"`
}

// content returns nil for what is no field, or has left the page.
func (o *op) content(control element) *content {
	held, _ := script[*content](o, control, "forms.content")
	return held
}

func (c content) String() string {
	length := text.Count(utf8.RuneCountInString(c.Value), "character")
	switch {
	case c.Options != nil:
		return quoteSome(c.Options)
	case c.On != nil:
		return c.Value
	case c.Secret:
		return length + ", not shown"
	case len(c.Value) > shownValueBytes:
		start, end := text.Head(c.Value, shownValueBytes/2), text.Tail(c.Value, shownValueBytes/2)
		return fmt.Sprintf("%q … %q (%s)", start, end, length)
	}
	return fmt.Sprintf("%q", c.Value)
}

// reformats reports whether a field holds the typed text with only its letter
// case changed or separators added, as a mask for a phone number leaves it.
func reformats(held, typed string) bool {
	rest := strings.ToLower(strings.TrimSpace(typed))
	for _, r := range strings.ToLower(held) {
		if after, ok := strings.CutPrefix(rest, string(r)); ok {
			rest = after
		} else if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return false
		}
	}
	return rest == ""
}
