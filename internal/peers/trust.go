package peers

import (
	"errors"
	"os"
	"slices"
	"strings"

	"session-bridge/internal/statedir"
)

// Trust is a mark on each side, so it ends as soon as either session loses its own, by stopping or to a takeover.
// Each mark holds its side's conversation, which also shows a takeover that an earlier release has made.
const (
	trustsFolder    = "trusts"
	trustedByFolder = "trusted-by"
	// WatchesFolder has a file for each thing whose end is to wake the session.
	WatchesFolder = "watches"
	lineageFile   = "spawned.json"
)

// Lineage says where a spawned session comes from. It is zero for any other.
type Lineage struct {
	By string `json:"by"`
	// Depth is 1 for a worker whose spawner was not itself spawned.
	Depth int `json:"depth"`
}

// Lineage returns a session's Lineage.
func (r Registry) Lineage(id string) (lineage Lineage) {
	_ = statedir.ReadJSON(r.Dir.Session(id, lineageFile), &lineage)
	return lineage
}

// SaveLineage records that a session has been spawned.
func (r Registry) SaveLineage(id string, lineage Lineage) error {
	return r.Dir.WriteJSON(r.Dir.Session(id, lineageFile), lineage)
}

// Trust makes a session take work from a peer. The caller has made sure that a person wants that.
func (r Registry) Trust(session, peer *Session) error {
	if err := r.Dir.WriteDurably(r.Dir.Session(peer.ID, trustedByFolder, session.ID), []byte(peer.Conversation()+"\n")); err != nil {
		return err
	}
	return r.Dir.WriteDurably(r.Dir.Session(session.ID, trustsFolder, peer.ID), []byte(session.Conversation()+"\n"))
}

// Distrust undoes Trust, and reports whether there was any.
func (r Registry) Distrust(session *Session, peer string) (bool, error) {
	trusted := r.Trusts(session, peer)
	_ = os.Remove(r.Dir.Session(peer, trustedByFolder, session.ID))
	err := os.Remove(r.Dir.Session(session.ID, trustsFolder, peer))
	if err == nil {
		err = statedir.SyncFolder(r.Dir.Session(session.ID, trustsFolder))
	} else if statedir.Missing(err) {
		err = nil
	}
	return trusted, r.Dir.Explain(err)
}

// Trusts reports whether a session takes work from the one with that id.
func (r Registry) Trusts(session *Session, peerID string) bool {
	holds := func(side *Session, mark string) bool {
		return statedir.Exists(mark) && !slices.Contains(side.Former, statedir.ReadLine(mark))
	}
	if !holds(session, r.Dir.Session(session.ID, trustsFolder, peerID)) {
		return false
	}
	peer, err := r.Get(peerID)
	return err == nil && holds(peer, r.Dir.Session(peerID, trustedByFolder, session.ID))
}

// Trusted returns the sessions that one takes work from, by name.
func (r Registry) Trusted(session *Session) (trusted []*Session) {
	for _, id := range statedir.Names(r.Dir.Session(session.ID, trustsFolder)) {
		if peer, err := r.Get(id); err == nil && r.Trusts(session, id) {
			trusted = append(trusted, peer)
		}
	}
	slices.SortFunc(trusted, func(a, b *Session) int { return strings.Compare(a.Name, b.Name) })
	return trusted
}

// endRelations removes what was granted to, or set up by, the client that a session is taken over from.
func (r Registry) endRelations(id string) (err error) {
	for _, name := range []string{trustsFolder, trustedByFolder, WatchesFolder, lineageFile} {
		err = errors.Join(err, os.RemoveAll(r.Dir.Session(id, name)))
	}
	return err
}
