package codex

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"session-bridge/internal/agent"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

func settingsPath(setup agent.Setup) string {
	return filepath.Join(home(setup.Program.Getenv), "config.toml")
}

// readSettings reads the user's config.toml, which need not exist. Only the client itself changes what that says.
func readSettings(setup agent.Setup, into any) error {
	place := settingsPath(setup)
	data, err := os.ReadFile(place)
	if err == nil {
		err = toml.Unmarshal(text.FromFile(data), into)
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if mistake, located := errors.AsType[*toml.DecodeError](err); located {
		line, _ := mistake.Position()
		place += fmt.Sprintf(", line %d,", line)
	}
	return fault.New(fault.Failed, "%s can't be read: %w", place, err).WithHint("It was left as it is. Correct it, and try again.")
}

// removeKeys has the client delete keys from its settings, for which it has no command.
func removeKeys(ctx context.Context, program agent.Program, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	var edits []object
	for _, path := range paths {
		edits = append(edits, object{"keyPath": path, "value": nil, "mergeStrategy": "replace"})
	}
	err := withOwnServer(ctx, program, func(s server) error { return s.call(ctx, "config/batchWrite", object{"edits": edits}, nil) })
	if err != nil {
		return fault.New(fault.Failed, "Codex CLI has kept its record of the plugin's hooks: %w", err).
			WithHint("In its config.toml, delete the tables under hooks.state that name %s.", pluginID)
	}
	return nil
}

// keepingEncoding runs a change of the client's to config.toml, and puts back the byte order mark and the CRLF line ends
// that it drops.
func keepingEncoding(setup agent.Setup, change func() error) error {
	before, _ := os.ReadFile(settingsPath(setup)) // A file that is missing has no encoding to keep.
	changeErr := change()
	saved, err := os.ReadFile(settingsPath(setup))
	if restored := withEncodingOf(before, saved); err == nil && !bytes.Equal(restored, saved) {
		// Writing in place keeps the file's mode, and a link to it.
		return errors.Join(changeErr, os.WriteFile(settingsPath(setup), restored, 0o600))
	}
	return changeErr
}

func withEncodingOf(before, saved []byte) []byte {
	mark, crlf, lf := []byte("\ufeff"), []byte("\r\n"), []byte("\n")
	if lines := bytes.Count(before, lf); lines > 0 && bytes.Count(before, crlf) == lines {
		saved = bytes.ReplaceAll(bytes.ReplaceAll(saved, crlf, lf), lf, crlf)
	}
	if bytes.HasPrefix(before, mark) && !bytes.HasPrefix(saved, mark) {
		saved = append(mark, saved...)
	}
	return saved
}
