package peers

import (
	"os"
	"slices"
	"strings"

	"session-bridge/internal/statedir"
)

func (r Registry) connectionPath(id, peer string) string {
	return r.Dir.Session(id, "peers", peer)
}

// Connect makes two sessions list each other, and reports whether that is new to the first.
func (r Registry) Connect(session, peer *Session) (bool, error) {
	known := statedir.Exists(r.connectionPath(session.ID, peer.ID))
	if peer.Kind.Traits().Ours {
		if err := statedir.Touch(r.connectionPath(peer.ID, session.ID)); err != nil {
			return false, r.Dir.Explain(err)
		}
	}
	return !known, r.Dir.Explain(statedir.Touch(r.connectionPath(session.ID, peer.ID)))
}

// Disconnect undoes Connect on both sides, and reports whether they were connected.
func (r Registry) Disconnect(id, peer string) (bool, error) {
	_ = os.Remove(r.connectionPath(peer, id))
	err := os.Remove(r.connectionPath(id, peer))
	if statedir.Missing(err) {
		return false, nil
	}
	return err == nil, r.Dir.Explain(err)
}

// Connections returns the connected sessions that are still there, by name.
func (r Registry) Connections(id string) []*Session {
	var connected []*Session
	for _, peer := range statedir.Names(r.connectionPath(id, "")) {
		if session, err := r.Get(peer); err == nil {
			connected = append(connected, session)
		}
	}
	slices.SortFunc(connected, func(a, b *Session) int { return strings.Compare(a.Name, b.Name) })
	return connected
}
