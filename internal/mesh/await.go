package mesh

import (
	"context"
	"errors"
	"time"

	"session-bridge/internal/filelock"
)

// progress is what one look at a folder came to.
type progress int

const (
	// nothing will change without a file event or the next rescan.
	nothing progress = iota
	// nextRound is for something that may change with no file event.
	nextRound
	// soon is for a message that was left to somebody else, who may yet go away without it.
	soon
	done
)

const (
	// roundEvery is the pace of the checks that no file event announces, such as a peer's death.
	roundEvery = 250 * time.Millisecond
	soonAfter  = 25 * time.Millisecond
	// pollFirst is how long a one-shot command polls for a result before it makes
	// a watcher, which would delay its exit by longer than a quick answer takes.
	pollFirst = 30 * time.Millisecond
)

// await calls look until it is done or fails, whenever one of the folders may have
// changed. round is true at first, and then at most every roundEvery. Only with
// eager does it always wake for those rounds, and else once a second.
func (m *Mesh) await(ctx context.Context, eager bool, look func(round bool) (progress, error), folders ...string) error {
	var changes <-chan struct{}
	var lastRound time.Time
	began, looked := time.Now(), false
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	// A resident's watcher runs anyway. Other processes look first, since they may never need one.
	if m.isResident() {
		subscription := m.Watcher.Subscribe(folders...)
		defer subscription.Close()
		changes = subscription.C
	}
	for {
		// Even the shortest timeout allows one look, but a cancelled call claims nothing.
		if err := ctx.Err(); err != nil && (looked || errors.Is(err, context.Canceled)) {
			return err
		}
		round := time.Since(lastRound) >= roundEvery
		if round {
			lastRound = time.Now()
		}
		result, err := look(round)
		if err != nil || result == done {
			return err
		}
		looked = true
		if waited := time.Since(began); changes == nil && eager && m.OneShot && waited < pollFirst {
			filelock.Nap(100*time.Microsecond + waited/16)
			continue
		}
		if changes == nil {
			subscription := m.Watcher.Subscribe(folders...)
			defer subscription.Close()
			changes = subscription.C
			continue
		}
		if timer.Stop(); result == soon {
			timer.Reset(soonAfter)
		} else if eager || result == nextRound {
			timer.Reset(roundEvery)
		}
		select {
		case <-ctx.Done():
		case <-changes:
		case <-timer.C:
		}
	}
}
