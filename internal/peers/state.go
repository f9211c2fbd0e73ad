package peers

import (
	"os"
	"time"

	"session-bridge/internal/agent"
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

// Why a client's session sees no mail now.
const (
	AtDialog  = "it is waiting for its user at a dialog"
	Suspended = "its client is suspended, as by Ctrl+Z, until `fg` in its terminal"
	Vacated   = "its conversation has moved to a process in which bridge's hooks have not run"
)

// State tells a session's state. It writes nothing.
func (r Registry) State(session *Session) State {
	state, _ := r.StateAndReason(session)
	return state
}

// StateAndReason is State with the reason for it, or "" where that adds nothing.
func (r Registry) StateAndReason(session *Session) (State, string) {
	traits := session.Kind.Traits()
	switch {
	case session.Stopped():
		return Stopped, ""
	case !traits.Ours:
		return Unknown, ""
	case !traits.Local:
		return r.RemoteStatusOf(session).State, ""
	}
	held, err := filelock.Probe(r.Dir.LockFile(session.ID), string(Listener), string(Waiter), string(Resident), string(Guest))
	if err != nil {
		return Unknown, ""
	}
	listener, waiter, resident, guest := held[0], held[1], held[2], held[3]
	activity := agent.Idle
	if traits.HasClient {
		life, suspended := proc.Ended, false
		if session.Client != nil {
			life, suspended = session.Client.Inspect()
		}
		// A dead client's server and waiter take a moment to follow it, and a
		// live client's hold no lock while they restart. So the process counts first.
		switch {
		case life == proc.Ended && !guest:
			return Away, ""
		case life == proc.Unknowable && !listener && !waiter && !resident && !guest:
			return Unknown, ""
		case suspended && (!guest || !listener):
			return Blocked, Suspended
		case life != proc.Ended && traits.HasHooks:
			status, _ := session.ClientStatus()
			if status.Vacant && !listener {
				return Idle, Vacated
			}
			activity = r.activity(session, status)
		}
	}
	switch {
	case activity == agent.Blocked:
		return Blocked, AtDialog
	case listener, waiter && activity == agent.Idle:
		return Listening, ""
	case activity == agent.Busy:
		return Busy, ""
	}
	return Idle, ""
}

func (r Registry) activityPath(id string) string { return r.Dir.Session(id, "activity") }

// RecentPath is the file with a session's activity.Record.
func (r Registry) RecentPath(id string) string { return r.Dir.Session(id, "recent.json") }

// SetActivity publishes what a session's hooks have seen, as of now.
func (r Registry) SetActivity(session *Session, activity agent.Activity) error {
	if agent.Activity(statedir.ReadLine(r.activityPath(session.ID))) == activity {
		return os.Chtimes(r.activityPath(session.ID), time.Time{}, time.Now())
	} else if !statedir.Exists(r.manifestPath(session.ID)) {
		return nil // Writing would bring back the folder of a session that has just ended.
	}
	return r.Dir.Write(r.activityPath(session.ID), []byte(activity+"\n"))
}

func (r Registry) activity(session *Session, status agent.Status) agent.Activity {
	if session.ID == r.AtRest {
		return agent.Idle
	}
	// No hook runs after Esc, when a dialog closes, or when a queued prompt starts its turn.
	// The client's own status may only correct what it postdates.
	if status.Activity != "" && !status.At.Before(statedir.ModTime(r.activityPath(session.ID))) {
		return status.Activity
	}
	if activity := agent.Activity(statedir.ReadLine(r.activityPath(session.ID))); activity == agent.Busy || activity == agent.Blocked {
		return activity
	}
	return agent.Idle
}

// MarkUsed puts off a session's expiry.
func (r Registry) MarkUsed(id string) { _ = os.Chtimes(r.manifestPath(id), time.Time{}, time.Now()) }

// LastUsed is when a session last did anything itself, or else when its manifest was written.
func (r Registry) LastUsed(session *Session) time.Time {
	if used := statedir.ModTime(r.manifestPath(session.ID)); !used.IsZero() {
		return used
	}
	return statedir.ModTime(r.copyPath(session.ID))
}

// Expired reports whether an away or shell session of ours has not been used since the cutoff.
func (r Registry) Expired(session *Session, cutoff time.Time) bool {
	traits := session.Kind.Traits()
	if !traits.Ours || !statedir.ModTime(r.manifestPath(session.ID)).Before(cutoff) {
		return false
	}
	if !traits.Local {
		return !r.Reachable(session.Host())
	}
	state := r.State(session)
	return state == Away || (!traits.HasClient && state == Idle && !r.Taken(session.ID, Resident) && !r.Taken(session.ID, Asker))
}
