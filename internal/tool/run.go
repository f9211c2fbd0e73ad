package tool

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"session-bridge/internal/audit"
	"session-bridge/internal/config"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
	"session-bridge/internal/trace"
)

// MaxRequest bounds a call, or a hook's event, as JSON. It holds the longest message even if every byte is escaped.
const MaxRequest = 32 << 20

// Request is one call, from any transport.
type Request struct {
	Tool      string
	Arguments json.RawMessage
	// Via is the transport, for the audit log: cli or mcp.
	Via string
	// Peer is set for a call that another session sent.
	Peer *Peer
	// Approve is asked about a call that needs approval, and returns nil to give it.
	// If it is nil or returns ErrNobodyToAsk, the call is refused.
	Approve func(ctx context.Context, t *Tool, arguments json.RawMessage) error
	// Progress, if set, shows what a long call is doing.
	Progress func(message string)
	// ToolUseID is the agent's id for the call, which its hooks know too.
	ToolUseID string
}

// Peer is the session behind a call, and what is shared with it.
type Peer struct {
	Name   string
	Shared []string
}

// What Request.Approve may return, beside a refusal.
var (
	ErrNobodyToAsk = errors.New("nobody can be asked for approval")
	// ErrAsking passes through Run unaudited, since the client repeats the call with its user's answer.
	ErrAsking = errors.New("the user is being asked for approval")
)

// Approved is the Request.Approve of a call that the user has made themselves.
func Approved(context.Context, *Tool, json.RawMessage) error { return nil }

// Call is a handler's view of its Request.
type Call struct {
	request   *Request
	handovers []func(Handover)
}

// FromPeer reports whether the result goes to another session.
func (c *Call) FromPeer() bool { return c.request.Peer != nil }

// FromCLI reports whether a person or a script reads the result, and not a model.
func (c *Call) FromCLI() bool { return c.request.Via == "cli" }

// ToolUseID is Request.ToolUseID.
func (c *Call) ToolUseID() string { return c.request.ToolUseID }

// Progress tells the caller what the call is doing, if it listens.
func (c *Call) Progress(message string) {
	if c.request.Progress != nil {
		c.request.Progress(message)
	}
}

// ShowsProgress reports whether anybody listens to Progress.
func (c *Call) ShowsProgress() bool { return c.request.Progress != nil }

// OnHandover registers a function to be told whether the result reached the caller.
func (c *Call) OnHandover(report func(Handover)) { c.handovers = append(c.handovers, report) }

// Runner is the call path. It is safe for concurrent use.
type Runner struct {
	Tools    []*Tool
	Settings func() (*config.Config, error)
	Audit    func(audit.Record)
	// SessionOf, if set, gives the id of the session that a call has acted as.
	SessionOf func(context.Context) string
	// Resident says that the process outlives the call.
	Resident bool
	// AttachWorktree, if set, adds to the context of a call with a ToolUseID what the client's hooks know of it.
	AttachWorktree func(ctx context.Context, toolUseID string) context.Context
	// CallPeer runs a tool in another session. It returns nil, nil if peer names this one.
	CallPeer func(ctx context.Context, peer string, t *Tool, arguments json.RawMessage) (*Relayed, error)
}

// Find returns the tool with that name.
func (r *Runner) Find(name string) (*Tool, error) {
	if i := slices.IndexFunc(r.Tools, func(t *Tool) bool { return t.Name == name }); i >= 0 {
		return r.Tools[i], nil
	}
	var names []string
	for _, t := range r.Tools {
		names = append(names, t.Name)
	}
	return nil, fault.New(fault.NotFound, "there is no tool %q", text.Excerpt(name, 64)).WithHint("%s`bridge tools` lists them.", text.DidYouMean(name, names))
}

// Run makes one call. The caller must call ReportHandover once it has written the output.
func (r *Runner) Run(ctx context.Context, request Request) (output *Output, err error) {
	record := audit.Record{Time: time.Now(), Caller: request.Via, Tool: text.Excerpt(request.Tool, 64), Outcome: "ok"}
	if request.Peer != nil {
		record.Caller = "peer:" + request.Peer.Name
	}
	call := &Call{request: &request}
	defer func() {
		if crash := recover(); crash != nil {
			trace.Panic(crash)
			output, err = nil, fault.New(fault.Failed, "%s crashed: %v", request.Tool, crash).WithHint("This is a bug in bridge. Other tools still work.")
		}
		if err != nil {
			(&Output{handovers: call.handovers}).ReportHandover(Withheld)
			record.Outcome = string(fault.From(err).Code)
		}
		if !errors.Is(err, ErrAsking) {
			record.DurationMS = float64(time.Since(record.Time).Microseconds()) / 1000
			if r.SessionOf != nil {
				record.Session = r.SessionOf(ctx)
			}
			r.Audit(record)
		}
	}()

	t, err := r.Find(request.Tool)
	if err != nil {
		return nil, err
	}
	arguments, err := decodeArguments(request.Arguments)
	if err != nil {
		return nil, err
	}
	record.Arguments = t.redact(arguments)
	if err := t.validate(arguments); err != nil {
		return nil, err
	}
	if r.AttachWorktree != nil && request.ToolUseID != "" {
		ctx = r.AttachWorktree(ctx, request.ToolUseID)
	}
	if err := r.authorise(ctx, t, &request); err != nil {
		return nil, err
	}
	result, err := r.execute(ctx, t, call, arguments)
	if err != nil {
		return nil, err
	}
	return &Output{Result: result, handovers: call.handovers}, nil
}

// RunCommand is Run for the command line, where typing the command is approval. progress may be nil.
func (r *Runner) RunCommand(ctx context.Context, name string, input any, progress func(string)) (_ *Output, err error) {
	encoded, isJSON := input.(json.RawMessage)
	if !isJSON {
		if encoded, err = json.Marshal(input); err != nil {
			return nil, err
		}
	}
	return r.Run(ctx, Request{Tool: name, Arguments: encoded, Via: "cli", Progress: progress, Approve: Approved})
}

func (r *Runner) execute(ctx context.Context, t *Tool, call *Call, arguments map[string]any) (Result, error) {
	peer := ""
	if t.Group != "" {
		peer, _ = arguments[peerArgument].(string)
		delete(arguments, peerArgument)
	}
	encoded, err := json.Marshal(arguments)
	if err != nil {
		return nil, err
	}
	if peer != "" && !call.FromPeer() {
		if relayed, err := r.CallPeer(ctx, peer, t, encoded); err != nil || relayed != nil {
			return relayedResult{relayed}, err
		}
	}
	if t.Resident && !r.Resident {
		hint := "Call it through `bridge mcp`, as Claude Code does."
		if t.Group != "" {
			hint += " Or add peer=NAME to read from a session that runs."
		}
		return nil, fault.New(fault.Unsupported, "%s keeps its state in a running process, and this one ends after the call", t.Name).WithHint("%s", hint)
	}
	if t.Timeout != OwnTimeout {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, t.Timeout)
		defer cancel()
	}
	result, err := t.handle(ctx, call, encoded)
	if _, coded := errors.AsType[*fault.Error](err); !coded && errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
		err = fault.New(fault.Timeout, "%s did not finish within %s", t.Name, text.Duration(t.Timeout)).WithHint("Try again, or ask for less. `bridge doctor` may say why.")
	}
	return result, err
}
