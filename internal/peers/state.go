package peers

import (
	"os"
	"path/filepath"
	"strconv"
	"time"

	"session-bridge/internal/filelock"
	"session-bridge/internal/proc"
	"session-bridge/internal/statedir"
)

// State says how soon a session will see its mail.
type State string

// The states that docs/mesh.md explains. Stopped is only ever seen in history.
const (
	Listening State = "listening"
	Busy      State = "busy"
	Blocked   State = "blocked"
	Idle      State = "idle"
	Away      State = "away"
	Unknown   State = "unknown"
	Stopped   State = "stopped"
)

// Role is something that a process does for a session, shown by a shared lock for as long as it does.
type Role string

// The roles.
const (
	// Resident serves peers' calls.
	Resident Role = "resident"
	// Guest stays as a session that it named with --session, which is then not away.
	Guest Role = "guest"
	// Listener is blocked in listen.
	Listener Role = "listener"
	// Asker is blocked in ask or wait, and takes incoming questions.
	Asker Role = "asker"
	// Waiter is the hook that wakes an idle client.
	Waiter Role = "waiter"
)

// Take shows that this process has the role, until the lock is released.
func (r Registry) Take(id string, role Role) (*filelock.Lock, error) {
	lock, err := filelock.Share(r.Dir.LockFile(id), string(role))
	return lock, r.Dir.Explain(err)
}

// Taken reports whether any process has the role.
func (r Registry) Taken(id string, role Role) bool {
	return filelock.Held(r.Dir.LockFile(id), string(role))
}

// State tells a session's state. It writes nothing.
func (r Registry) State(session *Session) State {
	if session.Stopped() {
		return Stopped
	} else if session.Kind == Foreign {
		return Unknown
	} else if session.Kind == Remote {
		return r.RemoteStatusOf(session).State
	}
	held, err := filelock.Probe(r.Dir.LockFile(session.ID), string(Listener), string(Waiter), string(Resident), string(Guest))
	if err != nil {
		return Unknown
	}
	listener, waiter, resident, guest := held[0], held[1], held[2], held[3]
	activity := Idle
	if session.Kind != Shell {
		life := proc.Ended
		if session.Client != nil {
			life = session.Client.Life()
		}
		// A dead client's server and waiter take a moment to follow it, and a
		// live client's hold no lock while they restart. So the process counts first.
		switch {
		case life == proc.Ended && !guest:
			return Away
		case life == proc.Unknowable && !listener && !waiter && !resident && !guest:
			return Unknown
		case life != proc.Ended && session.Kind == Claude:
			activity = r.activity(session)
		}
	}
	if (listener && activity != Blocked) || (waiter && activity == Idle) {
		return Listening
	}
	return activity
}

func (r Registry) activityPath(id string) string { return r.Dir.Session(id, "activity") }

// SetActivity records what a Claude Code session's hooks have seen: Busy, Blocked or Idle.
func (r Registry) SetActivity(session *Session, activity State) error {
	if State(statedir.ReadLine(r.activityPath(session.ID))) == activity {
		return os.Chtimes(r.activityPath(session.ID), time.Time{}, time.Now())
	}
	return r.Dir.Write(r.activityPath(session.ID), []byte(activity+"\n"))
}

// InTurn reports whether a live Claude Code session is at work, also inside a listen.
func (r Registry) InTurn(session *Session) bool {
	return session.Client != nil && r.activity(session) == Busy
}

func (r Registry) activity(session *Session) State {
	// No hook fires after Esc, when a dialog closes, or when a queued prompt
	// starts its turn. The client's own record is internal, so it may only
	// correct what it postdates, and only if it reads as expected.
	path := filepath.Join(session.ClaudeRecords, strconv.Itoa(session.Client.PID)+".json")
	if recorded := statedir.ModTime(path); !recorded.IsZero() && !recorded.Before(statedir.ModTime(r.activityPath(session.ID))) {
		var own struct{ Status string }
		switch _ = statedir.ReadJSON(path, &own); own.Status {
		case "idle", "shell":
			return Idle
		case "busy":
			return Busy
		case "waiting":
			return Blocked
		}
	}
	if activity := State(statedir.ReadLine(r.activityPath(session.ID))); activity == Busy || activity == Blocked {
		return activity
	}
	return Idle
}

// MarkUsed puts off a session's expiry.
func (r Registry) MarkUsed(id string) { _ = os.Chtimes(r.manifestPath(id), time.Time{}, time.Now()) }

// Expired reports whether an away or shell session of ours has not been used since the cutoff.
func (r Registry) Expired(session *Session, cutoff time.Time) bool {
	if session.Kind == Foreign || !statedir.ModTime(r.manifestPath(session.ID)).Before(cutoff) {
		return false
	}
	if session.Kind == Remote {
		return !r.Reachable(session.Host())
	}
	state := r.State(session)
	return state == Away || (session.Kind == Shell && state == Idle && !r.Taken(session.ID, Resident) && !r.Taken(session.ID, Asker))
}
