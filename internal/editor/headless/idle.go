package headless

import (
	"sync"
	"time"
)

// idleTimer runs a function once nothing has held it for a while.
type idleTimer struct {
	mu      sync.Mutex
	timer   *time.Timer
	after   time.Duration
	holders int
	expired bool
}

func newIdleTimer(after time.Duration, expire func()) *idleTimer {
	t := &idleTimer{after: after}
	t.timer = time.AfterFunc(after, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.holders == 0 {
			t.expired = true
			expire()
		}
	})
	return t
}

// renew starts the wait again, with a new length, unless it is too late.
func (t *idleTimer) renew(after time.Duration) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.after = after
	t.timer.Reset(after)
	return !t.expired
}

// hold keeps the timer from expiring until release, which starts the wait again.
func (t *idleTimer) hold() (release func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.holders++
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.holders--
		t.timer.Reset(t.after)
	}
}
