package proc

import (
	"errors"
	"syscall"
	"time"
)

// reapAll collects every child of this process, adopted ones too, until none is left.
func (c *Child) reapAll() {
	defer close(c.reaped)
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return
		case pid == c.pid && c.Running():
			c.exit = Exit{status}
			close(c.exited)
		}
	}
}

// killAll kills the given processes, and then every descendant until none is left or Grace has passed.
func (c *Child) killAll(targets []ID) {
	for deadline := time.Now().Add(Grace); time.Now().Before(deadline); targets = Descendants() {
		for _, target := range targets {
			if target.Life() == Running {
				_ = syscall.Kill(target.PID, syscall.SIGKILL)
			}
		}
		if closesWithin(c.reaped, 20*time.Millisecond) {
			return
		}
	}
}
