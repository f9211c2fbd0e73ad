package watch

import (
	"time"

	"golang.org/x/sys/unix"
)

// Nap sleeps for less than the millisecond to which time.Sleep rounds up. It may return early.
func Nap(d time.Duration) { _, _ = unix.Select(0, nil, nil, nil, new(unix.NsecToTimeval(int64(d)))) }
