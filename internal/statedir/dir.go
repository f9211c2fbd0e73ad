// Package statedir finds the folder that holds all state, and writes files in
// it so that a reader sees a whole file or none.
package statedir

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"session-bridge/internal/fault"
)

// FormatVersion is the version of the layout in docs/format.md.
const FormatVersion = 1

// NewerFormat is the code for a state folder that a later release has written.
const NewerFormat fault.Code = "newer_format"

// Private modes keep other users out; that is the only boundary there is.
const (
	DirMode  = 0o700
	FileMode = 0o600
)

// Dir is the absolute path of the state folder, which need not exist yet.
type Dir string

// Find returns BRIDGE_DIR, else ~/.claude/session-bridge. It refuses a folder whose format this release does not know.
func Find(getenv func(string) string) (Dir, error) {
	path := getenv("BRIDGE_DIR")
	if path == "" {
		if getenv("HOME") == "" {
			return "", fault.New(fault.Failed, "there is no state folder, because HOME is not set").WithHint("Set HOME or BRIDGE_DIR.")
		}
		path = filepath.Join(getenv("HOME"), ".claude", "session-bridge")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return Dir(path), Dir(path).checkFormat()
}

// CheckAbsolute warns of a relative BRIDGE_DIR, with which each working folder has a mesh of its own. It gives nil for any other.
func CheckAbsolute(getenv func(string) string) *fault.Error {
	path := getenv("BRIDGE_DIR")
	if path == "" || filepath.IsAbs(path) {
		return nil
	}
	hint := "Set it to an absolute path."
	if strings.HasPrefix(path, "~") {
		hint += " Only a shell expands ~, and only outside quotes."
	}
	return fault.New(fault.InvalidConfig, "BRIDGE_DIR is the relative path %q, so sessions in other folders can't see this one", path).
		WithHint("%s", hint)
}

func (d Dir) checkFormat() error {
	path := d.formatFile()
	data, err := ReadFile(path, 64)
	if Missing(err) {
		return nil
	} else if err != nil {
		return d.Explain(err)
	}
	if err := d.checkOwner(os.Geteuid()); err != nil {
		return err
	}
	version, err := strconv.Atoi(strings.Trim(string(data), "\ufeff \t\r\n"))
	if err != nil {
		return fault.New(fault.Failed, "%s does not hold a format version", path).
			WithHint("If no newer bridge has used this folder, write %d into that file.", FormatVersion)
	}
	if version > FormatVersion {
		return fault.New(NewerFormat, "%s has format %d, which is newer than this bridge knows (%d)", d, version, FormatVersion).
			WithHint("Upgrade bridge, or set BRIDGE_DIR to another folder. Nothing was changed.")
	}
	return nil
}

// checkOwner keeps root out of a folder that a user has set up, who could read none of the files that root made there.
// The modes keep everybody else out.
func (d Dir) checkOwner(user int) error {
	var stat syscall.Stat_t
	if user != 0 || syscall.Stat(d.formatFile(), &stat) != nil || stat.Uid == 0 {
		return nil
	}
	return fault.New(fault.Denied, "the state folder %s belongs to the user %d, who could not read what root writes there", d, stat.Uid).
		WithHint("Nothing was done. Run this as that user (sudo -u '#%d' …), or give root a folder of its own with BRIDGE_DIR.", stat.Uid)
}

// Init creates the folder with its format version, unless that is there.
func (d Dir) Init() error {
	if Exists(d.formatFile()) {
		return nil
	}
	return d.WriteDurably(d.formatFile(), []byte(strconv.Itoa(FormatVersion)+"\n"))
}

// Explain turns a refusal by the file system into an error that says what to
// do. Other errors, and nil, pass through.
func (d Dir) Explain(err error) error {
	if _, coded := errors.AsType[*fault.Error](err); coded {
		return err
	}
	switch {
	case errors.Is(err, syscall.EROFS), errors.Is(err, fs.ErrPermission):
		return fault.New(fault.ReadOnly, "the state folder %s can't be written: %w", d, err).
			WithHint("Claude Code's Bash sandbox makes it read-only: use the MCP tools there (mesh_ask, mesh_send, mesh_reply). Elsewhere, check the folder's owner and modes.")
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), errors.Is(err, syscall.EFBIG):
		return fault.New(fault.Failed, "there is no room in the state folder %s: %w", d, err).WithHint("Free some space and try again.")
	}
	return err
}

// Digest stands for a path or other text in a file's name. It is part of the format.
func Digest(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:12])
}
