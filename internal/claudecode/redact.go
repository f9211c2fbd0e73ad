package claudecode

import (
	"io"
	"strings"
)

// Redactor replaces the value of each credential with its variable's name.
type Redactor struct {
	*strings.Replacer
	// longest is the length of the longest credential.
	longest int
}

// Redactor knows the credentials in the environment.
func (e Environ) Redactor() (r Redactor) {
	var pairs []string
	for _, key := range []string{
		"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN",
		"ANTHROPIC_FOUNDRY_API_KEY", "AWS_BEARER_TOKEN_BEDROCK", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN",
	} {
		// A very short value is a placeholder for a gateway, and would match ordinary words.
		if value := e.Get(key); len(value) >= 8 {
			pairs, r.longest = append(pairs, value, "$"+key), max(r.longest, len(value))
		}
	}
	r.Replacer = strings.NewReplacer(pairs...)
	return r
}

// Copy decodes and redacts t piece by piece. What it writes is valid UTF-8.
func (r Redactor) Copy(w io.Writer, t LongText) error {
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

// Head is t.Head without credentials. It may be longer than limit, and the caller cuts it.
func (r Redactor) Head(t LongText, limit int) string { return r.Replace(t.Head(limit + r.longest)) }
