package relay

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
)

// route is a stand-in as the outbound side knows it.
type route struct {
	to  peers.Address
	box *mailbox.Box
}

// task is what a route may need.
type task int

const (
	forward task = 1 << iota
	// resend is for when the server or the other host may have lost what was forwarded.
	resend
	receipts
)

// outbound publishes mail, receipts and presence from one goroutine, since their order matters.
// Other goroutines only add routes and ask for work.
type outbound struct {
	*link
	announcer announcer
	wake      chan struct{}
	// stuck has the routes whose mail could not be forwarded, with the time to try again.
	stuck map[*route]time.Time

	mu     sync.Mutex
	routes map[*route]struct{}
	due    map[*route]task
	// owing are the routes to which receipts may be owed.
	owing map[*route]struct{}
}

func newOutbound(l *link) *outbound {
	return &outbound{
		link: l, announcer: announcer{link: l}, wake: make(chan struct{}, 1), stuck: map[*route]time.Time{},
		routes: map[*route]struct{}{}, due: map[*route]task{}, owing: map[*route]struct{}{},
	}
}

// follow forwards a stand-in's mail until ctx ends.
func (o *outbound) follow(ctx context.Context, standIn *peers.Session) *route {
	r := &route{*standIn.Address, mailbox.Open(o.Dir, mailbox.Owner{ID: standIn.ID})}
	changes := o.Watcher.Subscribe(r.box.Inbox())
	o.mu.Lock()
	o.routes[r] = struct{}{}
	o.mu.Unlock()
	o.schedule(r, resend|forward|receipts)
	o.running.Go(func() {
		defer changes.Close()
		for ctx.Err() == nil {
			select {
			case <-changes.C:
				o.schedule(r, forward)
			case <-ctx.Done():
			}
		}
		o.mu.Lock()
		defer o.mu.Unlock()
		delete(o.routes, r)
	})
	return r
}

// schedule has tasks done: receipts at the next poll, so that they travel together, and the others at once.
func (o *outbound) schedule(r *route, tasks task) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if tasks&receipts != 0 {
		o.owing[r] = struct{}{}
	}
	if tasks &^= receipts; tasks != 0 {
		o.due[r] |= tasks
		select {
		case o.wake <- struct{}{}:
		default:
		}
	}
}

func (o *outbound) run(ctx context.Context) error {
	look := time.NewTimer(0)
	defer look.Stop()
	for {
		var err error
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-o.wake:
			err = o.forwardDue(ctx)
		case <-look.C:
			roster := o.announcer.list()
			// With very many sessions, listing them gets a twentieth of the time.
			look.Reset(min(max(pollInterval, 20*time.Since(roster.At)), heartbeat))
			err = o.announce(ctx, roster)
		}
		if err != nil {
			return err
		}
	}
}

// announce publishes a roster after all that was sent or read before it was listed.
// So no host hears that a session has gone before it has that session's last messages.
func (o *outbound) announce(ctx context.Context, roster presence) error {
	if o.announcer.differs(roster) {
		o.mu.Lock()
		for r := range o.routes {
			o.due[r] |= forward
		}
		o.mu.Unlock()
	}
	if err := o.forwardDue(ctx); err != nil {
		return err
	}
	o.mu.Lock()
	owing := slices.Collect(maps.Keys(o.owing))
	clear(o.owing)
	o.mu.Unlock()
	for _, r := range owing {
		if more, err := o.sendReceipts(ctx, r); err != nil {
			return err
		} else if more {
			o.schedule(r, receipts)
		}
	}
	return o.announcer.publish(ctx, roster)
}

func (o *outbound) forwardDue(ctx context.Context) error {
	o.mu.Lock()
	due := o.due
	o.due = map[*route]task{}
	o.mu.Unlock()
	for r, retry := range o.stuck {
		if delete(due, r); time.Now().After(retry) {
			due[r] = resend | forward
		}
	}
	for r, tasks := range due {
		err := o.forwardRoute(ctx, r, tasks)
		_, wasStuck := o.stuck[r]
		delete(o.stuck, r)
		if concernsOneRoute(err) {
			o.stuck[r] = time.Now().Add(heartbeat)
		} else if err != nil {
			return err
		}
		if err != nil || wasStuck {
			o.noteHeld("to "+r.to.String(), err)
		}
	}
	return nil
}

func (o *outbound) forwardRoute(ctx context.Context, r *route, tasks task) error {
	if tasks&resend != 0 {
		if err := r.box.Resend(ctx); err != nil {
			return err
		}
	}
	// One message at a time, and none after a failure: that keeps them in order.
	for waiting := range r.box.Waiting() {
		if err := r.box.Forward(ctx, waiting.ID, func(m *mailbox.Message) error { return o.publish(ctx, r, m) }); err != nil {
			return err
		} else if err := o.announcer.keepAlive(ctx); err != nil {
			return err
		}
	}
	return nil
}

// concernsOneRoute tells a failure of a route's files, or a letter that the stream finds too large, from one of the connection.
func concernsOneRoute(err error) bool {
	const tooLargeForStream jetstream.ErrorCode = 10054
	_, ofFile := errors.AsType[*fs.PathError](err)
	_, ofRename := errors.AsType[*os.LinkError](err)
	refusal, refused := errors.AsType[*jetstream.APIError](err)
	return ofFile || ofRename || (refused && refusal.ErrorCode == tooLargeForStream)
}

func (o *outbound) publish(ctx context.Context, r *route, m *mailbox.Message) error {
	sender := o.registry.Recall(m.From)
	if sender == nil {
		// A program may have an inbox and no manifest.
		sender = &peers.Session{ID: m.From, Name: m.Sender(), ProjectName: m.Metadata.FromProject, Hidden: true}
	} else if sender.Kind == peers.Remote {
		return r.box.Confirm(ctx, m.ID) // One host's words are never passed on to a third.
	}
	m.To, m.Redelivered = r.to.ID, false
	l := letter{From: o.cardOf(sender)}
	var err error
	if l.Message, err = m.Encode(); err == nil {
		l.Files, err = o.uploadAll(ctx, m.Attachments)
	}
	if err == nil {
		err = o.post(ctx, r.to.Host, l)
	}
	if err != nil || m.Type.Traits().Receipt {
		return err
	}
	if m.Type == mailbox.Ping && sender.Kind == peers.Foreign {
		if err := o.pingBack(r, sender); err != nil {
			return err
		}
	}
	return r.box.Confirm(ctx, m.ID)
}

// pingBack completes the bash plugin's connect, which counts a peer only once it has a ping from it.
func (o *outbound) pingBack(r *route, sender *peers.Session) error {
	standIn, err := o.registry.Get(r.box.ID)
	if err != nil {
		return nil
	}
	isNew, err := o.registry.Connect(standIn, sender)
	if box := boxOf(o.Dir, standIn); isNew && err == nil {
		_ = box.Send(box.Compose(sender.ID, mailbox.Ping, mailbox.PingConnected))
	}
	return err
}
