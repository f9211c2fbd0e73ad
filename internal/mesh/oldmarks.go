package mesh

import (
	"os"
	"slices"
	"time"

	"session-bridge/internal/filelock"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/wake"
)

// After an upgrade, a client keeps the server and the waiter of release 1.0.0 while its hooks are new. Those two know
// no record, and keep marker files in the client's folder. This file carries what they say into the record, and back.

// importOldMarks reads what an old waiter has offered, and what an old server's calls have returned.
func (r *record) importOldMarks() {
	for _, id := range statedir.Names(r.clientFile("offered")) {
		if !slices.ContainsFunc(r.Offers, func(offer wake.Offer) bool { return offer.ID == id }) && r.box.Queued(id) {
			r.Offers = append(slices.Clip(r.Offers), wake.Offer{ID: id, Stage: wake.Sent, Route: wake.ByWake, At: time.Now()})
		}
	}
	if !statedir.Exists(r.clientFile("wakes")) {
		return
	}
	r.ResultUnderway = os.Remove(r.clientFile("wakes", "underway")) == nil || r.ResultUnderway
	r.InLoop = (os.Remove(r.clientFile("wakes", "loop")) == nil && r.InTurn()) || r.InLoop
}

// exportOldMarks keeps an old waiter from waking for mail that a hook has offered.
func (r *record) exportOldMarks() {
	for _, id := range statedir.Names(r.clientFile("offered")) {
		if !slices.ContainsFunc(r.Offers, func(offer wake.Offer) bool { return offer.ID == id }) {
			_ = os.Remove(r.clientFile("offered", id))
		}
	}
	for _, offer := range r.Offers {
		if offer.Route != wake.ByWake && r.Waiter == "" && filelock.Held(r.mesh.Registry.ClientLockFile(r.Client), string(peers.Waiter)) {
			_ = statedir.Touch(r.clientFile("offered", offer.ID))
		}
	}
}

// resetOldLimit lifts an old process's pause, as the user's prompt does.
func (r *record) resetOldLimit() { _ = os.RemoveAll(r.clientFile("wakes")) }
