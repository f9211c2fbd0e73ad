package nvim

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// The kinds of message in msgpack-RPC.
const (
	kindRequest = iota
	kindResponse
	kindNotification
)

const (
	// answerTimeout is how long nvim_get_mode may take. Neovim answers it
	// whatever it is waiting for, except while it runs a shell command or a script.
	answerTimeout = 1200 * time.Millisecond
	// checkEvery is how often a long wait makes sure that Neovim is not stuck.
	checkEvery = 400 * time.Millisecond
)

// outcome is a response, or the notification with which our Lua finishes a slow call.
type outcome struct {
	result any
	err    error
}

// connection speaks msgpack-RPC. Neovim drops the queued requests of a closed one.
type connection struct {
	conn   *net.UnixConn
	closed chan struct{}

	mu      sync.Mutex
	lastID  int64
	waiting map[int64]chan outcome
}

func dial(socket string) (*connection, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket, Net: "unix"})
	if err != nil {
		return nil, err
	}
	c := &connection{conn: conn, closed: make(chan struct{}), waiting: map[int64]chan outcome{}}
	go c.read()
	return c, nil
}

func (c *connection) read() {
	defer close(c.closed)
	decoder := msgpack.NewDecoder(bufio.NewReader(c.conn))
	decoder.UseLooseInterfaceDecoding(true)
	for {
		message, err := decoder.DecodeSlice()
		if err != nil {
			return
		}
		switch {
		case len(message) == 4 && number(message[0]) == kindResponse && message[2] != nil:
			c.deliver(message[1], outcome{err: fault.New(fault.Failed, "Neovim failed: %s", text.Excerpt(fmt.Sprint(message[2]), 500)).
				WithHint("bridge needs Neovim 0.7 or later. :messages may say more.")})
		case len(message) == 4 && number(message[0]) == kindResponse:
			c.deliver(message[1], outcome{result: message[3]})
		case len(message) == 3 && number(message[0]) == kindNotification && message[1] == "bridge":
			if args, _ := message[2].([]any); len(args) == 2 {
				c.deliver(args[0], outcome{result: args[1]})
			}
		}
	}
}

func number(value any) int64 {
	if unsigned, ok := value.(uint64); ok {
		return int64(unsigned)
	}
	signed, _ := value.(int64)
	return signed
}

func (c *connection) deliver(id any, o outcome) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if waiter := c.waiting[number(id)]; waiter != nil {
		waiter <- o
		delete(c.waiting, number(id))
	}
}

func (c *connection) expect() (int64, <-chan outcome) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	c.waiting[c.lastID] = make(chan outcome, 1)
	return c.lastID, c.waiting[c.lastID]
}

func (c *connection) send(method string, args ...any) <-chan outcome {
	id, answer := c.expect()
	message, err := msgpack.Marshal([]any{kindRequest, id, method, append([]any{}, args...)})
	if err == nil {
		_ = c.conn.SetWriteDeadline(time.Now().Add(answerTimeout))
		_, err = c.conn.Write(message)
	}
	if err != nil {
		c.deliver(id, outcome{err: busy("does not read its socket")})
	}
	return answer
}

// await waits for an answer, with next called whenever a while passes without one.
func (c *connection) await(ctx context.Context, answer <-chan outcome, while time.Duration, next func() error) (any, error) {
	for {
		select {
		case o := <-answer:
			return o.result, o.err
		case <-c.closed:
			return nil, fault.New(fault.NoEditor, "Neovim has closed the connection").WithHint("Try again; another editor or a language server will answer.")
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(while):
			if err := next(); err != nil && len(answer) == 0 {
				return nil, err
			}
		}
	}
}

// checkNotBusy fails with fault.EditorBusy unless Neovim would run a request now.
func (c *connection) checkNotBusy(ctx context.Context) error {
	mode, err := c.await(ctx, c.send("nvim_get_mode"), answerTimeout, func() error { return busy("is running a command") })
	if fields, _ := mode.(map[string]any); fields["blocking"] == true {
		return busy("is waiting for a key")
	}
	return err
}

// awaitUnlessBusy waits for as long as Neovim stays checkNotBusy.
func (c *connection) awaitUnlessBusy(ctx context.Context, answer <-chan outcome) (any, error) {
	return c.await(ctx, answer, checkEvery, func() error { return c.checkNotBusy(ctx) })
}

func busy(why string) error {
	return fault.New(fault.EditorBusy, "Neovim %s", why).WithHint("Try again once the user has finished there, or pressed Esc.")
}
