package agent

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// Installer is an Agent that `bridge install` sets up, wherever a program of its name is on PATH.
type Installer interface {
	// Release describes the agent's releases.
	Release() Release
	// Install may run again at any time. It reports what it did, and what the user must still confirm.
	Install(ctx context.Context, setup Setup, report func(line string)) error
	// Uninstall leaves only the user's own settings. The program may be gone, and its path is then "".
	Uninstall(ctx context.Context, setup Setup, report func(line string)) error
	// Check returns the first thing that keeps the agent's clients from being peers, or nil.
	Check(ctx context.Context, setup Setup) *Problem
}

// Release says which of an agent's versions bridge is tested with.
type Release struct {
	// Title is the product's name, and Tested the version that the tests run.
	Title, Tested string
}

// Problem is what is wrong with an installation, or not done yet.
type Problem struct{ Detail, Fix string }

// ProblemOf is the Problem that an error describes.
func ProblemOf(err error) *Problem { return &Problem{Detail: err.Error(), Fix: fault.From(err).Hint} }

// NotInstalled is the Problem of an agent that bridge has not been installed for, or only in an earlier version.
func NotInstalled(name string) *Problem {
	return &Problem{Detail: "bridge is not installed for it, or needs updating", Fix: "Run `bridge install --agent " + name + "`."}
}

// Setup is what an installation is made of.
type Setup struct {
	Program Program
	// Launcher is the script that runs bridge when it is given to /bin/sh. Its path outlasts upgrades.
	Launcher string
	// Folder is for the agent's files, and is removed after Uninstall.
	Folder string
	// Version is bridge's, and Instructions are what a model is told of it.
	Version, Instructions string
	// Unasked names the tools that run without the user's approval, and Asked those that need it. ForPerson are those
	// that no rule may approve: the server asks by itself unless a DialogOpened has shown that a person was asked.
	Unasked, Asked, ForPerson []string
}

// Made reports whether a folder is Folder, or was that under another XDG_DATA_HOME.
func (s Setup) Made(folder string) bool {
	return strings.HasSuffix(folder, filepath.Join("/", filepath.Base(filepath.Dir(s.Folder)), filepath.Base(s.Folder)))
}

// NameTaken is the error for something of the user's that has the name which bridge needs.
func NameTaken(what string) error {
	return fault.New(fault.Failed, "%s was not made by `bridge install`", what).WithHint("It was left as it is. To use bridge there, rename or remove it, and install again.")
}

// CheckOwn returns NameTaken for a file that does not begin as ours do.
func CheckOwn(path, header string) error {
	if data, err := os.ReadFile(path); err == nil && !strings.HasPrefix(string(text.FromFile(data)), header) {
		return NameTaken(path)
	}
	return nil
}

// HookCommand answers one of the named agent's events.
func (s Setup) HookCommand(name string) []string {
	return []string{"/bin/sh", s.Launcher, "hook", "--agent", name}
}

// HookLine is HookCommand for a shell. It does nothing without the launcher, for which /bin/sh may exit with 2, and
// that would block the user's prompt or tool.
func (s Setup) HookLine(name string) string {
	words := s.HookCommand(name)
	words[1] = text.ShellWord(words[1])
	return "test ! -r " + words[1] + " || exec " + strings.Join(words, " ")
}

// ServerCommand starts the MCP server for the named agent.
func (s Setup) ServerCommand(name string) []string {
	return []string{"/bin/sh", s.Launcher, "mcp", "--agent", name, "--approvals", "client"}
}

// JSON is the text of a file that holds the value.
func JSON(value any) string {
	data, _ := json.MarshalIndent(value, "", "  ")
	return string(data) + "\n"
}

// RemoveFile removes a file if it begins with our header, and its folder if that is then empty.
func RemoveFile(path, header string, report func(line string)) error {
	if err := CheckOwn(path, header); err != nil {
		report(err.Error() + ", so it stays.")
		return nil
	} else if err := os.Remove(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fault.New(fault.Failed, "%w", err).WithHint("Make its folder writable, and uninstall again.")
	}
	_ = os.Remove(filepath.Dir(path))
	report("Removed " + path + ".")
	return nil
}

// Files maps paths to what they should hold.
type Files map[string]string

// Current reports whether every file is as it should be.
func (f Files) Current() bool {
	for path, content := range f {
		if have, err := os.ReadFile(path); err != nil || string(have) != content {
			return false
		}
	}
	return true
}

// Write replaces the files that differ, each in one step.
func (f Files) Write() error {
	for path, content := range f {
		if (Files{path: content}).Current() {
			continue
		}
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if err == nil {
			err = os.WriteFile(path+".new", []byte(content), 0o644)
		}
		if err == nil {
			err = os.Rename(path+".new", path)
		}
		if err != nil {
			return fault.New(fault.Failed, "%s could not be written: %w", path, err).WithHint("Make its folder writable, and install again.")
		}
	}
	return nil
}
