package tree

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// hints spare a Refresh the folders where nothing happened. They read inotify
// directly: the kernel queues an event before the write returns, and fsnotify's
// channel can't say when that queue is empty. A nil *hints knows nothing.
type hints struct {
	fd      int
	folders map[int32]string
	buffer  []byte
}

func newHints() *hints {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	return &hints{fd: fd, folders: map[int32]string{}, buffer: make([]byte, 1<<16)}
}

func (h *hints) open() bool { return h != nil && h.fd >= 0 }

func (h *hints) close() {
	if h.open() {
		_ = unix.Close(h.fd)
		h.fd = -1
	}
}

func (h *hints) watch(folder string) {
	if !h.open() {
		return
	}
	const events = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MODIFY | unix.IN_MOVE | unix.IN_ONLYDIR
	if id, err := unix.InotifyAddWatch(h.fd, folder, events); err == nil {
		h.folders[int32(id)] = folder
	} else if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.ENOMEM) {
		h.close() // The user's other programs need the watches more.
	}
}

// drain returns the paths touched since the last call, and whether that is all of them.
func (h *hints) drain() (touched map[string]bool, reliable bool) {
	if !h.open() {
		return nil, false
	}
	touched, reliable = map[string]bool{}, true
	for {
		n, err := unix.Read(h.fd, h.buffer)
		if err != nil {
			return touched, reliable && errors.Is(err, unix.EAGAIN)
		}
		// An event is four 32-bit words (watch, mask, cookie, length) and a name of that length.
		for events := h.buffer[:n]; len(events) >= unix.SizeofInotifyEvent; {
			id, mask := int32(binary.NativeEndian.Uint32(events)), binary.NativeEndian.Uint32(events[4:])
			end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(events[12:]))
			switch {
			case mask&unix.IN_Q_OVERFLOW != 0:
				reliable = false
			case mask&unix.IN_IGNORED != 0:
				delete(h.folders, id)
				reliable = false // It may have been a root, which no parent's watch covers.
			default:
				touched[filepath.Join(h.folders[id], unix.ByteSliceToString(events[unix.SizeofInotifyEvent:end]))] = true
			}
			events = events[end:]
		}
	}
}

func changeTime(info os.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix())
}
