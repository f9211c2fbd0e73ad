package peers

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/filelock"
	"session-bridge/internal/statedir"
)

// Registry is the sessions of a state folder.
type Registry struct {
	Dir statedir.Dir
	// AtRest is the id of a session that this process knows to be in no turn, whatever its client says.
	AtRest string
}

// ErrBroken marks a manifest that is there, but can't be read.
var ErrBroken = errors.New("broken manifest")

func (r Registry) manifestPath(id string) string { return r.Dir.Session(id, "manifest.json") }

// copyPath is a second copy of our own manifests. It outlives stop, and repairs a damaged one.
func (r Registry) copyPath(id string) string { return r.Dir.History(id, "manifest.json") }

func readManifest(id, path string) (*Session, error) {
	if !statedir.SafeName(id) {
		return nil, fs.ErrNotExist
	}
	data, err := statedir.ReadFile(path, 1<<20)
	if statedir.Missing(err) {
		return nil, err
	}
	var session *Session
	if err == nil {
		session, err = ParseManifest(id, data)
	}
	if err != nil {
		return nil, fmt.Errorf("%w %s: %w", ErrBroken, path, err)
	}
	return session, nil
}

// Get returns the session with that id. The error satisfies statedir.Missing if it is not, or no longer, there.
func (r Registry) Get(id string) (*Session, error) {
	session, err := readManifest(id, r.manifestPath(id))
	if errors.Is(err, ErrBroken) {
		if saved, copyErr := readManifest(id, r.copyPath(id)); copyErr == nil && !saved.Stopped() {
			if _, moveErr := r.Dir.Quarantine(id, r.manifestPath(id), err.Error()+"; it was restored from its copy"); moveErr == nil {
				_ = r.save(saved)
			}
			return saved, nil
		}
	}
	return session, err
}

// Recall is Get that also finds a stopped session, for as long as its history is kept. It returns nil for none.
func (r Registry) Recall(id string) *Session {
	session, err := r.Get(id)
	if statedir.Missing(err) {
		if session, _ = readManifest(id, r.copyPath(id)); session != nil && !session.Stopped() {
			session.StoppedAt = session.StartedAt // Another program removed its folder.
		}
	}
	return session
}

// IDs lists the folders under sessions, in no order.
func (r Registry) IDs() []string { return statedir.Names(r.Dir.Sessions()) }

// List returns every session that can be read, in no order.
func (r Registry) List() []*Session {
	var sessions []*Session
	for _, id := range r.IDs() {
		if session, err := r.Get(id); err == nil {
			sessions = append(sessions, session)
		}
	}
	return sessions
}

// InFolder returns our sessions of exactly that folder, stopped ones included, oldest first.
func (r Registry) InFolder(folder string) []*Session {
	var sessions []*Session
	for _, id := range statedir.Names(r.Dir.FolderIndex(folder)) {
		if session := r.Recall(id); session != nil && session.Folder == folder {
			sessions = append(sessions, session)
		}
	}
	slices.SortFunc(sessions, func(a, b *Session) int { return strings.Compare(a.StartedAt+a.ID, b.StartedAt+b.ID) })
	return sessions
}

const registryLock = "registry"

func (r Registry) lock(ctx context.Context) (*filelock.Lock, error) {
	if err := r.Dir.Init(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	lock, err := filelock.Wait(ctx, r.Dir.SharedLockFile(), registryLock)
	return lock, r.Dir.Explain(err)
}

func (r Registry) save(session *Session) error {
	data, err := session.encode()
	if err != nil {
		return err
	}
	if err := r.Dir.WriteDurably(r.copyPath(session.ID), data); err != nil {
		return err
	}
	if session.Stopped() {
		return r.Dir.Explain(os.Remove(r.manifestPath(session.ID)))
	}
	return r.Dir.WriteDurably(r.manifestPath(session.ID), data)
}

// Update changes the manifest of a session of ours under the lock. If change fails, nothing is written.
func (r Registry) Update(ctx context.Context, id string, change func(*Session) error) (*Session, error) {
	lock, err := r.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	session, err := r.Get(id)
	if statedir.Missing(err) {
		return nil, NotStarted()
	} else if err != nil {
		return nil, err
	}
	if err := change(session); err != nil {
		return nil, err
	}
	return session, r.save(session)
}

// Stop ends a session for good, if should still agrees once the lock is held. Its mail is the caller's to send back.
func (r Registry) Stop(ctx context.Context, id string, should func(*Session) bool) (*Session, error) {
	return r.Update(ctx, id, func(session *Session) error {
		if !should(session) {
			return fault.New(fault.Stale, "%s is in use again", session.Label())
		}
		session.StoppedAt, session.Client = now(), nil
		return nil
	})
}

// Forget removes the last traces of a stopped session.
func (r Registry) Forget(ctx context.Context, session *Session) {
	lock, err := r.lock(ctx)
	if err != nil {
		return
	}
	defer lock.Release()
	r.forget(session)
}

// unlink removes an index's entry, if it leads to that session.
func (Registry) unlink(path, id string) {
	if statedir.ReadLine(path) == id {
		_ = os.Remove(path)
	}
}

// forget is Forget for a caller that holds the lock.
func (r Registry) forget(session *Session) {
	r.unlink(r.Dir.NameIndex(session.Name), session.ID)
	for _, conversation := range session.Conversations {
		r.unlink(r.conversationPath(conversation), session.ID)
	}
	for _, path := range []string{r.Dir.FolderIndex(session.Folder) + "/" + session.ID, r.Dir.FolderIndex(session.Folder), r.Dir.LockFile(session.ID)} {
		_ = os.Remove(path)
	}
	_ = os.RemoveAll(r.Dir.History(session.ID))
}

func now() string { return time.Now().UTC().Format(time.RFC3339) }
