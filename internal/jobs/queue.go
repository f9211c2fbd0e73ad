package jobs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/filelock"
	"session-bridge/internal/statedir"
)

// MaxQueued bounds the waiting jobs, each of which is a process.
const MaxQueued = 64

// queuePollInterval is how often a waiting job looks whether its turn has come. It does
// not watch, since a user may have only 128 watchers for all their programs.
const queuePollInterval = 100 * time.Millisecond

// queue is one job's view of its lane. Slots are locks, so the limit holds and
// a dead runner frees its slot. Tickets, which sort by time, give the order.
type queue struct {
	store  store
	lane   string
	ticket string
	slots  int
}

// queueOf gives forks a lane of their own: somebody is waiting for the answer,
// and the jobs ahead might take hours.
func (s store) queueOf(r *record) queue {
	lane := "tasks"
	if r.Job.ForkOf != "" {
		lane = "forks"
	}
	return queue{store: s, lane: lane, slots: r.MaxRunning, ticket: fmt.Sprintf("%d.%s", r.Job.CreatedAt.UnixMilli(), r.Job.ID)}
}

func (q queue) folder() string { return q.store.path("queue", q.lane) }

func (q queue) join() error {
	if len(q.tickets()) >= MaxQueued {
		return fault.New(QueueFull, "%d jobs are waiting already", MaxQueued).
			WithHint("Wait for some, or cancel some: `bridge job list` and claude_health list them.")
	}
	return statedir.Touch(filepath.Join(q.folder(), q.ticket))
}

// tickets returns those of living jobs in order, and deletes the rest.
func (q queue) tickets() []string {
	tickets := slices.DeleteFunc(statedir.Names(q.folder()), func(ticket string) bool {
		if _, id, _ := strings.Cut(ticket, "."); q.store.hasRunner(id) {
			return false
		}
		_ = os.Remove(filepath.Join(q.folder(), ticket))
		return true
	})
	slices.Sort(tickets)
	return tickets
}

// awaitSlot blocks until the job may run, and leaves the queue either way.
func (q queue) awaitSlot(ctx context.Context, waiting func()) (*filelock.Lock, error) {
	defer os.Remove(filepath.Join(q.folder(), q.ticket))
	for ctx.Err() == nil {
		if slot, err := q.trySlot(); slot != nil || err != nil {
			return slot, err
		}
		waiting()
		select {
		case <-ctx.Done():
		case <-time.After(queuePollInterval):
		}
	}
	return nil, ctx.Err()
}

// trySlot takes a free slot, if there are more of them than jobs ahead.
func (q queue) trySlot() (*filelock.Lock, error) {
	ahead, _ := slices.BinarySearch(q.tickets(), q.ticket)
	for i := range q.slots {
		name := fmt.Sprintf("slot/%s/%d", q.lane, i)
		if filelock.Held(q.store.locks(), name) {
			continue
		}
		if ahead > 0 {
			ahead--
			continue
		}
		if slot, err := filelock.Try(q.store.locks(), name); !errors.Is(err, filelock.ErrHeld) {
			return slot, err
		}
	}
	return nil, nil
}
