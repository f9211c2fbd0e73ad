package relay

import (
	"context"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

// This file ends a call at the host that runs it when its caller has given up.

const (
	// callHeader holds a call's id. A message with cancelHeader holds the id of the call to end. It goes on the
	// calls' own subject, which the server's permissions allow, and has no reply subject, so release 1.0.0 ignores it.
	callHeader   = "Bridge-Call"
	cancelHeader = "Bridge-Cancel"
)

// cancellations holds a context for each call that runs, or that was cancelled and may still wait for its turn.
type cancellations struct {
	mu    sync.Mutex
	calls map[string]cancellable
}

type cancellable struct {
	cancelled context.Context
	cancel    context.CancelFunc
}

// of returns the entry for the call that a message names in a header. The subject keeps each host's ids apart.
func (c *cancellations) of(msg *nats.Msg, header string) cancellable {
	key := msg.Subject + " " + msg.Header.Get(header)
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, found := c.calls[key]
	if !found {
		entry.cancelled, entry.cancel = context.WithCancel(context.Background())
		if c.calls == nil {
			c.calls = map[string]cancellable{}
		}
		c.calls[key] = entry
		time.AfterFunc(maxCallTime, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			delete(c.calls, key)
		})
	}
	return entry
}

// notice takes every message on the calls' subject, and acts on those that cancel one.
func (c *cancellations) notice(msg *nats.Msg) {
	if msg.Header.Get(cancelHeader) != "" {
		c.of(msg, cancelHeader).cancel()
	}
}

// watch calls cancel if the request's caller gives up before stop is called.
func (c *cancellations) watch(request *nats.Msg, cancel context.CancelFunc) (stop func() bool) {
	if request.Header.Get(callHeader) == "" {
		return func() bool { return true }
	}
	return context.AfterFunc(c.of(request, callHeader).cancelled, cancel)
}

// request is the connection's, and tells the other host if ctx is cancelled first.
func (l *link) request(ctx context.Context, request *nats.Msg) (*nats.Msg, error) {
	id := nats.NewInbox()
	if request.Header == nil {
		request.Header = nats.Header{}
	}
	request.Header.Set(callHeader, id)
	reply, err := l.conn.RequestMsgWithContext(ctx, request)
	if ctx.Err() != nil {
		_ = l.conn.PublishMsg(&nats.Msg{Subject: request.Subject, Header: nats.Header{cancelHeader: {id}}})
	}
	return reply, err
}
