// Package relay carries mail, presence and peers' calls between state folders over NATS JetStream.
//
// Each session of another host has a stand-in here. The relay publishes what
// lands in a stand-in's inbox, and delivers in its name what that session sends.
// All that matters is in files, so any failure is handled the same way: drop the
// connection, make a new one, and start again from what is on disk.
package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/filelock"
	"session-bridge/internal/mesh"
	"session-bridge/internal/peers"
	"session-bridge/internal/proc"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
	"session-bridge/internal/tool"
	"session-bridge/internal/watch"
)

// Options are what Run needs.
type Options struct {
	Access Access
	// Host may be empty, for DefaultHost.
	Host    string
	Dir     statedir.Dir
	Watcher *watch.Watcher
	Mesh    *mesh.Mesh
	Tools   *tool.Runner
	// Shared returns the share groups that other hosts may read.
	Shared func() []string
	// EditorNames returns a function that names the live editor of a folder.
	EditorNames func() func(folder string) string
	// Report gets each event, from any goroutine.
	Report func(Event)
}

// Event is a line of the relay's log. It holds neither a secret nor a message's text.
type Event struct {
	Time time.Time `json:"time"`
	// Kind is connected, disconnected, hostUp, hostDown, refused, held, released or stopped.
	Kind    string `json:"event"`
	Message string `json:"message"`
}

// The pause before a new connection doubles from the first of these to the second.
const (
	firstPause   = 50 * time.Millisecond
	longestPause = 2 * time.Second
)

// relay is what outlives a connection.
type relay struct {
	Options
	registry peers.Registry
	status   *statusFile
	// folderID tells this state folder from another that uses the same host name.
	folderID string
	// contested is set once somebody else has written this host's presence.
	contested bool
	// failedFetches counts the attempts at each parcel, so that a broken one can't hold up all mail.
	failedFetches map[string]int
}

// Run relays until ctx ends, and then returns nil. It outlasts an outage of a
// server that this state folder has reached before; any other failure to connect ends it.
func Run(ctx context.Context, options Options) error {
	if options.Access.URL == "" {
		return fault.New(fault.Usage, "the relay needs a NATS server").
			WithHint("Give --url, such as nats://127.0.0.1:4222, or set BRIDGE_RELAY_URL or relay.url.")
	} else if err := checkHost(cmp.Or(options.Host, DefaultHost(options.Dir))); err != nil {
		return err
	} else if _, err := options.Access.options(); err != nil {
		return err
	}
	lock, err := lockFolder(options.Dir)
	if err != nil {
		return err
	}
	defer lock.Release()
	if options.Host == "" {
		if options.Host, err = keepDefaultHost(options.Dir, proc.Here()); err != nil {
			return err
		}
	}
	r := &relay{Options: options, registry: peers.Registry{Dir: options.Dir}, status: openStatus(options), failedFetches: map[string]int{}}
	if r.folderID, err = folderID(options.Dir); err != nil {
		return err
	}
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		began := time.Now()
		err := r.connect(ctx)
		if ctx.Err() != nil {
			r.status.disconnected("", "")
			r.report("stopped", "Stopped. Mail for other hosts waits here until the relay runs again.")
			return nil
		}
		failure, permanent := r.Access.explain(err)
		if isNew := r.status.disconnected(failure.Message, failure.Hint); permanent || !r.status.reachedBefore() {
			return failure
		} else if isNew {
			r.report("disconnected", "Disconnected: %s. Mail is kept; trying again.", failure.Message)
		}
		if time.Since(began) > 2*longestPause {
			pause = firstPause
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

func (r *relay) report(kind, format string, args ...any) {
	r.Report(Event{time.Now(), kind, text.Line(fmt.Sprintf(format, args...))})
}

func checkHost(host string) error {
	if peers.ValidHost(host) {
		return nil
	}
	return fault.New(fault.InvalidArgument, `"%s" can't be a host's name`, text.Excerpt(host, 80)).
		WithHint("A host's name is 1 to 64 letters, digits, underscores or hyphens, such as --host %s.", FitHost(host))
}

func lockFolder(dir statedir.Dir) (lock *filelock.Lock, err error) {
	if err := dir.Init(); err != nil {
		return nil, err
	}
	err = statedir.InFolder(lockFile(dir), func() error {
		lock, err = filelock.Try(lockFile(dir), lockName)
		return err
	})
	if errors.Is(err, filelock.ErrHeld) {
		return nil, fault.New(fault.Failed, "a relay already runs for %s", dir).WithHint("One serves all sessions of a state folder. `bridge doctor` shows how it is doing.")
	}
	return lock, dir.Explain(err)
}
