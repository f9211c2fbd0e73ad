package watch

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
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
	source := &fsnotify.Watcher{Errors: make(chan error)}
	signal, stop := make(chan struct{}, 1), make(chan struct{})
	defer close(stop)
	watcher := &Watcher{subs: map[*Subscription]struct{}{{signal: signal}: {}}}
	go watcher.run(source, stop)
	// The second is taken only once the first has been dealt with.
	source.Errors <- fsnotify.ErrEventOverflow
	source.Errors <- fsnotify.ErrEventOverflow
	if len(signal) == 0 {
		t.Fatal("nobody was told to look")
	}
}
