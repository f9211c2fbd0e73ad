// Package secret hides passwords and tokens in text that others will see. It goes by names and well-known shapes,
// so it prevents accidents and is no guarantee.
package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Masked stands in place of a secret.
const Masked = "[masked]"

var (
	tokenWords    = []string{"accesstoken", "refreshtoken", "idtoken", "authtoken", "sessiontoken", "clientsecret", "apikey"}
	passwordWords = []string{"password", "passwd", "passphrase", "pwd"}
	// commandWords name secrets in variables and flags, where a name says less than in a protocol.
	commandWords = []string{"token", "secret", "credential", "privatekey", "accesskey"}
)

// NamesToken reports whether a field of that name holds a token.
func NamesToken(name string) bool { return hasAny(name, tokenWords) }

// NamesSecret reports whether a field of that name holds a token or a password.
func NamesSecret(name string) bool {
	return NamesToken(name) || hasAny(name, passwordWords) || strings.EqualFold(name, "pass") || strings.EqualFold(name, "pw")
}

func hasAny(name string, words []string) bool {
	name = strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(name), "_", ""), "-", "")
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}

// A Pattern captures a field's name, and then its value. It is compiled when it is first used.
type Pattern func() *regexp.Regexp

// NewPattern makes a Pattern of a regular expression with two groups.
func NewPattern(expression string) Pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// Mask hides the value of each field in s whose name is secret.
func (p Pattern) Mask(s string, isSecret func(name string) bool) string {
	var out strings.Builder
	copied := 0
	for _, at := range p().FindAllStringSubmatchIndex(s, -1) {
		if isSecret(s[at[2]:at[3]]) {
			out.WriteString(s[copied:at[4]] + Masked)
			copied = at[5]
		}
	}
	return out.String() + s[copied:]
}

// shellValue is one word of a command line.
const shellValue = `("[^"]*"?|'[^']*'?|[^\s"';&|]+)`

// The fields of queries and of JSON.
var (
	QueryField = NewPattern(`(?:^|[?&#])([\w.%\[\]-]+)=([^&#\s"]+)`)
	JSONField  = NewPattern(`"([\w.-]+)"\s*:\s*"((?:[^"\\]|\\.)+)"`)
)

var (
	urlPassword = NewPattern(`(://[^\s/?#:]*:)[^\s/?#]+@`)
	assignment  = NewPattern(`(?i)([\w.-]*(?:key|token|secret|pass|pwd|credential)[\w.-]*)=` + shellValue)
	option      = NewPattern(`(?i)(--[\w-]*(?:key|token|secret|pass|pwd|credential)[\w-]*) +` + shellValue)
	header      = NewPattern(`(?i)\b(authorization|cookie|[\w-]+-(?:key|token)): *([^"'\n]+)`)
	userOption  = NewPattern(`(?:^|\s)(-u|--user)[ =]["']?[^\s:"']*:([^\s"']+)`)
	knownShape  = NewPattern(`\b((?i:bearer) +|sk-|gh[opsur]_|github_pat_|glpat-|xox[abprs]-|npm_|AKIA|eyJ)([\w.+/=-]{16,})`)
)

// MaskURL hides the passwords and tokens in a URL, or in a text that quotes some.
func MaskURL(address string) string {
	if strings.Contains(address, "@") {
		address = urlPassword().ReplaceAllString(address, "${1}xxxxx@")
	}
	if strings.Contains(address, "=") {
		address = QueryField.Mask(address, NamesSecret)
	}
	return address
}

// MaskCommand hides the secrets in a shell's command line, or in a text that quotes one.
func MaskCommand(line string) string {
	isSecret := func(name string) bool {
		bare := strings.TrimLeft(name, "-")
		return NamesSecret(bare) || hasAny(bare, commandWords) || strings.HasSuffix(bare, "_KEY") || strings.HasSuffix(bare, "_PASS")
	}
	always := func(string) bool { return true }
	line = MaskURL(line)
	// Each pattern takes time to compile, which a hook would spend at every prompt.
	for _, rule := range []struct {
		needs    string
		pattern  Pattern
		isSecret func(string) bool
	}{{"=", assignment, isSecret}, {"--", option, isSecret}, {`"`, JSONField, isSecret}, {":", header, always}, {"-u", userOption, always}, {"", knownShape, always}} {
		if strings.Contains(line, rule.needs) {
			line = rule.pattern.Mask(line, rule.isSecret)
		}
	}
	return line
}
