// Package watch says when a folder is worth another look. Files are the truth:
// a signal may be spurious, and a lost file event only delays one.
package watch

import (
	"errors"
	"io/fs"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"session-bridge/internal/statedir"
)

const (
	// RescanEvery bounds the delay where events are lost, as on shared mounts.
	RescanEvery = time.Second
	// pollEvery is the pace when the system gives no watcher at all.
	pollEvery = 200 * time.Millisecond
	// crowded is how many files a folder may hold and still be watched, where each costs a descriptor.
	crowded = 500
)

// opensEveryFile is true of kqueue, which macOS has: a watch keeps each file of its folder open.
var opensEveryFile = runtime.GOOS != "linux"

// Watcher shares one system watcher among all of a process's subscriptions.
// The zero value is ready, starts nothing before it is needed, and is safe for
// concurrent use.
type Watcher struct {
	// Poll does without file events. Set it before the first subscription.
	Poll bool

	mu      sync.Mutex
	stop    chan struct{}
	events  *fsnotify.Watcher
	failure error
	subs    map[*Subscription]struct{}
	// watched stays set after a folder's last subscription, since the next is usually near.
	watched map[string]bool
}

// Subscription signals on C when something appears in or leaves one of its
// folders, and at least every RescanEvery.
type Subscription struct {
	C <-chan struct{}

	signal  chan struct{}
	folders map[string]bool
	watcher *Watcher
}

// Subscribe watches folders, which need not exist yet. Look once after it returns.
func (w *Watcher) Subscribe(folders ...string) *Subscription {
	signal := make(chan struct{}, 1)
	sub := &Subscription{C: signal, signal: signal, folders: map[string]bool{}, watcher: w}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.start()
	w.subs[sub] = struct{}{}
	for _, folder := range folders {
		sub.folders[folder] = true
		w.add(folder)
	}
	return sub
}

// Close ends the subscription.
func (s *Subscription) Close() {
	s.watcher.mu.Lock()
	defer s.watcher.mu.Unlock()
	delete(s.watcher.subs, s)
}

// Failure says why the watcher polls although it was not told to, or is nil.
func (w *Watcher) Failure() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.failure
}

// Drop removes the system's watches until the next subscription. A process
// that still has one when it exits takes several milliseconds longer to go.
func (w *Watcher) Drop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for folder := range w.watched {
		_ = w.events.Remove(folder)
	}
	clear(w.watched)
}

// Close stops the watcher for good.
func (w *Watcher) Close() {
	w.mu.Lock()
	stop, events := w.stop, w.events
	w.stop = nil
	w.mu.Unlock()
	if stop != nil {
		close(stop)
		if events != nil {
			_ = events.Close()
		}
	}
}

func (w *Watcher) start() {
	if w.subs != nil {
		return
	}
	w.subs, w.watched, w.stop = map[*Subscription]struct{}{}, map[string]bool{}, make(chan struct{})
	if !w.Poll {
		w.events, w.failure = fsnotify.NewWatcher()
	}
	go w.run(w.events, w.stop)
}

func (w *Watcher) add(folder string) {
	if w.events == nil || w.watched[folder] || tooCostly(folder) {
		return
	}
	if err := w.events.Add(folder); err == nil {
		w.watched[folder] = true
	} else if !errors.Is(err, fs.ErrNotExist) {
		w.failure = err
	}
}

// tooCostly reports whether watching a folder could use up this process's descriptors. It is then only rescanned.
func tooCostly(folder string) bool {
	return opensEveryFile && len(statedir.SomeNames(folder, crowded)) == crowded
}

func (w *Watcher) run(source *fsnotify.Watcher, stop <-chan struct{}) {
	var events <-chan fsnotify.Event
	var lost <-chan struct{}
	pace := pollEvery
	if source != nil {
		events, lost, pace = source.Events, drainErrors(source), RescanEvery
	}
	tick := time.NewTicker(pace)
	defer tick.Stop()
	for {
		select {
		case <-stop:
			return
		case event := <-events:
			w.notice(event)
		case <-lost:
			w.rescan()
		case <-tick.C:
			w.rescan()
		}
	}
}

// drainErrors signals after each error, such as an overflow. It needs a goroutine that waits for no lock,
// since fsnotify may hold its own until an error is taken, and Add and Remove wait for that lock.
func drainErrors(source *fsnotify.Watcher) <-chan struct{} {
	signal := make(chan struct{}, 1)
	go func() {
		for range source.Errors {
			raise(signal)
		}
	}()
	return signal
}

func (w *Watcher) notice(event fsnotify.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if event.Has(fsnotify.Remove | fsnotify.Rename) {
		delete(w.watched, event.Name)
	}
	folder := filepath.Dir(event.Name)
	for sub := range w.subs {
		if sub.folders[folder] || sub.folders[event.Name] {
			raise(sub.signal)
		}
	}
}

func (w *Watcher) rescan() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for folder := range w.watched {
		if tooCostly(folder) {
			_ = w.events.Remove(folder)
			delete(w.watched, folder)
		}
	}
	for sub := range w.subs {
		for folder := range sub.folders {
			w.add(folder)
		}
		raise(sub.signal)
	}
}

// raise never blocks: a signal that is still pending stands for this one too.
func raise(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
