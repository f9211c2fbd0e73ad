// Package wire carries Chrome DevTools Protocol messages over a pipe or a WebSocket.
//
// It differs from chromedp's connection in one guarantee: all events of all
// sessions reach one handler in the browser's order, and a call returns only
// after the events sent before its reply were handled. Waiting for what an
// action set off rests on that, as do subscriptions by pattern.
package wire

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
)

// ErrClosed says that the connection has ended.
var ErrClosed = errors.New("the connection to the browser has ended")

// ErrDetached says that a session ended before it answered.
var ErrDetached = errors.New("the page or frame has gone")

// Error is the browser's refusal of a command.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    string `json:"data"`
}

// The codes of an Error that callers tell apart.
const (
	MethodNotFound = -32601
	InvalidParams  = -32602
)

func (e *Error) Error() string {
	if e.Data == "" {
		return e.Message
	}
	return e.Message + ": " + e.Data
}

// Transport moves whole messages. One goroutine reads, and one writes.
type Transport interface {
	Read() ([]byte, error)
	Write(message []byte) error
	Close() error
}

// Event is a message that the browser sends without a command.
type Event struct {
	// Session is empty for the browser's own events.
	Session target.SessionID
	Method  string
	Params  jsonv2.Value
}

type message struct {
	ID      int64            `json:"id,omitzero"`
	Session target.SessionID `json:"sessionId,omitzero"`
	Method  string           `json:"method,omitzero"`
	Params  jsonv2.Value     `json:"params,omitzero"`
	Result  jsonv2.Value     `json:"result,omitzero"`
	Error   *Error           `json:"error,omitzero"`
}

// Conn is a connection to a browser, safe for concurrent use.
type Conn struct {
	transport Transport
	queued    chan struct{}
	done      chan struct{}

	mu      sync.Mutex
	lastID  int64
	pending map[int64]*Reply // nil once the connection has ended
	outbox  [][]byte
}

// NewConn takes over a transport. Nothing moves until Serve runs.
func NewConn(transport Transport) *Conn {
	return &Conn{transport: transport, queued: make(chan struct{}, 1), done: make(chan struct{}), pending: map[int64]*Reply{}}
}

// Serve moves messages until the connection ends. The handler may send
// commands, but must not wait for their replies.
func (c *Conn) Serve(handle func(Event)) {
	go c.write()
	for {
		data, err := c.transport.Read()
		if err != nil {
			break
		}
		var m message
		if Decode(data, &m) != nil {
			continue
		}
		if m.ID == 0 {
			handle(Event{m.Session, m.Method, m.Params})
		} else if reply := c.take(m.ID); reply != nil && m.Error != nil {
			reply.finish(nil, m.Error)
		} else if reply != nil {
			reply.finish(m.Result, nil)
		}
	}
	c.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	close(c.done)
	for _, reply := range c.pending {
		reply.finish(nil, ErrClosed)
	}
	c.pending = nil
}

// Done is closed when the connection has ended.
func (c *Conn) Done() <-chan struct{} { return c.done }

// Close ends the connection.
func (c *Conn) Close() { _ = c.transport.Close() }

// write runs apart from the senders, so that a browser that has stopped reading blocks nobody.
func (c *Conn) write() {
	for {
		select {
		case <-c.done:
			return
		case <-c.queued:
		}
		c.mu.Lock()
		batch := c.outbox
		c.outbox = nil
		c.mu.Unlock()
		for _, data := range batch {
			if c.transport.Write(data) != nil {
				c.Close()
				return
			}
		}
	}
}

// Send queues a command and never blocks. Commands go out in the order of their Sends.
func (c *Conn) Send(session target.SessionID, method string, params any) *Reply {
	reply := &Reply{conn: c, session: session, done: make(chan struct{})}
	encoded, err := Encode(params)
	if err != nil {
		reply.finish(nil, fmt.Errorf("encoding %s: %w", method, err))
		return reply
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending == nil {
		reply.finish(nil, ErrClosed)
		return reply
	}
	c.lastID++
	reply.id = c.lastID
	c.pending[reply.id] = reply
	data, _ := Encode(message{ID: reply.id, Session: session, Method: method, Params: encoded})
	c.outbox = append(c.outbox, data)
	select {
	case c.queued <- struct{}{}:
	default:
	}
	return reply
}

// Detached fails a session's unanswered commands, which the browser leaves open for ever.
func (c *Conn) Detached(session target.SessionID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, reply := range c.pending {
		if reply.session == session {
			delete(c.pending, id)
			reply.finish(nil, ErrDetached)
		}
	}
}

func (c *Conn) take(id int64) *Reply {
	c.mu.Lock()
	defer c.mu.Unlock()
	reply := c.pending[id]
	delete(c.pending, id)
	return reply
}

// Reply is the outcome of a command, which may still be to come.
type Reply struct {
	conn    *Conn
	id      int64
	session target.SessionID
	done    chan struct{}
	result  jsonv2.Value
	err     error
}

func (r *Reply) finish(result jsonv2.Value, err error) {
	r.result, r.err = result, err
	close(r.done)
}

// Wait decodes the result into into, unless that is nil. If ctx ends first, it
// returns ctx's cause, and the reply is discarded when it comes.
func (r *Reply) Wait(ctx context.Context, into any) error {
	select {
	case <-r.done:
	case <-ctx.Done():
		r.conn.take(r.id)
		return context.Cause(ctx)
	}
	if r.err != nil || into == nil {
		return r.err
	}
	return Decode(r.result, into)
}

// Decode reads the protocol's JSON, in which a page's strings may hold lone surrogates.
func Decode(data []byte, into any) error {
	return jsonv2.Unmarshal(data, into, jsonv2.AllowInvalidUTF8(true))
}

// Encode writes the protocol's JSON.
func Encode(value any) ([]byte, error) { return jsonv2.Marshal(value, jsonv2.AllowInvalidUTF8(true)) }
