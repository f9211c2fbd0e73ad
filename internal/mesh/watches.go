package mesh

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/filelock"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/trace"
)

// This file keeps the watches of a session that can be woken. Its waiter turns each into one message, the news.

// A watch's file is named after the peer's id, or has this before the job's.
const jobWatchPrefix = "job."

// storedWatch is a watch's file.
type storedWatch struct {
	// Quiet news wakes nobody.
	Quiet bool `json:"quiet,omitempty"`
	// KnownBlock is when a block began that the watcher knows of.
	KnownBlock time.Time `json:"knownBlock,omitzero"`
	// BlockTold says that news of a block was sent, so that only the end of the work is left to tell.
	BlockTold bool `json:"blockTold,omitempty"`
	// GoesOn says that News is of a worker's block, which does not end the watch.
	GoesOn bool `json:"goesOn,omitempty"`
	// News is the id of the message that is about to be sent. If that is there, a crash came before the watch was removed.
	News string `json:"news,omitempty"`
}

func (me *Member) watchPath(name string) string {
	return me.mesh.Dir.Session(me.ID, peers.WatchesFolder, name)
}

// CanBeWoken reports whether this process's results go to a model that news can wake.
func (m *Mesh) CanBeWoken(ctx context.Context) bool {
	me, err := m.own(ctx)
	if err != nil || !me.forAgent() {
		return false
	}
	// Only a client that stays between turns has ever had a waiter.
	state := me.wakeState()
	return !neverWakes(me.Session) && m.Settings().WakesPerHour > 0 && (state.Waiter != "" || len(state.Wakes) > 0 || m.Registry.Taken(me.ID, peers.Waiter))
}

// WatchStarted is how a peer stands as a watch begins.
type WatchStarted struct {
	Watched
	// Kept says that news will follow, and Quiet that it will wake nobody.
	Kept  bool `json:"kept"`
	Quiet bool `json:"quiet,omitempty"`
}

// Watch has the end of a peer's work wake this session, once. If the work has ended, it only says how.
func (m *Mesh) Watch(ctx context.Context, idOrName string) (WatchStarted, error) {
	peer, err := m.watchable(ctx, idOrName)
	if err != nil {
		return WatchStarted{}, err
	}
	me, err := m.joinFor(ctx, peer, true)
	if err != nil {
		return WatchStarted{}, err
	}
	unlock, err := me.lockWatches(ctx)
	if err != nil {
		return WatchStarted{}, err
	}
	defer unlock()
	started := WatchStarted{Watched: m.workStatus(peer.ID, me.ID)}
	if started.Kept = started.Event == Pending || started.Event == Blocked; !started.Kept {
		_ = os.Remove(me.watchPath(peer.ID))
		return started, nil
	}
	// Two sessions that renew their watches on each other whenever they are woken would never come to rest.
	started.Quiet = m.recent(me.Session).ForPeer && statedir.Exists(m.memberOf(peer).watchPath(me.ID))
	return started, me.saveWatch(peer.ID, storedWatch{Quiet: started.Quiet, KnownBlock: started.since})
}

// WatchJob has the end of a background job wake this session, if it can be woken.
func (m *Mesh) WatchJob(ctx context.Context, id string) (watching bool) {
	me, err := m.own(ctx)
	if err != nil || !m.CanBeWoken(ctx) {
		return false
	}
	err = me.saveWatch(jobWatchPrefix+id, storedWatch{})
	trace.Dropped("watching a job", err)
	return err == nil
}

// UnwatchJob undoes WatchJob, since the model has seen the job's end.
func (m *Mesh) UnwatchJob(id string) {
	if session := m.Registry.OfClient(m.Client()); session != nil && statedir.SafeName(id) {
		_ = os.Remove(m.member(session).watchPath(jobWatchPrefix + id))
	}
}

func (me *Member) saveWatch(name string, watch storedWatch) error {
	return me.mesh.Dir.WriteJSONDurably(me.watchPath(name), watch)
}

func (me *Member) lockWatches(ctx context.Context) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, recordTimeout)
	defer cancel()
	lock, err := filelock.Wait(ctx, me.mesh.Dir.LockFile(me.ID), "watches")
	return lock.Release, me.mesh.Dir.Explain(err)
}

// awaitsOwnWork reports whether the session watches a job that it has started, or an agent that it has spawned.
func (me *Member) awaitsOwnWork() bool {
	return slices.ContainsFunc(statedir.Names(me.watchPath("")), func(name string) bool {
		return strings.HasPrefix(name, jobWatchPrefix) || me.spawned(name)
	})
}

func (me *Member) spawned(id string) bool { return me.mesh.Registry.Lineage(id).By == me.ID }

func (me *Member) watchedPeers() (watched []*peers.Session) {
	for _, name := range slices.Sorted(slices.Values(statedir.Names(me.watchPath("")))) {
		if peer, err := me.mesh.Registry.Get(name); err == nil {
			watched = append(watched, peer)
		}
	}
	return watched
}

// checkWatches sends the news of each watch that has ended.
func (me *Member) checkWatches(ctx context.Context) {
	names := statedir.Names(me.watchPath(""))
	if len(names) == 0 {
		return
	}
	unlock, err := me.lockWatches(ctx)
	if err != nil {
		trace.Dropped("checking the watches", err, "session", me.ID)
		return
	}
	defer unlock()
	for _, name := range names {
		trace.Dropped("checking a watch", me.checkWatch(name), "session", me.ID, "watch", name)
	}
}

func (me *Member) checkWatch(name string) error {
	var watch storedWatch
	// A damaged file still says by its name what is watched.
	if err := statedir.ReadJSON(me.watchPath(name), &watch); statedir.Missing(err) {
		return nil
	}
	if me.box.Received(watch.News) == nil {
		me.box.DropUnsent(watch.News)
		words, goesOn := me.newsOf(name, watch)
		if words == "" {
			return nil
		}
		news := me.box.Compose(me.ID, mailbox.News, words)
		news.Metadata.Quiet, watch.News, watch.GoesOn = watch.Quiet, news.ID, goesOn
		if err := me.saveWatch(name, watch); err != nil {
			return err
		} else if err := me.box.Send(news); err != nil {
			return err
		}
		trace.Log("news", "session", me.ID, "watch", name, "message", news.ID)
	}
	if watch.GoesOn {
		return me.saveWatch(name, storedWatch{Quiet: watch.Quiet, BlockTold: true})
	}
	return os.Remove(me.watchPath(name))
}

// newsOf words the end of what is watched, or returns "" while it goes on.
// A worker's first block is news too, but its spawner still waits for the result.
func (me *Member) newsOf(name string, watch storedWatch) (words string, goesOn bool) {
	if job, isJob := strings.CutPrefix(name, jobWatchPrefix); isJob {
		if len(me.mesh.RunningJobs([]string{job})) > 0 {
			return "", false
		}
		return fmt.Sprintf("The job %s has ended.\nclaude_job_result gives its result.", job), false
	}
	switch w := me.mesh.workStatus(name, me.ID); {
	case w.Event == Pending, w.Event == Blocked && !watch.KnownBlock.IsZero() && w.since.Equal(watch.KnownBlock):
		return "", false
	case w.Event == Blocked && watch.BlockTold:
		return "", false
	case w.Event == Blocked && me.spawned(name):
		return w.Describe() + "\nThe watch goes on until it has finished.", true
	case w.Event == Blocked:
		return w.Describe() + "\nThis watch has ended. Tell the user, and call mesh_watch again to hear when it finishes.", false
	default:
		return w.Describe(), false
	}
}
