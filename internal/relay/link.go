package relay

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"session-bridge/internal/fault"
	"session-bridge/internal/peers"
)

// HostTaken is the code for a host name that another live relay has.
const HostTaken fault.Code = "host_taken"

const (
	// requestTimeout is how long the server may take over one request.
	requestTimeout = 15 * time.Second
	// pollInterval is the pace of the checks that no file event announces: sessions' states, and what became of mail.
	pollInterval = 250 * time.Millisecond
	// A relay renews its presence every heartbeat. A host that is not heard for silentAfter is cut off.
	heartbeat   = 2 * time.Second
	silentAfter = 3 * heartbeat
)

// link is one connection, and all that ends with it.
type link struct {
	*relay
	id       string
	conn     *nats.Conn
	js       jetstream.JetStream
	presence jetstream.KeyValue
	parcels  jetstream.ObjectStore
	// fail ends the link for the first reason that it is given.
	fail          context.CancelCauseFunc
	running       sync.WaitGroup
	cancellations cancellations
}

// connect relays over one connection, and returns why that has ended.
func (r *relay) connect(parent context.Context) error {
	ctx, fail := context.WithCancelCause(parent)
	defer fail(nil)
	conn, js, err := r.Access.dial(r.Host, fail)
	if err != nil {
		return err
	}
	defer conn.Close()
	l := &link{relay: r, id: rand.Text(), conn: conn, js: js, fail: fail}
	out := newOutbound(l)
	fail(l.run(ctx, out))
	l.running.Wait()
	if parent.Err() != nil {
		out.announcer.leave()
	}
	return context.Cause(ctx)
}

func (l *link) run(ctx context.Context, out *outbound) (err error) {
	if err := l.provision(ctx); err != nil {
		return err
	}
	if out.announcer.revision, err = l.claimName(ctx); err != nil {
		return err
	}
	in, err := openInbound(ctx, l, out)
	if err != nil {
		return err
	}
	if err := l.serveCalls(ctx); err != nil {
		return err
	}
	l.running.Go(func() { every(ctx, peers.LeaseLasts/3, l.registry.RenewLeases) })
	l.running.Go(func() { out.announcer.watchEditors(ctx) })
	return in.run(ctx)
}

// every runs work now, and again after each pause, until ctx ends.
func every(ctx context.Context, pause time.Duration, work func()) {
	for ctx.Err() == nil {
		work()
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// provision finds the stream and the buckets, and makes what is missing. An operator's own settings for them stay.
func (l *link) provision(ctx context.Context) error {
	stream, err := l.js.Stream(ctx, mailStream)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = l.js.CreateStream(ctx, jetstream.StreamConfig{Name: mailStream, Subjects: []string{mailSubject("*", "*")}, Retention: jetstream.WorkQueuePolicy, MaxAge: keepFor})
	}
	if err != nil {
		return err
	} else if stream.CachedInfo().Config.Retention != jetstream.WorkQueuePolicy {
		return fault.New(fault.Unsupported, "the stream %s is not a work queue", mailStream).WithHint("Delete it, and the relay makes it anew.")
	}
	if l.presence, err = l.js.KeyValue(ctx, presenceBucket); errors.Is(err, jetstream.ErrBucketNotFound) {
		l.presence, err = l.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: presenceBucket, TTL: keepFor})
	}
	if err != nil {
		return err
	}
	if l.parcels, err = l.js.ObjectStore(ctx, parcelBucket); errors.Is(err, jetstream.ErrBucketNotFound) {
		l.parcels, err = l.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: parcelBucket, TTL: keepFor})
	}
	return err
}

// claimName makes sure that no live relay has this host's name, or the two
// would take each other's mail. It returns the revision of the presence to replace.
func (l *link) claimName(ctx context.Context) (uint64, error) {
	stored, err := l.presence.Get(ctx, l.Host)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	if last, _ := parsePresence(stored.Value()); last.Left || (last.Folder == l.folderID && !l.contested) {
		return stored.Revision(), nil
	}
	// Clocks may differ, so only a missing heartbeat shows that the other is gone.
	for deadline := time.Now().Add(silentAfter); time.Now().Before(deadline); {
		select {
		case <-ctx.Done():
			return 0, ctx.Err()
		case <-time.After(pollInterval):
		}
		if now, err := l.presence.Get(ctx, l.Host); err != nil {
			return 0, err
		} else if now.Revision() == stored.Revision() {
			continue
		} else if last, _ := parsePresence(now.Value()); last.Left {
			return now.Revision(), nil
		}
		return 0, fault.New(HostTaken, "another relay is on %s as the host %s", l.Access.Server(), l.Host).WithHint("Each state folder needs a name of its own: give --host NAME.")
	}
	l.contested = false
	return stored.Revision(), nil
}

// post puts a letter in the stream, and returns once the server has stored it.
func (l *link) post(ctx context.Context, host string, letter letter) error {
	letter.Format, letter.At = wireFormat, time.Now()
	msg, err := l.pack(ctx, mailSubject(l.Host, host), letter)
	if err == nil {
		_, err = l.js.PublishMsg(ctx, msg)
	}
	return err
}
