package mesh

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
	"session-bridge/internal/testbed"
	"session-bridge/internal/wake"
)

func (r *rig) expectWatch(watcher *Mesh, peer *Member, want WatchEvent, waitingFor ...string) {
	r.Helper()
	got := watcher.workStatus(peer.ID, watcher.SessionID())
	if got.Event != want {
		r.Fatalf("the watch says %s (%s), want %s", got.Event, got.WaitingFor, want)
	}
	testbed.Contains(r, got.WaitingFor, waitingFor...)
}

// backdate moves a client's last hook and its offers into the past, further than a waiter takes to start.
func (r *rig) backdate(me *Member) (then time.Time) {
	then = time.Now().Add(-2 * longestWaiterStart)
	testbed.Must(r, me.update(func(state *record) {
		state.Since = then
		for i := range state.Offers {
			state.Offers[i].At = then
		}
	}))
	return then
}

func TestAWatchEndsWhenItsPeerHasLostTwoWakes(t *testing.T) {
	r := newRig(t)
	lib, app := r.clientOf("waker", "lib", "c1"), r.shell("app")
	me, id := r.member(lib), r.ask(app, lib)
	waiter, err := lib.Registry.Take(me.ID, peers.Waiter)
	testbed.Must(t, err)
	defer waiter.Release()
	for range 2 {
		r.expectWatch(app, me, Pending)
		me.tell(wake.Offered{Route: wake.ByWake, IDs: []string{id}, WakesPerHour: 100})
		then := r.backdate(me)
		r.expectWatch(app, me, Pending)
		me.tell(wake.SeenIdle{At: then})
	}
	r.expectWatch(app, me, Blocked, "can't be woken")

	// New mail gets a wake of its own.
	r.send(app, "lib", "news")
	r.expectWatch(app, me, Pending)
}

func TestAWatchEndsWhenNoWaiterComes(t *testing.T) {
	r := newRig(t)
	lib, app := r.clientOf("waker", "lib", "c1"), r.shell("app")
	me := r.member(lib)
	r.expectWatch(app, me, Finished)
	id := r.ask(app, lib)
	r.expectWatch(app, me, Pending)
	r.backdate(me)
	r.expectWatch(app, me, Blocked, "no hook waits")

	// A waiter exits to wake its client. If that drops the wake, no hook starts another.
	me.tell(wake.Offered{Route: wake.ByWake, IDs: []string{id}, WakesPerHour: 100})
	r.expectWatch(app, me, Pending)
	r.backdate(me)
	r.expectWatch(app, me, Blocked, "yet to act on the last wake")
}

func TestNewsThatWasCutShortStandsOnceInTheLog(t *testing.T) {
	r := newRig(t)
	me := r.member(r.clientOf("waker", "lead", "c1"))
	// The waiter died after it had recorded the news as sent, and before that reached the inbox.
	cutShort := me.box.Compose(me.ID, mailbox.News, "The job has ended.")
	testbed.Must(t, me.saveWatch(jobWatchPrefix+"j1", storedWatch{News: cutShort.ID}))
	testbed.Must(t, me.box.Send(cutShort))
	testbed.Must(t, os.Remove(filepath.Join(me.box.Inbox(), cutShort.ID+".json")))

	me.checkWatches(t.Context())
	log, err := me.Log(t.Context(), LogFilter{})
	testbed.Must(t, err)
	var states []mailbox.State
	for _, record := range log {
		states = append(states, record.State)
	}
	if !slices.Equal(states, []mailbox.State{mailbox.Queued}) {
		t.Fatalf("the log has %v, want one queued message", states)
	}
}
