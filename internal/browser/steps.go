package browser

import "strings"

const textPrefix = "text="

// A step is one part of a target: a CSS selector, or else a label to look for.
type step struct {
	Selector string `json:"selector,omitempty"`
	Text     string `json:"text,omitempty"`
}

// parseSteps cuts a target at each >>> outside quotes. A label may be quoted, and a quote within it is no quote.
func parseSteps(target string) (steps []step) {
	for more := true; more; {
		label, isText := strings.CutPrefix(strings.TrimSpace(target), textPrefix)
		if label = strings.TrimSpace(label); !isText {
			var selector string
			selector, target, more = cutStep(target)
			steps = append(steps, step{Selector: selector})
			continue
		}
		if quoted, rest, found := cutStep(label); isQuoted(strings.TrimSpace(quoted)) {
			quoted = strings.TrimSpace(quoted)
			label, target, more = quoted[1:len(quoted)-1], rest, found
		} else {
			label, target, more = strings.Cut(label, ">>>")
		}
		steps = append(steps, step{Text: strings.TrimSpace(label)})
	}
	return steps
}

func isQuoted(s string) bool {
	return len(s) >= 2 && (s[0] == '"' || s[0] == '\'') && strings.IndexByte(s[1:], s[0]) == len(s)-2
}

// cutStep is strings.Cut for the first >>> outside quotes.
func cutStep(target string) (first, rest string, found bool) {
	quote := byte(0)
	for i := 0; i < len(target); i++ {
		switch c := target[i]; {
		case c == '\\':
			i++
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '"' || c == '\'':
			quote = c
		case strings.HasPrefix(target[i:], ">>>"):
			return target[:i], target[i+3:], true
		}
	}
	return target, "", false
}
