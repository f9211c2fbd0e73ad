package mesh

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"session-bridge/internal/fault"
	"session-bridge/internal/gitdir"
	"session-bridge/internal/peers"
)

// This file finds the peer that a call means, and what that peer lets the caller read.

// Peer resolves a session to write to. One that has stopped is an error.
func (m *Mesh) Peer(idOrName string) (*peers.Session, error) {
	peer, err := m.resolve(idOrName)
	if err == nil && peer.Stopped() {
		return nil, m.withLivePeers(hasStopped(peer))
	}
	return peer, err
}

// resolve is peers.Registry.Resolve, whose errors here list the sessions that could have been meant.
func (m *Mesh) resolve(idOrName string) (*peers.Session, error) {
	peer, err := m.Registry.Resolve(strings.TrimPrefix(idOrName, "@"))
	if err == nil && !peer.Stopped() && m.unreachable(peer) {
		err = fault.New(fault.NotFound, "there is no session %s", peer.Name).WithHint(peers.ListHint)
	}
	if err != nil {
		return nil, m.withLivePeers(fault.From(err))
	}
	return peer, nil
}

// withLivePeers adds the other live sessions to an error's hint, which spares its reader a second call.
func (m *Mesh) withLivePeers(failure *fault.Error) *fault.Error {
	const most = 20
	var live []string
	myID := m.SessionID()
	if own := m.Registry.OfClient(m.identity().Client); own != nil {
		myID = own.ID
	}
	for _, session := range m.Registry.List() {
		if session.ID == myID || session.Hidden || m.unreachable(session) {
			continue
		}
		if state := m.Registry.State(session); state != peers.Away {
			about := string(state)
			if session.Kind.Agent() != nil {
				about += ", " + string(session.Kind)
			}
			live = append(live, fmt.Sprintf("%s (%s)", session.Name, about))
		}
	}
	if len(live) == 0 {
		return failure
	}
	if slices.Sort(live); len(live) > most {
		live = append(live[:most], fmt.Sprintf("and %d more", len(live)-most))
	}
	return failure.WithHint("%s\nHere now: %s.", failure.Hint, strings.Join(live, ", "))
}

func hasStopped(peer *peers.Session) *fault.Error {
	return fault.New(fault.PeerAway, "%s has stopped", peer.Label()).WithHint("Nothing is kept for it. `bridge peers` (mesh_peers) shows who is here.").With("kept", false)
}

// Target is Peer, where "" is the only connected peer, else the only other started session, else the only other one.
func (m *Mesh) Target(ctx context.Context, idOrName string) (*peers.Session, error) {
	if idOrName != "" {
		return m.Peer(idOrName)
	}
	myID := ""
	var connected []*peers.Session
	if me, err := m.own(ctx); err == nil {
		myID, connected = me.ID, slices.DeleteFunc(me.Connections(), func(s *peers.Session) bool { return !me.mayBeMeant(s) })
	} else if !fault.Is(err, fault.NotStarted) {
		return nil, err
	}
	if len(connected) == 1 {
		return connected[0], nil
	}
	candidates := slices.DeleteFunc(m.Registry.List(), func(s *peers.Session) bool {
		return s.ID == myID || s.Hidden || m.unreachable(s) || !s.Kind.Traits().Local || m.Registry.State(s) == peers.Away
	})
	if started := slices.DeleteFunc(slices.Clone(candidates), func(s *peers.Session) bool { return s.Unstarted }); len(started) > 0 {
		candidates = started
	}
	if len(candidates) == 1 {
		return candidates[0], nil
	} else if len(connected) > 1 {
		candidates = connected
	} else if len(candidates) == 0 {
		return nil, fault.New(fault.NotFound, "there is no other session to ask").
			WithHint("Nothing was sent. Open the other one first: run its agent, or `bridge start` in a shell. One on another host must be named, or connected.")
	}
	return nil, fault.New(fault.Ambiguous, "several sessions could be meant: %s", peers.Labels(candidates)).
		WithHint("Nothing was sent. Ask the same again with one of them as --to (peer).")
}

// Repository names the git repository that this process works in, or is "".
func (m *Mesh) Repository() string { return gitdir.Repository(m.identity().Folder) }

// SharedWith returns the groups that a session lets a caller from that repository read. One that nobody has started
// shares only within its own repository.
func (m *Mesh) SharedWith(repository string, session *peers.Session) []string {
	if session.Unstarted && !m.unreachable(session) && repository != "" && repository == gitdir.Repository(session.Folder) {
		return slices.Clone(m.Settings().Share)
	}
	return append([]string{}, session.Share...)
}
