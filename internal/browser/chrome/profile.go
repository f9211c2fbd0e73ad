package chrome

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/filelock"
	"session-bridge/internal/statedir"
)

// ProfileInUse is the code for a named profile that another browser has open.
const ProfileInUse fault.Code = "profile_in_use"

// A profile is a browser's data folder, held through a lock that dies with this process.
type profile struct {
	path      string
	throwaway bool
	lock      *filelock.Lock
}

const (
	namedFolder     = "profiles"
	throwawayFolder = "throwaway"
	lockFile        = "profiles.lock"
)

// claimProfile takes the named profile under home, or a new throwaway one if name is empty.
func claimProfile(ctx context.Context, home, name string) (*profile, error) {
	// Lower case, because macOS has one folder for all spellings.
	key := filepath.Join(namedFolder, strings.ToLower(name))
	if name == "" {
		key = filepath.Join(throwawayFolder, rand.Text()[:10])
	} else if len(name) > 64 || !statedir.SafeName(name) {
		return nil, fault.New(fault.InvalidArgument, "%.80q is not a profile's name", name).
			WithHint("Use 1 to 64 letters, digits, '.', '_' or '-', not starting with a dot. A path is not accepted.")
	}
	if err := os.MkdirAll(home, statedir.DirMode); err != nil {
		return nil, err
	}
	lock, err := filelock.Try(filepath.Join(home, lockFile), key)
	if errors.Is(err, filelock.ErrHeld) {
		return nil, inUse(name)
	} else if err != nil {
		return nil, err
	}
	p := &profile{path: filepath.Join(home, key), throwaway: name == "", lock: lock}
	if err := os.MkdirAll(p.path, statedir.DirMode); err != nil {
		lock.Release()
		return nil, err
	}
	if !p.awaitLastBrowser(ctx) {
		lock.Release()
		return nil, inUse(name)
	}
	p.removeLeftovers()
	return p, nil
}

func inUse(name string) error {
	return fault.New(ProfileInUse, "another browser has the profile %q open", name).
		WithHint("Close it there with browser_close, or launch with another profile or none.")
}

// awaitLastBrowser gives the browser of a killed owner time to finish writing. It offers no event to wait for.
func (p *profile) awaitLastBrowser(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 2*exitGrace)
	defer cancel()
	for browserRuns(p.path) {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(25 * time.Millisecond):
		}
	}
	return true
}

// browserRuns asks the socket by which Chrome finds its other instances. Unlike the pid in its lock, that is never stale.
func browserRuns(profile string) bool {
	socket, err := os.Readlink(filepath.Join(profile, "SingletonSocket"))
	if err != nil {
		return false
	}
	conn, err := net.DialTimeout("unix", socket, time.Second)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

// removeLeftovers deletes the locks of a crashed browser, and the last run's tabs.
func (p *profile) removeLeftovers() {
	if socket, err := os.Readlink(filepath.Join(p.path, "SingletonSocket")); err == nil && filepath.Base(socket) == "SingletonSocket" {
		folder := filepath.Dir(socket)
		for _, path := range []string{socket, filepath.Join(folder, "SingletonCookie"), folder} {
			_ = os.Remove(path)
		}
	}
	for _, name := range []string{"SingletonLock", "SingletonSocket", "SingletonCookie", portFile, "Default/Sessions", "Default/Sessions_Encrypted"} {
		_ = os.RemoveAll(filepath.Join(p.path, name))
	}
}

func (p *profile) release() {
	if p.throwaway {
		p.removeLeftovers()
		_ = os.RemoveAll(p.path)
	}
	p.lock.Release()
}

// removeOrphanedProfiles deletes the throwaway profiles of owners that were killed.
func removeOrphanedProfiles(home string) {
	for _, name := range statedir.Names(filepath.Join(home, throwawayFolder)) {
		key := filepath.Join(throwawayFolder, name)
		if lock, err := filelock.Try(filepath.Join(home, lockFile), key); err == nil {
			orphan := &profile{path: filepath.Join(home, key), lock: lock}
			orphan.throwaway = !browserRuns(orphan.path)
			orphan.release()
		}
	}
}
