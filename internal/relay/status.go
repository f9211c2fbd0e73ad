package relay

import (
	"crypto/rand"
	"os"
	"slices"
	"sync"

	"session-bridge/internal/fault"
	"session-bridge/internal/filelock"
	"session-bridge/internal/statedir"
)

const lockName = "relay"

func lockFile(dir statedir.Dir) string { return dir.Relay("lock") }

func statusPath(dir statedir.Dir) string { return dir.Relay("status.json") }

func folderID(dir statedir.Dir) (string, error) {
	path := dir.Relay("id")
	if id := statedir.ReadLine(path); id != "" {
		return id, nil
	}
	id := rand.Text()
	return id, dir.WriteDurably(path, []byte(id+"\n"))
}

// Status is what a state folder's relay last recorded of itself.
type Status struct {
	// Running comes from the relay's lock. Without it the rest is history.
	Running bool `json:"-"`
	PID     int  `json:"pid"`
	// Server is the URL without its credentials, and Reached the last such URL that worked.
	Server    string `json:"server"`
	Reached   string `json:"reached,omitempty"`
	Host      string `json:"host"`
	Connected bool   `json:"connected"`
	// Error is why the last connection ended, and Hint what to do about that.
	Error string `json:"error,omitempty"`
	Hint  string `json:"hint,omitempty"`
	// Hosts are the others that it hears from.
	Hosts []string `json:"hosts,omitempty"`
	// Held says why mail is held up. Each key ends the phrase "mail …", as in "for the session k3v7q2".
	Held map[string]*fault.Error `json:"held,omitempty"`
}

// ReadStatus returns the zero Status for a folder in which no relay has run.
func ReadStatus(dir statedir.Dir) (status Status) {
	_ = statedir.ReadJSON(statusPath(dir), &status)
	status.Running = filelock.Held(lockFile(dir), lockName)
	return status
}

// statusFile keeps the Status on disk up to date. It is safe for concurrent use.
type statusFile struct {
	dir statedir.Dir

	mu     sync.Mutex
	status Status
}

func openStatus(options Options) *statusFile {
	file := &statusFile{dir: options.Dir}
	file.change(func(s *Status) {
		*s = Status{PID: os.Getpid(), Server: options.Access.Server(), Reached: ReadStatus(options.Dir).Reached, Host: options.Host}
	})
	return file
}

func (f *statusFile) change(edit func(*Status)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	edit(&f.status)
	_ = f.dir.WriteJSON(statusPath(f.dir), f.status)
}

func (f *statusFile) reachedBefore() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.status.Reached == f.status.Server
}

func (f *statusFile) connected() {
	f.change(func(s *Status) { s.Connected, s.Reached, s.Error, s.Hint = true, s.Server, "", "" })
}

// disconnected reports whether the reason differs from the last.
func (f *statusFile) disconnected(reason, hint string) (isNew bool) {
	f.change(func(s *Status) {
		isNew = s.Error != reason
		s.Connected, s.Error, s.Hint, s.Hosts, s.Held = false, reason, hint, nil, nil
	})
	return isNew
}

func (f *statusFile) hears(host string, heard bool) {
	f.change(func(s *Status) {
		if s.Hosts = slices.DeleteFunc(s.Hosts, func(h string) bool { return h == host }); heard {
			s.Hosts = append(s.Hosts, host)
			slices.Sort(s.Hosts)
		}
	})
}

// holds records why some mail is held up, or with nil that it is not. It reports whether that has changed.
func (f *statusFile) holds(which string, cause error) (changed bool) {
	f.change(func(s *Status) {
		changed = (s.Held[which] != nil) != (cause != nil)
		if delete(s.Held, which); cause != nil {
			if s.Held == nil {
				s.Held = map[string]*fault.Error{}
			}
			s.Held[which] = fault.From(cause)
		}
	})
	return changed
}
