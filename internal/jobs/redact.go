package jobs

import (
	"io"
	"strings"

	"session-bridge/internal/text"
)

// redactor replaces the value of each credential with its variable's name.
type redactor struct {
	*strings.Replacer
	// longest is the length of the longest credential.
	longest int
}

func (e environ) redactor() (r redactor) {
	var pairs []string
	for _, key := range []string{
		"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN",
		"ANTHROPIC_FOUNDRY_API_KEY", "AWS_BEARER_TOKEN_BEDROCK", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN",
	} {
		// A very short value is a placeholder for a gateway, and would match ordinary words.
		if value := e.get(key); len(value) >= 8 {
			pairs, r.longest = append(pairs, value, "$"+key), max(r.longest, len(value))
		}
	}
	r.Replacer = strings.NewReplacer(pairs...)
	return r
}

// write decodes and redacts t piece by piece. What it writes is valid UTF-8.
func (r redactor) write(w io.Writer, t longText) error {
	// The end of a piece may be the start of a credential, so it waits for the next.
	var held string
	for len(t) > 0 {
		var piece string
		piece, t = t.cut(decodeStep)
		piece, held = r.Replace(held+piece), ""
		if len(t) > 0 {
			end := max(0, len(piece)-r.longest)
			piece, held = piece[:end], piece[end:]
		}
		if _, err := io.WriteString(w, piece); err != nil {
			return err
		}
	}
	return nil
}

// line is the start of s as oneLine gives it, without credentials.
func (r redactor) line(s string, limit int) string { return oneLine(r.Replace(s), limit) }

// brief is line for a text that may be too long to decode whole.
func (r redactor) brief(t longText, limit int) string {
	return r.line(t.head(limit+remarkBytes+r.longest), limit)
}

// oneLine is the start of s with its spacing collapsed, harmless to show.
func oneLine(s string, limit int) string {
	return text.ForModel(text.Excerpt(strings.Join(strings.Fields(s), " "), limit))
}
