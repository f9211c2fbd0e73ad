package chat

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"strings"
	"sync"

	"session-bridge/internal/approval"
	"session-bridge/internal/claudecode"
	"session-bridge/internal/fault"
	"session-bridge/internal/proc"
	"session-bridge/internal/text"
)

// Run serves a conversation until the panel hangs up or ctx ends. It fails if the client ends first.
func Run(ctx context.Context, o Options, fromPanel io.Reader, toPanel io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if o.Resume != "" {
		open, err := o.Claude.HasOpen(ctx, o.Resume)
		o.fork = open || err != nil
	}
	client, err := proc.Start(o.Claude.Command(o.invocation()), proc.Options{Pipes: true})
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
	requests, messages := parseLines(fromPanel, parseRequest), parseLines(client.Stdout, claudecode.ParseStreamLine)
	for {
		select {
		case request, open := <-requests:
			if !open {
				requests = nil
				stop()
			} else {
				c.handleRequest(ctx, request)
			}
		case m, open := <-messages:
			if open {
				c.handleMessage(m)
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
	translator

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

func (c *conversation) handleRequest(ctx context.Context, request *Request) {
	switch {
	case request.Cancel && c.turn != nil:
		c.turn.cancel()
		c.send(claudecode.Interrupt())
	case !request.Cancel && c.turn == nil:
		c.turn = &turn{translator: translator{folder: c.Folder, emit: c.emit, writes: map[string]string{}}}
		c.turn.ctx, c.turn.cancel = context.WithCancel(ctx)
		if c.fork {
			c.fork = false
			c.emit(Event{Type: Noted, Text: "That conversation is open elsewhere, so this chat goes on with a copy."})
		}
		c.send(c.compose(ctx, *request, func(line string) { c.emit(Event{Type: Noted, Text: line}) }))
	}
}

func (c *conversation) handleMessage(m *claudecode.StreamMessage) {
	switch {
	case m.Type == "control_request" && (c.turn == nil || m.Request.Subtype != "can_use_tool"):
		c.send(m.Reject("the chat panel can't show this"))
	case m.Type == "control_request":
		go c.answerPermissionPrompt(c.turn.ctx, m)
	case m.Type == "result" && c.turn == nil && c.answered:
		// The client took a turn of its own. The panel would take this for the end of its next one.
	case m.Type == "result":
		done := Event{Type: Done, Error: explainFailure(m)}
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
			c.send(claudecode.Interrupt())
		}
		c.turn.translate(m)
	}
}

func (c *conversation) answerPermissionPrompt(ctx context.Context, m *claudecode.StreamMessage) {
	name, ours := strings.CutPrefix(m.Request.Tool, toolPrefix)
	question := approval.Question{Client: "@claude", Tool: name, Arguments: m.Request.Input}
	if ours && c.Mode == "plan" {
		c.send(m.Deny(name + " changes or runs something, and this is plan mode."))
	} else if err := c.Approve(ctx, question); err != nil {
		c.send(m.Deny(fault.From(err).Text()))
	} else {
		c.send(m.Allow())
	}
}

func parseRequest(line []byte) (request *Request) {
	_ = json.Unmarshal(line, &request) // A line that is not JSON leaves it nil.
	return request
}

// parseLines gives the lines of a stream that parse, and closes the channel at its end.
func parseLines[T any](source io.Reader, parse func([]byte) *T) <-chan *T {
	values := make(chan *T, 64)
	go func() {
		defer close(values)
		for line := range text.Lines(source, 0) {
			if value := parse(bytes.Clone(line)); value != nil {
				values <- value
			}
		}
	}()
	return values
}
