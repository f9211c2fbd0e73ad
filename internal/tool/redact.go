package tool

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"session-bridge/internal/text"
)

// privateArguments carry somebody's words or code, in whichever tool.
var privateArguments = []string{"text", "prompt", "oldText", "newText", "keys", "code", "expression", "params", "args", "grep", "summary"}

// maxLogged is more arguments than any tool has. It keeps a call with unknown ones from filling the log.
const maxLogged = 40

// redact returns arguments as the audit log may hold them. What is private, or unknown, is reduced to its size.
func (t *Tool) redact(arguments map[string]any) map[string]any {
	fields := jsonFields(t.input)
	logged := make(map[string]any, len(arguments))
	for name, value := range arguments {
		if len(logged) == maxLogged {
			break
		}
		field, known := fields[name]
		words, isText := value.(string)
		if !isText {
			encoded, _ := json.Marshal(value)
			words = string(encoded)
		}
		switch {
		case (!known && name != peerArgument) || field.Tag.Get("private") != "" || slices.Contains(privateArguments, name):
			value = fmt.Sprintf("(%s)", text.Count(len(words), "byte"))
		case name == "url":
			value = withoutCredentials(words)
		case len(words) > 200:
			value = text.Excerpt(words, 200)
		}
		logged[text.Head(name, 40)] = value
	}
	return logged
}

func withoutCredentials(address string) string {
	// Without the slashes, the user in me:secret@host would pass for a scheme.
	if !strings.Contains(address, "://") && !strings.HasPrefix(address, "data:") && !strings.HasPrefix(address, "about:") {
		return strings.TrimPrefix(withoutCredentials("http://"+address), "http://")
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return "(not a URL)"
	}
	parsed.User, parsed.RawQuery, parsed.Fragment, parsed.Opaque = nil, "", "", text.Head(parsed.Opaque, 20)
	return text.Excerpt(parsed.String(), 200)
}
