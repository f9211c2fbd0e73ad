package vscode

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/parallel"
	"session-bridge/internal/proc"
	"session-bridge/internal/statedir"
)

// Protocol is the version of the requests between this package and the extension.
const Protocol = 1

// record is what the extension writes to make its window known.
type record struct {
	Protocol int
	Name     string
	Version  string
	Host     string
	Socket   string
	Folders  []string
	Used     int64
	// These describe the extension's process, from release 1.1 on. Boot and Namespace are empty on macOS.
	PID                       int
	Platform, Boot, Namespace string
}

// abandoned reports whether a window whose socket refuses a connection has surely gone. A container's window
// looks just as dead from outside, and on macOS so does a stalled one whose queue of connections is full.
func (r record) abandoned(system string, here proc.Place) bool {
	_, running := proc.Find(r.PID)
	return r.local(system, here) && (!running || system != "darwin")
}

// local reports whether the window's process would be in sight from here.
func (r record) local(system string, here proc.Place) bool {
	sameKernel := r.Platform == system && (system == "darwin" || (r.Boot == here.Boot && r.Namespace == here.Namespace))
	return r.Host == here.Host || sameKernel
}

// Find connects to every window whose extension runs, and removes the records of those that have gone.
func Find(ctx context.Context, dir statedir.Dir) []backend.Window {
	var windows []*Window
	for _, name := range statedir.Names(dir.Editors()) {
		var found record
		path := dir.Editors(name)
		if !strings.HasPrefix(name, "vscode-") || !strings.HasSuffix(name, ".json") || statedir.ReadJSON(path, &found) != nil {
			continue
		}
		conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: found.Socket, Net: "unix"})
		found.Folders = slices.DeleteFunc(found.Folders, func(folder string) bool { return !filepath.IsAbs(folder) })
		refused := errors.Is(err, syscall.ECONNREFUSED)
		switch {
		case err == nil:
			windows = append(windows, newWindow(found, conn))
		case (refused || errors.Is(err, syscall.ENOENT)) && found.abandoned(runtime.GOOS, proc.Here()):
			_ = os.Remove(path)
			_ = os.Remove(strings.TrimSuffix(path, ".json") + ".sock")
		case errors.Is(err, syscall.EAGAIN), refused && found.local(runtime.GOOS, proc.Here()):
			// It has hung for so long that its queue of connections is full.
			windows = append(windows, stalledWindow(found))
		}
	}
	return markReplaced(ctx, windows)
}

// rivalTimeout is how long a window has to show that it is as alive as another on the same folder.
const rivalTimeout = 500 * time.Millisecond

// markReplaced deals with a crashed window once another has opened on its
// folders. It ranks last at once, but may only be slow, so it is set aside only when it is stuck.
func markReplaced(ctx context.Context, windows []*Window) (kept []backend.Window) {
	rivals := func(a, b *Window) bool {
		return a != b && len(a.Identity().Folders) > 0 && slices.Equal(a.Identity().Folders, b.Identity().Folders)
	}
	silences := parallel.Map(windows, func(w *Window) time.Duration {
		if !slices.ContainsFunc(windows, func(other *Window) bool { return rivals(w, other) }) {
			return 0
		}
		ctx, cancel := context.WithTimeout(ctx, rivalTimeout*3/2)
		defer cancel()
		silence, err := w.Silence(ctx, rivalTimeout)
		if err != nil {
			return rivalTimeout
		}
		return silence
	})
	for i, w := range windows {
		if silences[i] > 0 {
			w.record.Used = 0
		}
		var window backend.Window = w
		for j, other := range windows {
			if silences[i] >= StuckAfter && silences[j] < StuckAfter && rivals(w, other) {
				window = replacedWindow{w}
			}
		}
		kept = append(kept, window)
	}
	return kept
}
