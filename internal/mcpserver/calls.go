package mcpserver

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"session-bridge/internal/fault"
	"session-bridge/internal/tool"
)

// Limits on the calls that a server has not answered yet. Past them a call is refused.
const (
	// MaxCallsPerTool is counted for each tool, so that calls which wait can't keep other tools from running.
	MaxCallsPerTool = 500
	// MaxPendingBytes bounds the requests together. Those of at most smallCall bytes don't count.
	MaxPendingBytes = 128 << 20
	smallCall       = 16 << 10
)

// Overloaded is the code for a call past those limits.
const Overloaded fault.Code = "overloaded"

// cancelWindow is how long a cancellation may come before its call, or after its result.
const cancelWindow = 5 * time.Second

// calls follows each tool call from its arrival until its result is written. A client ignores the result of a call
// that it has cancelled, so mail in that result must be offered again. mcp-go has no hook for any of this.
// It is safe for concurrent use.
type calls struct {
	mu sync.Mutex
	// known has the running calls, and for cancelWindow those whose results held mail.
	known map[*call]struct{}
	// early has the cancellations that found no call, since over HTTP one can overtake its call.
	early        map[callKey]struct{}
	perTool      map[string]int
	pendingBytes int
	// resultsAreFinal ignores a cancellation that comes after its call's result.
	resultsAreFinal bool
}

func newCalls() *calls {
	return &calls{known: map[*call]struct{}{}, early: map[callKey]struct{}{}, perTool: map[string]int{}}
}

// callKey names a call. Each HTTP client counts its own ids, and stdio's only client is "".
type callKey struct{ client, id string }

// keyOf gives equal keys to two spellings of one id.
func keyOf(client string, rawID json.RawMessage) callKey {
	var id mcp.RequestId
	_ = json.Unmarshal(rawID, &id)
	return callKey{client, id.String()}
}

type call struct {
	key  callKey
	tool string
	size int
	stop context.CancelFunc

	mu sync.Mutex
	// output is set while its handler wants to hear what becomes of it.
	output *tool.Output
}

type callContextKey struct{}

// admit looks at a message before mcp-go does. It returns the answer to one that is refused. For a tool call it
// returns the context to run it in, and the call, which must be passed to finish.
func (s *Server) admit(ctx context.Context, client string, message []byte) (context.Context, *call, mcp.JSONRPCMessage) {
	e := readEnvelope(message)
	if refusal := e.refusal(); refusal != nil {
		return ctx, nil, refusal
	}
	if e.Method == mcp.MethodNotificationCancelled && len(e.Params.RequestID) <= MaxName {
		s.calls.cancel(keyOf(client, e.Params.RequestID))
	}
	if !e.isToolCall() {
		return ctx, nil, nil
	}
	c := &call{key: keyOf(client, e.ID)}
	if s.mcp.GetTool(e.Params.Name) != nil {
		c.tool = e.Params.Name
	}
	if len(message) > smallCall {
		c.size = len(message)
	}
	ctx, err := s.calls.begin(ctx, c)
	if err != nil {
		return ctx, nil, protocolError(e.ID, mcp.INTERNAL_ERROR, err.Text())
	}
	return ctx, c, nil
}

func (cs *calls) begin(ctx context.Context, c *call) (context.Context, *fault.Error) {
	const hint = "Nothing was run. Wait for some of them, or cancel some, and call again."
	cs.mu.Lock()
	defer cs.mu.Unlock()
	switch {
	case cs.perTool[c.tool] >= MaxCallsPerTool:
		return ctx, fault.New(Overloaded, "%d calls of this tool are running", MaxCallsPerTool).WithHint(hint)
	case cs.pendingBytes+c.size > MaxPendingBytes:
		return ctx, fault.New(Overloaded, "running calls may hold only %d MiB", MaxPendingBytes>>20).WithHint(hint)
	}
	ctx, c.stop = context.WithCancel(context.WithValue(ctx, callContextKey{}, c))
	if _, cancelled := cs.early[c.key]; cancelled {
		delete(cs.early, c.key)
		c.stop()
	}
	cs.known[c] = struct{}{}
	cs.perTool[c.tool]++
	cs.pendingBytes += c.size
	return ctx, nil
}

// watchOutput has a handler's output reported on once it has been written or dropped. It fails if the call is already cancelled.
func watchOutput(ctx context.Context, output *tool.Output) error {
	c, admitted := ctx.Value(callContextKey{}).(*call)
	if !admitted {
		output.ReportHandover(tool.Withheld)
		return fault.New(fault.InvalidArgument, "the request is not well-formed JSON-RPC")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if ctx.Err() != nil {
		output.ReportHandover(tool.Withheld)
	} else if output.Watched() {
		c.output = output
		return nil
	}
	return ctx.Err()
}

// report tells the handler what became of its output, and reports whether a cancellation could still change that.
func (c *call) report(outcome tool.Handover) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.output != nil {
		c.output.ReportHandover(outcome)
	}
	if outcome != tool.Handed {
		c.output = nil
	}
	return c.output != nil
}

// finish ends a call. written says whether its result has been written to the client.
func (cs *calls) finish(c *call, written bool) {
	outcome := tool.Withheld
	if written {
		outcome = tool.Handed
	}
	c.stop()
	keep := c.report(outcome) && !cs.resultsAreFinal
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.perTool[c.tool]--
	cs.pendingBytes -= c.size
	if keep {
		cs.afterWindow(func() { delete(cs.known, c) })
	} else {
		delete(cs.known, c)
	}
}

func (cs *calls) cancel(key callKey) {
	var found []*call
	cs.mu.Lock()
	for c := range cs.known {
		if c.key == key {
			found = append(found, c)
		}
	}
	if found == nil && len(cs.early) < MaxCallsPerTool {
		cs.early[key] = struct{}{}
		cs.afterWindow(func() { delete(cs.early, key) })
	}
	cs.mu.Unlock()
	for _, c := range found {
		// In this order, watchOutput either sees the cancellation or has left an output to report on.
		c.stop()
		c.report(tool.Doubtful)
	}
}

// afterWindow runs forget under the mutex, once cancelWindow has passed.
func (cs *calls) afterWindow(forget func()) {
	time.AfterFunc(cancelWindow, func() {
		cs.mu.Lock()
		defer cs.mu.Unlock()
		forget()
	})
}
