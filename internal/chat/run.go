package chat

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"strings"
	"sync"

	"session-bridge/internal/approval"
	"session-bridge/internal/fault"
	"session-bridge/internal/proc"
	"session-bridge/internal/text"
)

// Run serves a conversation until the panel hangs up or ctx ends. It fails if the client ends first.
func Run(ctx context.Context, o Options, fromPanel io.Reader, toPanel io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	client, err := proc.Start(o.command(), proc.Options{Pipes: true})
	if err != nil {
		return fault.New(fault.Failed, "Claude Code did not start: %w", err).WithHint("Run Bridge: Doctor.")
	}
	defer client.Stdin.Close()
	defer client.Stdout.Close()
	ended := make(chan proc.Exit, 1)
	go func() {
		select {
		case <-ctx.Done():
		case <-client.Exited():
		}
		ended <- client.Terminate(exitGrace)
	}()

	events := json.NewEncoder(toPanel)
	c := &conversation{Options: o, client: json.NewEncoder(client.Stdin), emit: func(e Event) { _ = events.Encode(e) }}
	requests, messages := decodeLines[Request](fromPanel), decodeLines[message](client.Stdout)
	for {
		select {
		case request, open := <-requests:
			if !open {
				requests = nil
				stop()
			} else {
				c.obey(ctx, request)
			}
		case m, open := <-messages:
			if open {
				c.follow(m)
			} else if exit := <-ended; ctx.Err() != nil {
				return nil
			} else {
				said := text.Line(strings.TrimSpace(text.Tail(client.Stderr(), 1000)))
				return fault.New(fault.Failed, "Claude Code has ended (%s) %s", exit, said).
					WithHint("Send the message again, or run Bridge: Doctor.")
			}
		}
	}
}

// conversation is used by Run's goroutine alone, except for send.
type conversation struct {
	Options

	emit    func(Event)
	sending sync.Mutex
	client  *json.Encoder
	// turn is nil between turns.
	turn *turn
	// answered is set once the client has ended a turn, and so has started well.
	answered bool
}

type turn struct {
	narrator

	// ctx ends when the user cancels, which withdraws the turn's questions.
	ctx    context.Context
	cancel context.CancelFunc
}

// send ignores a client that has ended, which Run is about to report.
func (c *conversation) send(line object) {
	c.sending.Lock()
	defer c.sending.Unlock()
	_ = c.client.Encode(line)
}

func (c *conversation) obey(ctx context.Context, request *Request) {
	switch {
	case request.Cancel && c.turn != nil:
		c.turn.cancel()
		c.interrupt()
	case !request.Cancel && c.turn == nil:
		c.turn = &turn{narrator: narrator{folder: c.Folder, emit: c.emit, writes: map[string]string{}}}
		c.turn.ctx, c.turn.cancel = context.WithCancel(ctx)
		if c.Fork {
			c.Fork = false
			c.emit(Event{Type: Noted, Text: "That conversation is open elsewhere, so this chat goes on with a copy."})
		}
		content := c.compose(ctx, *request, func(line string) { c.emit(Event{Type: Noted, Text: line}) })
		c.send(object{"type": "user", "message": object{"role": "user", "content": content}})
	}
}

func (c *conversation) interrupt() {
	c.send(object{"type": "control_request", "request_id": rand.Text(), "request": object{"subtype": "interrupt"}})
}

func (c *conversation) follow(m *message) {
	switch {
	case m.Type == "control_request" && (c.turn == nil || m.Request.Subtype != "can_use_tool"):
		c.send(object{"type": "control_response", "response": object{"subtype": "error", "request_id": m.RequestID, "error": "the chat panel can't show this"}})
	case m.Type == "control_request":
		go c.decide(c.turn.ctx, m)
	case m.Type == "result" && c.turn == nil && c.answered:
		// The client took a turn of its own. The panel would take this for the end of its next one.
	case m.Type == "result":
		done := Event{Type: Done, Error: m.failure()}
		if c.turn != nil {
			if c.turn.ctx.Err() != nil {
				done.Error = nil
			}
			c.turn.cancel()
		}
		c.turn, c.answered = nil, true
		c.emit(done)
	case c.turn != nil:
		// An interrupt that came before the turn had begun found nothing to stop.
		if m.Subtype == "init" && c.turn.ctx.Err() != nil {
			c.interrupt()
		}
		c.turn.tell(m)
	}
}

func (c *conversation) decide(ctx context.Context, m *message) {
	verdict := object{"behavior": "allow", "updatedInput": m.Request.Input}
	name, ours := strings.CutPrefix(m.Request.Tool, toolPrefix)
	if ours && c.Mode == "plan" {
		verdict = object{"behavior": "deny", "message": name + " changes or runs something, and this is plan mode."}
	} else if err := c.Approve(ctx, approval.Question{Client: "@claude", Tool: name, Arguments: m.Request.Input}); err != nil {
		verdict = object{"behavior": "deny", "message": fault.From(err).Text()}
	}
	c.send(object{"type": "control_response", "response": object{"subtype": "success", "request_id": m.RequestID, "response": verdict}})
}

// decodeLines gives the values of a stream, and closes the channel at its end.
func decodeLines[T any](source io.Reader) <-chan *T {
	values := make(chan *T, 64)
	go func() {
		defer close(values)
		for value := range jsonLines[T](source) {
			values <- value
		}
	}()
	return values
}
