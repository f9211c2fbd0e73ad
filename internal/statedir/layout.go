package statedir

import (
	"path/filepath"
	"strings"
)

// This file names every entry at the top of the state folder, as docs/format.md lists them. A method that takes
// parts joins them onto its folder. The caller makes sure that ids and parts are safe as file names.

func (d Dir) join(top string, parts ...string) string {
	return filepath.Join(string(d), top, filepath.Join(parts...))
}

func (d Dir) formatFile() string { return d.join("format") }

// Sessions has a folder for each session that has not stopped.
func (d Dir) Sessions() string { return d.join("sessions") }

// Session is a path in the folder that a session loses when it stops.
func (d Dir) Session(id string, parts ...string) string { return d.join("sessions/"+id, parts...) }

// Histories has a folder for each session whose mail is still kept.
func (d Dir) Histories() string { return d.join("history") }

// History is a path in the folder that outlasts a session.
func (d Dir) History(id string, parts ...string) string { return d.join("history/"+id, parts...) }

// NameIndex is the file that holds the id of the session with that name, in any letter case.
func (d Dir) NameIndex(name string) string { return d.join("names", strings.ToLower(name)+".id") }

// FolderIndex has an empty file for each session that was started in a project folder.
func (d Dir) FolderIndex(folder string) string { return d.join("folders", Digest(folder)) }

// ConversationIndex is the file that holds the id of a conversation's session.
func (d Dir) ConversationIndex(conversation string) string {
	return d.join("conversations", conversation)
}

// Clients is a path among the folders of client processes, which are named by their keys.
func (d Dir) Clients(parts ...string) string { return d.join("clients", parts...) }

// SharedLockFile holds the locks that belong to no session.
func (d Dir) SharedLockFile() string { return d.join("lock") }

// LockFiles is the folder of the sessions' lock files.
func (d Dir) LockFiles() string { return d.join("locks") }

// LockFile holds all of a session's named locks. It lies outside the session's
// own folder, so that a lock means the same while that is being removed.
func (d Dir) LockFile(session string) string { return d.join("locks", session) }

// HostsLockFile holds the relay's lock for each host that it hears from.
func (d Dir) HostsLockFile() string { return d.join("locks", ".hosts") }

// QuarantineFolder is a path among the files that were set aside, which are grouped by session.
func (d Dir) QuarantineFolder(parts ...string) string { return d.join("quarantine", parts...) }

// Temp is a path among the files that are being written.
func (d Dir) Temp(parts ...string) string { return d.join("tmp", parts...) }

// SweepStamp is the file whose modification time is that of the last full sweep.
func (d Dir) SweepStamp() string { return d.join("swept") }

// Audit is the folder of the audit log.
func (d Dir) Audit() string { return d.join("audit") }

// ConfigFile holds the settings.
func (d Dir) ConfigFile() string { return d.join("config.toml") }

// TokenFile holds the token of the MCP server's HTTP transport.
func (d Dir) TokenFile() string { return d.join("mcp-token") }

// Editors is a path among the editors' records, the edit journals and the editor hooks' marks.
func (d Dir) Editors(parts ...string) string { return d.join("editors", parts...) }

// Browser is a path among the browser's profiles, screenshots and downloads.
func (d Dir) Browser(parts ...string) string { return d.join("browser", parts...) }

// Jobs is a path among the jobs' records.
func (d Dir) Jobs(parts ...string) string { return d.join("jobs", parts...) }

// Relay is a path among the relay's own files.
func (d Dir) Relay(parts ...string) string { return d.join("relay", parts...) }
