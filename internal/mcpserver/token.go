package mcpserver

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"io/fs"
	"os"

	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
)

// shortestToken keeps an emptied or truncated file from opening the server to anyone.
const shortestToken = 26

// Token is the secret that HTTP clients present. One serves all of a user's servers.
type Token struct{ Dir statedir.Dir }

// Path is the file that holds it.
func (t Token) Path() string { return t.Dir.TokenFile() }

// Rotate replaces the token. Running servers want the new one from their next request on.
func (t Token) Rotate() error { return t.Dir.Write(t.Path(), newToken()) }

// Ensure makes the token unless it is there, and refuses one that is no secret.
func (t Token) Ensure() error {
	if !statedir.Exists(t.Path()) {
		staged, err := t.Dir.Stage(newToken(), true)
		if err != nil {
			return err
		}
		defer os.Remove(staged)
		// A link, since two servers that start together must end up with the same token.
		if err := t.Dir.Link(staged, t.Path()); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	const hint = "Make a new one: bridge mcp --rotate-token"
	if info, err := os.Lstat(t.Path()); err == nil && info.Mode().Perm()&0o077 != 0 {
		return fault.New(fault.Denied, "other users can read the token in %s", t.Path()).WithHint(hint)
	}
	if len(statedir.ReadLine(t.Path())) < shortestToken {
		return fault.New(fault.Failed, "%s holds no usable token", t.Path()).WithHint(hint)
	}
	return nil
}

func (t Token) matches(presented string) bool {
	current := statedir.ReadLine(t.Path())
	return len(current) >= shortestToken && subtle.ConstantTimeCompare([]byte(current), []byte(presented)) == 1
}

func newToken() []byte { return []byte(rand.Text() + rand.Text() + "\n") }
