package capture

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"session-bridge/internal/text"
)

// A field is secret by its name. Passwords count only in what a page sends,
// since a response's "password" is what the server has against it.
var (
	tokenWords    = []string{"accesstoken", "refreshtoken", "idtoken", "authtoken", "sessiontoken", "clientsecret", "apikey"}
	passwordWords = []string{"password", "passwd", "passphrase", "pwd"}
)

func namesToken(name string) bool { return hasAny(name, tokenWords) }

func namesSecret(name string) bool {
	return namesToken(name) || hasAny(name, passwordWords) || strings.EqualFold(name, "pass") || strings.EqualFold(name, "pw")
}

func hasAny(name string, words []string) bool {
	name = strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(name), "_", ""), "-", "")
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}

// Each pattern captures a field's name, and then its value.
var (
	queryField     = lazyPattern(`(?:^|[?&#])([\w.%\[\]-]+)=([^&#\s"]+)`)
	jsonField      = lazyPattern(`"([\w.-]+)"\s*:\s*"((?:[^"\\]|\\.)+)"`)
	multipartField = lazyPattern(`; name="([^"]+)"\r\n\r\n([^\r]+)`)
	urlPassword    = lazyPattern(`(://[^\s/?#:]*:)[^\s/?#]+@`)
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func maskFields(s string, pattern *regexp.Regexp, secret func(name string) bool) string {
	var out strings.Builder
	copied := 0
	for _, at := range pattern.FindAllStringSubmatchIndex(s, -1) {
		if secret(s[at[2]:at[3]]) {
			out.WriteString(s[copied:at[4]] + masked)
			copied = at[5]
		}
	}
	return out.String() + s[copied:]
}

// maskSent hides the passwords and tokens in a form or in JSON.
func maskSent(body string) string {
	for _, pattern := range []*regexp.Regexp{queryField(), jsonField(), multipartField()} {
		body = maskFields(body, pattern, namesSecret)
	}
	return body
}

// maskReceived hides the tokens in a form or in JSON.
func maskReceived(body string) string {
	if !namesToken(body) { // Most bodies, and the patterns take long on a large one.
		return body
	}
	return maskFields(maskFields(body, queryField(), namesToken), jsonField(), namesToken)
}

// MaskURL hides the passwords and tokens in a URL, or in a text that quotes some.
func MaskURL(address string) string {
	if strings.Contains(address, "@") {
		address = urlPassword().ReplaceAllString(address, "${1}xxxxx@")
	}
	if strings.Contains(address, "=") {
		address = maskFields(address, queryField(), namesSecret)
	}
	return address
}

// ShortURL is a URL fit for one line of a listing.
func ShortURL(address string) string { return text.Excerpt(MaskURL(text.Head(address, urlBytes)), 200) }
