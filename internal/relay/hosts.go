package relay

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"session-bridge/internal/filelock"
	"session-bridge/internal/peers"
	"session-bridge/internal/text"
)

// host is another host, as one link knows it.
type host struct {
	name string
	// standIns are by the id that their sessions have there.
	standIns map[string]*standIn
	// lease is held while the host is heard from.
	lease *filelock.Lock
	// link is its connection's id. heard is when its last live presence came, and stored when the server took the last of any kind.
	link                string
	heard, stored       time.Time
	reportedBadPresence bool
}

func (in *inbound) host(name string) *host {
	if in.hosts[name] == nil {
		in.hosts[name] = &host{name: name, standIns: map[string]*standIn{}}
	}
	return in.hosts[name]
}

// watchPresence takes in what the bucket holds, which may be days old, and returns the live updates.
func (in *inbound) watchPresence(ctx context.Context) (<-chan jetstream.KeyValueEntry, error) {
	watcher, err := in.presence.WatchAll(ctx, jetstream.IgnoreDeletes())
	for err == nil {
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-time.After(requestTimeout):
			err = errors.New("the server does not list the hosts")
		case stored := <-watcher.Updates():
			if stored == nil {
				return watcher.Updates(), nil
			}
			err = in.applyPresence(ctx, stored, false)
		}
	}
	return nil, err
}

// applyPresence applies a host's presence. One that is not live only makes its sessions known, so that mail can wait for them.
func (in *inbound) applyPresence(ctx context.Context, stored jetstream.KeyValueEntry, live bool) error {
	if stored.Key() == in.Host || !peers.ValidHost(stored.Key()) {
		return nil
	}
	h := in.host(stored.Key())
	roster, err := parsePresence(stored.Value())
	if err != nil {
		if !h.reportedBadPresence {
			in.report("refused", "The presence of the host %s can't be read: %s.", h.name, text.Excerpt(err.Error(), 300))
		}
		h.reportedBadPresence = true
		return nil
	} else if !live && roster.Folder == in.folderID {
		return nil // This state folder, under an earlier name.
	}
	longGone := stored.Created().Sub(h.stored) > keepFor
	h.stored = stored.Created()
	if !live || roster.Left {
		in.markUnreachable(h, "has left")
		return in.addStandIns(ctx, h, roster)
	}
	if longGone {
		// The stream no longer has what was forwarded to it.
		for _, s := range h.standIns {
			in.out.schedule(s.route, resend|forward)
		}
	}
	if err := in.reconcile(ctx, h, roster); err != nil {
		return err
	}
	if h.heard = time.Now(); h.link != roster.Link {
		h.link = roster.Link
		in.out.announcer.wanted.Store(true)
	}
	if h.lease == nil {
		if h.lease, err = in.registry.TakeLease(h.name); err != nil {
			return err
		}
		in.postponeExpiry(h)
		in.status.hears(h.name, true)
		in.report("hostUp", "The host %s is here, with %s.", h.name, text.Count(len(roster.Sessions), "session"))
	}
	return nil
}

// markUnreachable makes a host's sessions unknown.
func (in *inbound) markUnreachable(h *host, why string) {
	if h.lease != nil {
		in.release(h)
		in.status.hears(h.name, false)
		in.report("hostDown", "The host %s %s. Mail for it is kept.", h.name, why)
	}
}

func (in *inbound) dropSilentHosts() {
	for _, h := range in.hosts {
		if time.Since(h.heard) > silentAfter {
			in.markUnreachable(h, "has gone silent")
		}
	}
}

func (in *inbound) release(h *host) {
	in.postponeExpiry(h)
	h.lease.Release()
	h.lease = nil
}

func (in *inbound) releaseHosts() {
	for _, h := range in.hosts {
		in.release(h)
	}
}

// postponeExpiry puts off the expiry of a live host's stand-ins.
func (in *inbound) postponeExpiry(h *host) {
	if h.lease != nil {
		for _, s := range h.standIns {
			in.registry.MarkUsed(s.ID)
		}
	}
}

func (in *inbound) postponeAllExpiry() {
	for _, h := range in.hosts {
		in.postponeExpiry(h)
	}
}
