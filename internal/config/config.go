// Package config reads and edits the optional settings file.
//
// A setting is a field of Config with a toml tag and a doc tag, and perhaps
// enum, min and max tags. It is a bool, an int, a string, a list of strings,
// or a struct or string-keyed map of those.
package config

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// Config is every setting.
type Config struct {
	Reachable    bool     `toml:"reachable" doc:"List every interactive session as a peer, also one that nobody has started."`
	AutoStart    bool     `toml:"autoStart" doc:"Start the bridge in every interactive Claude Code session."`
	Share        []string `toml:"share" enum:"editor,browser,terminal,debug,activity" doc:"What a new session lets its peers read directly."`
	Overlap      bool     `toml:"overlap" doc:"Tell sessions when their changes collide, and ask you before a git command takes another session's uncommitted work."`
	WakesPerHour int      `toml:"wakesPerHour" min:"0" doc:"Waking pauses after this many wakes in an hour without a prompt from you. 0 never wakes."`
	InboxLimit   int      `toml:"inboxLimit" min:"1" max:"10000000" doc:"A session with this many unread messages takes no more questions or notes. Each 100 KiB of one counts as another."`
	ExpireDays   int      `toml:"expireDays" min:"1" max:"36500" doc:"Away and shell sessions expire after this many unused days, and their mail goes back."`
	HistoryDays  int      `toml:"historyDays" min:"1" max:"36500" doc:"Days to keep delivered mail."`
	AuditDays    int      `toml:"auditDays" min:"1" max:"36500" doc:"Days to keep the audit log."`
	Watch        string   `toml:"watch" enum:"events,poll" doc:"How to notice new mail. poll suits mounts that give no file events."`

	ApprovalSeconds int `toml:"approvalSeconds" min:"1" max:"86400" doc:"A call that bridge asks you to approve is refused after this long without an answer."`

	Notify      Notify      `toml:"notify"`
	Spawn       Spawn       `toml:"spawn"`
	Permissions Permissions `toml:"permissions"`
	Editor      Editor      `toml:"editor"`
	Browser     Browser     `toml:"browser"`
	Jobs        Jobs        `toml:"jobs"`
	Relay       Relay       `toml:"relay"`

	// Unknown names each key of the file that is no setting, with its line. Such keys are ignored.
	Unknown []*fault.Error `toml:"-"`
}

// Notify is the [notify] section.
type Notify struct {
	Command      string `toml:"command" doc:"A shell command to run once each time that a session has needed you for afterSeconds."`
	AfterSeconds int    `toml:"afterSeconds" min:"0" max:"86400" doc:"How long a session must need you before that command runs."`
}

// Spawn is the [spawn] section.
type Spawn struct {
	MaxRunning int `toml:"maxRunning" min:"0" max:"100" doc:"Spawned agents that may be open at once on this machine. 0 turns spawning off."`
	MaxDepth   int `toml:"maxDepth" min:"1" max:"10" doc:"How long a chain of spawns may be. With 1, a spawned agent can't spawn."`
}

// Default returns the settings in force without a file.
func Default() *Config {
	return &Config{
		Reachable: true, Share: []string{"editor", "browser", "activity"}, WakesPerHour: 60, ExpireDays: 7, HistoryDays: 30, AuditDays: 30, Watch: "events",
		Overlap: true, InboxLimit: 25_000, ApprovalSeconds: 120, Notify: Notify{AfterSeconds: 30}, Spawn: Spawn{MaxRunning: 8, MaxDepth: 2},
		Editor: defaultEditor(), Browser: defaultBrowser(), Jobs: defaultJobs(), Relay: defaultRelay(),
	}
}

// MaxFile bounds the settings file, which every hook reads.
const MaxFile = 1 << 20

// File is the settings file of a state folder. It is safe for concurrent use.
type File struct {
	Dir statedir.Dir

	mu     sync.Mutex
	loaded os.FileInfo
	config *Config
	err    error
}

// Path is where the file is, or would be.
func (f *File) Path() string { return f.Dir.ConfigFile() }

// Load returns the current settings, which the caller must not change. Beside
// an error it still returns usable ones, with defaults for what it could not read.
func (f *File) Load() (*Config, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	info, err := os.Stat(f.Path())
	if statedir.Missing(err) {
		return Default(), nil
	} else if err != nil {
		return Default(), f.unreadable(err)
	}
	if old := f.loaded; old == nil || !os.SameFile(old, info) || !old.ModTime().Equal(info.ModTime()) || old.Size() != info.Size() {
		source, err := f.read()
		if err != nil {
			return Default(), err
		}
		f.loaded = info
		f.config, f.err = parse(f.Path(), source)
	}
	return f.config, f.err
}

// read follows a link, since people keep their settings in a dotfiles repository.
func (f *File) read() ([]byte, error) {
	info, err := os.Stat(f.Path())
	if statedir.Missing(err) {
		return nil, nil
	} else if err == nil && !info.Mode().IsRegular() {
		return nil, f.unreadable(errors.New("it is not a regular file"))
	} else if err == nil && info.Size() > MaxFile {
		return nil, f.unreadable(fmt.Errorf("it is larger than %d MiB", MaxFile>>20))
	}
	data, err := os.ReadFile(f.Path())
	if err != nil {
		return nil, f.unreadable(err)
	}
	return text.FromFile(data), nil
}

func (f *File) unreadable(err error) error {
	return fault.New(fault.InvalidConfig, "%s can't be read: %w", f.Path(), err).WithHint("Repair or remove it.")
}
