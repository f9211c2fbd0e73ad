package watch

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fsnotify/fsnotify"

	"session-bridge/internal/testbed"
)

// awaitFile reads as every user of a Watcher does: it looks after each signal.
func awaitFile(t *testing.T, sub *Subscription, path string) {
	t.Helper()
	testbed.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	testbed.Must(t, os.WriteFile(path, nil, 0o600))
	select {
	case <-sub.C:
	case <-time.After(testbed.Patience):
		t.Fatal("no signal came")
	}
}

func TestEveryKindOfWatcherSignals(t *testing.T) {
	for name, prepare := range map[string]func(*Watcher, string) *Subscription{
		"events": func(w *Watcher, folder string) *Subscription { return w.Subscribe(folder) },
		"polling": func(w *Watcher, folder string) *Subscription {
			w.Poll = true
			return w.Subscribe(folder)
		},
		"no events": func(w *Watcher, folder string) *Subscription {
			sub := w.Subscribe(folder)
			testbed.Must(t, w.events.Remove(folder))
			return sub
		},
		"no watcher to be had": func(w *Watcher, folder string) *Subscription {
			var limit syscall.Rlimit
			testbed.Must(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
			testbed.Must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 0, Max: limit.Max}))
			sub := w.Subscribe(folder)
			testbed.Must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit))
			if w.Failure() == nil {
				t.Fatal("the failure is not reported")
			}
			return sub
		},
		"a folder that comes later": func(w *Watcher, folder string) *Subscription {
			testbed.Must(t, os.Remove(folder))
			return w.Subscribe(folder)
		},
	} {
		t.Run(name, func(t *testing.T) {
			watcher, folder := &Watcher{}, t.TempDir()
			defer watcher.Close()
			awaitFile(t, prepare(watcher, folder), filepath.Join(folder, "mail"))
		})
	}
}

func TestAnOverflowWakesEverySubscription(t *testing.T) {
	// The clock stands still in here, so the regular rescan can't give the signal.
	synctest.Test(t, func(t *testing.T) {
		source := &fsnotify.Watcher{Errors: make(chan error)}
		defer close(source.Errors)
		signal, stop := make(chan struct{}, 1), make(chan struct{})
		defer close(stop)
		watcher := &Watcher{subs: map[*Subscription]struct{}{{signal: signal}: {}}}
		go watcher.run(source, stop)
		source.Errors <- fsnotify.ErrEventOverflow
		synctest.Wait()
		if len(signal) == 0 {
			t.Fatal("nobody was told to look")
		}
	})
}

// For a watched folder that was moved and then deleted, fsnotify reports an error while it holds its lock.
func TestFoldersThatAreMovedAndDeletedStopNothing(t *testing.T) {
	watcher, root := &Watcher{}, t.TempDir()
	var folders []string
	for i := range 200 {
		folders = append(folders, filepath.Join(root, strconv.Itoa(i)))
		testbed.Must(t, os.Mkdir(folders[i], 0o700))
	}
	watcher.Subscribe(folders...)
	defer func(events *fsnotify.Watcher) {
		_ = events.Close() // This releases a watcher that hangs.
		watcher.Close()
	}(watcher.events)

	// The events queue up while the lock is held, so each folder is gone before its move is read.
	watcher.mu.Lock()
	for _, folder := range folders {
		testbed.Must(t, errors.Join(os.Rename(folder, folder+".old"), os.Remove(folder+".old")))
	}
	watcher.mu.Unlock()
	caughtUp := make(chan struct{})
	go func() {
		defer close(caughtUp)
		for len(watcher.events.WatchList()) > 0 {
			watcher.Subscribe(folders...).Close()
		}
	}()
	select {
	case <-caughtUp:
	case <-time.After(testbed.Patience):
		t.Fatal("the watcher hangs")
	}
	awaitFile(t, watcher.Subscribe(root), filepath.Join(root, "mail"))
}
