// Package filelock gives named locks that the kernel releases when their holder
// dies, and that others can test without taking them.
//
// Each name is a place in a lock file, locked through an open file description (F_OFD_SETLK).
// The kernel names no holder of such a lock, so its length is one more than the holder's pid.
// flock, which the usual libraries wrap, can only be
// tested by taking it, which makes a process that only tests it look like its holder.
package filelock

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"session-bridge/internal/statedir"
)

// ErrHeld says that somebody else holds the lock.
var ErrHeld = errors.New("the lock is held")

// Lock is a held lock. Two Locks exclude each other even within one process.
type Lock struct {
	fd       int
	released atomic.Bool
}

// Try takes the named lock for itself alone, or fails with ErrHeld. It creates
// the lock file, but not its folder.
func Try(path, name string) (*Lock, error) { return take(path, name, unix.F_WRLCK) }

// Share takes the named lock beside any others who share it.
func Share(path, name string) (*Lock, error) { return take(path, name, unix.F_RDLCK) }

func take(path, name string, kind int16) (*Lock, error) {
	fd, err := statedir.OpenDescriptor(path, os.O_RDWR|os.O_CREATE)
	if err != nil {
		return nil, err
	}
	lock := region(name, kind)
	lock.Len += int64(os.Getpid())
	if err := unix.FcntlFlock(uintptr(fd), setLock, lock); err != nil {
		_ = unix.Close(fd)
		if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
			return nil, ErrHeld
		}
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return &Lock{fd: fd}, nil
}

// Release gives the lock up. It does nothing on a nil or released Lock.
func (l *Lock) Release() {
	if l == nil || l.released.Swap(true) {
		return
	}
	// Closing is not enough while a child between fork and exec has the file too.
	_ = unix.FcntlFlock(uintptr(l.fd), setLock, &unix.Flock_t{Type: unix.F_UNLCK})
	_ = unix.Close(l.fd)
}

// Probe reports for each name whether anybody holds its lock, this process
// included. It needs no write access. A missing file has no holders.
func Probe(path string, names ...string) ([]bool, error) {
	held := make([]bool, len(names))
	fd, err := statedir.OpenDescriptor(path, os.O_RDONLY)
	if statedir.Missing(err) {
		return held, nil
	} else if err != nil {
		return held, err
	}
	defer unix.Close(fd)
	for i, name := range names {
		lock := region(name, unix.F_WRLCK)
		if err := unix.FcntlFlock(uintptr(fd), getLock, lock); err != nil {
			return held, fmt.Errorf("test the lock %s: %w", path, err)
		}
		held[i] = lock.Type != unix.F_UNLCK
	}
	return held, nil
}

// Held is Probe for one name, where a failure counts as not held.
func Held(path, name string) bool {
	held, _ := Probe(path, name)
	return held[0]
}

func region(name string, kind int16) *unix.Flock_t {
	hash := fnv.New64a()
	_, _ = io.WriteString(hash, name)
	return &unix.Flock_t{Type: kind, Whence: io.SeekStart, Start: int64(hash.Sum64() & (1<<62 - 1)), Len: 1}
}
