package peers

import (
	"context"
	"os"
	"strings"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/filelock"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// Address is a session's id on the host that runs it.
type Address struct {
	Host string `json:"host"`
	ID   string `json:"id"`
}

func (a Address) String() string { return a.ID + "@" + a.Host }

// ValidHost reports whether a name can be a host's, which is also one word of a NATS subject.
func ValidHost(host string) bool {
	return len(host) <= maxName && statedir.SafeName(host) && !strings.Contains(host, ".")
}

func validRemoteName(name string) bool {
	own, host, _ := strings.Cut(name, "@")
	return CheckName(own) == nil && ValidHost(host)
}

// FitPeerName is FitName that lets name@host through.
func FitPeerName(s string) string {
	if validRemoteName(s) {
		return s
	}
	return FitName(s)
}

// standsIn reports whether a manifest is a well-formed stand-in's.
func (s *Session) standsIn() bool {
	return s.Kind == Remote && s.Address != nil && validRemoteName(s.Name) && strings.HasSuffix(s.Name, "@"+s.Address.Host)
}

// Host is the other host that runs the session, or "" for this one.
func (s *Session) Host() string {
	if s.Kind != Remote {
		return ""
	}
	return s.Address.Host
}

// SaveStandIn writes a stand-in's manifest. One without an id, or whose session has ended meanwhile, gets a new id.
func (r Registry) SaveStandIn(ctx context.Context, session *Session) error {
	lock, err := r.lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Release()
	if _, err := r.Get(session.ID); err != nil {
		if err := r.create(Identity{Kind: Remote, Folder: session.Folder}, session, ""); err != nil {
			return r.Dir.Explain(err)
		}
	}
	if !session.Hidden {
		if err := r.Dir.Write(r.Dir.NameIndex(session.Name), []byte(session.ID+"\n")); err != nil {
			return err
		}
	}
	return r.save(session)
}

// resolveRemote is Resolve for name@host and id@host.
func (r Registry) resolveRemote(wanted string) (*Session, error) {
	owner := r.named(wanted)
	if owner != nil && owner.Name == wanted && !owner.Stopped() && !owner.Hidden {
		return owner, nil
	}
	var matches []*Session
	var names []string
	for _, session := range r.List() {
		if session.Kind == Remote && session.Address.String() == wanted {
			return session, nil
		} else if strings.EqualFold(session.Name, wanted) {
			matches = append(matches, session)
		} else if !session.Hidden {
			names = append(names, session.Name)
		}
	}
	if len(matches) > 0 {
		return theOneNamed(wanted, matches)
	} else if owner != nil {
		return owner, nil
	}
	return nil, fault.New(fault.NotFound, "there is no session %s", wanted).
		WithHint("%s"+ListHint+" Another host's appear once `bridge relay` runs there and here.", text.DidYouMean(wanted, names))
}

// RemoteStatus is what a host last said of one of its sessions, beside what the manifest holds.
type RemoteStatus struct {
	State   State  `json:"state"`
	Branch  string `json:"branch,omitempty"`
	Pending int    `json:"pending,omitempty"`
	Editor  string `json:"editor,omitempty"`
	// Since is in RFC 3339, and Need is an activity.Need.
	Since string `json:"since,omitempty"`
	Need  string `json:"need,omitempty"`
	// Working says that mail or background work will begin another turn. The other two say how the last one ended.
	Working     bool `json:"working,omitempty"`
	Interrupted bool `json:"interrupted,omitempty"`
	Wordless    bool `json:"wordless,omitempty"`
	// These are set only if the session and its host both share the activity.
	Doing      string `json:"doing,omitempty"`
	WaitingFor string `json:"waitingFor,omitempty"`
	LastPrompt string `json:"lastPrompt,omitempty"`
	LastWords  string `json:"lastWords,omitempty"`
}

func (r Registry) remoteStatusPath(id string) string { return r.Dir.Session(id, "sighting.json") }

// SaveRemoteStatus records a stand-in's RemoteStatus.
func (r Registry) SaveRemoteStatus(id string, status RemoteStatus) error {
	return r.Dir.WriteJSON(r.remoteStatusPath(id), status)
}

// LeaseLasts is how long a relay's locks count after it last showed that it runs. A suspended one still holds them.
const LeaseLasts = 6 * time.Second

// TakeLease makes the statuses of a host's sessions count, until the lock is released.
func (r Registry) TakeLease(host string) (lock *filelock.Lock, err error) {
	err = statedir.InFolder(r.Dir.HostsLockFile(), func() error {
		lock, err = filelock.Share(r.Dir.HostsLockFile(), host)
		return err
	})
	r.RenewLeases()
	return lock, r.Dir.Explain(err)
}

// RenewLeases shows that the relay runs.
func (r Registry) RenewLeases() { _ = os.Chtimes(r.Dir.HostsLockFile(), time.Time{}, time.Now()) }

// Reachable reports whether a live relay hears from the host.
func (r Registry) Reachable(host string) bool {
	return filelock.Held(r.Dir.HostsLockFile(), host) && time.Since(statedir.ModTime(r.Dir.HostsLockFile())) < LeaseLasts
}

// RemoteStatusOf returns a stand-in's RemoteStatus. Its state is Unknown unless a live relay holds a lease for its host.
func (r Registry) RemoteStatusOf(session *Session) (status RemoteStatus) {
	if !r.Reachable(session.Host()) || statedir.ReadJSON(r.remoteStatusPath(session.ID), &status) != nil {
		return RemoteStatus{State: Unknown}
	}
	return status
}
