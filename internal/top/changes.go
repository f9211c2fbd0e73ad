package top

import (
	"context"
	"iter"
	"path/filepath"
	"slices"
	"time"

	"session-bridge/internal/mailbox"
	"session-bridge/internal/mesh"
	"session-bridge/internal/statedir"
	"session-bridge/internal/watch"
)

const (
	// debounce outlasts a tick of the file system's clock, so a change that a stamp can't show is in the look that follows it.
	// It also keeps a flood of mail from becoming a flood of frames.
	debounce = 40 * time.Millisecond
	// pollPerSession spaces the looks that no file has asked for, since a look costs more with each session.
	pollPerSession = 50 * time.Millisecond
	longestPoll    = 10 * time.Second
)

// Changes yields at once, and then whenever the sessions are worth another look, until ctx ends. That is when their files
// change, and now and then besides, since a killed client changes no file.
func Changes(ctx context.Context, m *mesh.Mesh) iter.Seq[struct{}] {
	return func(yield func(struct{}) bool) {
		if !yield(struct{}{}) {
			return
		}
		// The first frame gets the processor before the watches are set up.
		time.Sleep(debounce)
		files := sessionFiles{mesh: m}
		defer files.close()
		var stamps []int64
		for due, justChanged := time.Now(), true; ; {
			before, isDue := stamps, !time.Now().Before(due)
			files.follow(isDue && justChanged)
			stamps = files.stamps()
			if changed := !slices.Equal(stamps, before); changed || isDue {
				due, justChanged = time.Now().Add(min(time.Duration(len(files.ids))*pollPerSession, longestPoll)), changed
				if changed {
					// A waiter takes its lock a moment after its turn's last file, so the next rescan looks again.
					due = time.Now().Add(min(time.Until(due), watch.RescanEvery/2))
					time.Sleep(debounce)
				}
				if !yield(struct{}{}) {
					return
				}
			}
			select {
			case <-ctx.Done():
				return
			case <-files.changes.C:
			}
		}
	}
}

// sessionFiles watches the folders that say what sessions are doing.
type sessionFiles struct {
	mesh *mesh.Mesh
	ids  []string
	// folders have their files replaced by rename. In statusDirs, clients may write theirs in place.
	folders, statusDirs []string
	changes             *watch.Subscription
}

// follow moves the subscription to the sessions that there are now. recheck looks for a status folder that is new to an old one.
func (f *sessionFiles) follow(recheck bool) {
	ids := f.mesh.Registry.IDs()
	if slices.Sort(ids); !recheck && slices.Equal(ids, f.ids) {
		return
	}
	folders, statusDirs := []string{f.mesh.Dir.Sessions()}, []string{}
	for _, id := range ids {
		folders = append(folders, f.mesh.Dir.Session(id), mailbox.Open(f.mesh.Dir, mailbox.Owner{ID: id}).Inbox())
		if session, err := f.mesh.Registry.Get(id); err == nil && session.StatusDir != "" && !slices.Contains(statusDirs, session.StatusDir) {
			statusDirs = append(statusDirs, session.StatusDir)
		}
	}
	if slices.Equal(folders, f.folders) && slices.Equal(statusDirs, f.statusDirs) {
		return
	}
	f.close()
	f.ids, f.folders, f.statusDirs = ids, folders, statusDirs
	f.changes = f.mesh.Watcher.Subscribe(slices.Concat(folders, statusDirs)...)
}

// stamps tell a change from the watcher's rescan, for far less than a look costs.
func (f *sessionFiles) stamps() []int64 {
	stamps := make([]int64, 0, len(f.folders))
	for _, folder := range f.folders {
		stamps = append(stamps, statedir.ModTime(folder).UnixNano())
	}
	for _, folder := range f.statusDirs {
		for _, name := range statedir.Names(folder) {
			stamps = append(stamps, statedir.ModTime(filepath.Join(folder, name)).UnixNano())
		}
	}
	return stamps
}

func (f *sessionFiles) close() {
	if f.changes != nil {
		f.changes.Close()
	}
}
