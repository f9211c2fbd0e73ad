package filelock

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"session-bridge/internal/fault"
	"session-bridge/internal/proc"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// suspendedTimeout is how long a lock is waited for whose holder is suspended.
const suspendedTimeout = 2 * time.Second

// Wait is Try, repeated until the lock is free or ctx ends. It gives up early on a holder that stays suspended.
// Unless ctx was cancelled, its error names the holder.
func Wait(ctx context.Context, path, name string) (*Lock, error) {
	lastSeenRunning := time.Now()
	for pause := 100 * time.Microsecond; ; pause = min(2*pause, 20*time.Millisecond) {
		lock, err := Try(path, name)
		if !errors.Is(err, ErrHeld) {
			return lock, err
		}
		if waited := time.Since(lastSeenRunning); waited > suspendedTimeout/8 {
			if holder := HolderOf(path, name); !holder.Suspended {
				lastSeenRunning = time.Now()
			} else if waited > suspendedTimeout {
				return nil, holder.timeoutError(path)
			}
		}
		// Most locks are held for a few system calls, and a timer would round these first pauses up to a millisecond.
		if pause < time.Millisecond {
			Nap(pause)
			continue
		}
		select {
		case <-ctx.Done():
			if errors.Is(ctx.Err(), context.Canceled) {
				return nil, fmt.Errorf("waiting for the lock %s: %w", path, ctx.Err())
			}
			return nil, HolderOf(path, name).timeoutError(path)
		case <-time.After(pause):
		}
	}
}

// Nap is a pause between two polls that can be shorter than the millisecond to which time.Sleep rounds up.
// It may return early.
func Nap(d time.Duration) { _, _ = unix.Select(0, nil, nil, nil, new(unix.NsecToTimeval(int64(d)))) }

// Holder is a process that has a lock. Its PID is 0 if that is not known.
type Holder struct {
	PID       int
	Suspended bool
	// Command is the program's name and its first argument. Later ones may be somebody's text.
	Command string
}

// HolderOf returns one of a lock's holders.
func HolderOf(path, name string) (holder Holder) {
	fd, err := statedir.OpenDescriptor(path, os.O_RDONLY)
	if err != nil {
		return holder
	}
	defer unix.Close(fd)
	lock := region(name, unix.F_WRLCK)
	if unix.FcntlFlock(uintptr(fd), getLock, lock) != nil || lock.Type == unix.F_UNLCK || lock.Len <= 1 {
		return holder
	}
	// The pid may be of another container, and here name some other program.
	process, running := proc.Find(int(lock.Len - 1))
	if args := proc.Args(process.PID); running && len(args) > 0 && strings.Contains(filepath.Base(args[0]), "bridge") {
		holder.PID, holder.Command = process.PID, filepath.Base(args[0])
		if _, holder.Suspended = process.Inspect(); len(args) > 1 {
			holder.Command += " " + args[1]
		}
	}
	return holder
}

func (h Holder) String() string {
	if h.PID == 0 {
		return "another process"
	}
	return fmt.Sprintf("process %d (%s)", h.PID, text.Excerpt(h.Command, 60))
}

// Remedy says how to get the holder out of the way.
func (h Holder) Remedy() string {
	switch {
	case h.PID == 0:
		return "End the bridge process that hangs: `ps -ef | grep bridge` lists them."
	case h.Suspended:
		return fmt.Sprintf("It is suspended: resume it with `fg` or `kill -CONT %d`, or end it.", h.PID)
	}
	return fmt.Sprintf("If it hangs, end it with `kill %d`.", h.PID)
}

func (h Holder) timeoutError(path string) error {
	return fault.New(fault.Timeout, "%s holds a lock in %s", h, path).WithHint("%s Then try again.", h.Remedy())
}
