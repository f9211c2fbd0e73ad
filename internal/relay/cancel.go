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

// cancellations matches other hosts' cancellations with their calls. Its zero value is ready.
type cancellations struct {
	mu      sync.Mutex
	running map[string]context.CancelFunc
	// early has the cancellations that found no running call. That call may still be waiting for a worker.
	early map[string]bool
}

// callKey names the call whose id is in a header. The subject keeps each host's ids apart.
func callKey(msg *nats.Msg, header string) string { return msg.Subject + " " + msg.Header.Get(header) }

// notice takes every message on the calls' subject, and acts on those that cancel one.
func (c *cancellations) notice(msg *nats.Msg) {
	if msg.Header.Get(cancelHeader) == "" {
		return
	}
	key := callKey(msg, cancelHeader)
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel := c.running[key]; cancel != nil {
		cancel()
		return
	}
	if c.early == nil {
		c.early = map[string]bool{}
	}
	c.early[key] = true
	time.AfterFunc(maxCallTime, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.early, key)
	})
}

// watch calls cancel if the request's caller has given up, or does so before stop is called.
func (c *cancellations) watch(request *nats.Msg, cancel context.CancelFunc) (stop func()) {
	if request.Header.Get(callHeader) == "" {
		return func() {}
	}
	key := callKey(request, callHeader)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.early[key] {
		delete(c.early, key)
		cancel()
	}
	if c.running == nil {
		c.running = map[string]context.CancelFunc{}
	}
	c.running[key] = cancel
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.running, key)
	}
}

// request sends a call and waits for its reply. It tells the other host if ctx ends first.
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
