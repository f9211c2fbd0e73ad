// Package agent is the boundary between bridge and the coding agents that it works with.
//
// Each agent has a package that implements Agent, and translates that agent's events, words and files into the types
// here. The rest of bridge knows no agent by name. What only some agents can do is an optional interface.
package agent

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"session-bridge/internal/proc"
)

// Agent is one vendor's coding agent.
type Agent interface {
	// Name is one lower-case word. It is stored as the kind of the agent's sessions.
	Name() string
	// Limits are the bounds that the agent puts on what hooks and its MCP server may do.
	Limits() Limits
	// Identify reports whether the agent has started this process, and for which client.
	Identify(Process) (Identity, bool)
	// ParseEvent reads what the agent passes to a hook.
	ParseEvent(data []byte, getenv func(string) string) (*Event, error)
	// FormatReply is what a hook prints for the agent. It is nil if there is nothing to say.
	FormatReply(*Event, *Reply) []byte
}

// Limits are the bounds that an agent puts on what hooks and its MCP server may do.
type Limits struct {
	// Context is how many bytes of a hook's context reach the model whole, and WakeText the same for a wake.
	Context, WakeText int
	// QuietWakes is how many wakes in a row the agent allows whose turns call no tool. 0 is no limit.
	QuietWakes int
	// WakesOnlyWhenIdle leaves a busy client's mail to its hooks, until its turn has ended.
	WakesOnlyWhenIdle bool
	// WakesByPrompt says that a plugin makes a prompt of the Marker and what the waiter prints. The waiter then answers
	// that Prompt too, on its stdout, which spares the wake a hook's start.
	WakesByPrompt bool
	// ContinuesByPrompt says that the client takes Reply.KeepGoing for its user's next prompt. It is then the Marker.
	ContinuesByPrompt bool
	// DropsFailedPrompts says that the client takes a prompt whose request fails out of the conversation. If that
	// prompt has kept a turn going, the only sign is a TurnEnding with the same LastWords as before.
	DropsFailedPrompts bool
	// EndsConversationsLate says that a ClientEnded may be for a conversation that the client has left some time ago.
	EndsConversationsLate bool
	// HooksCannotAsk says that a hook can deny a tool call, but not open a dialog for it.
	HooksCannotAsk bool

	// Call is how long the client waits for a tool's result, or 0 for no limit.
	Call time.Duration
	// CancelsFinishedCalls says that a cancellation which follows a call's result means nothing.
	CancelsFinishedCalls bool
	// FixedApprovals says that the client asks its user by a list of tools made at installation, whatever a hook decides.
	FixedApprovals bool
	// OwnInstructions says that the model gets bridge's instructions from a file, and not from the MCP server.
	OwnInstructions bool
}

// Role is how an agent has come to run a bridge process.
type Role int

// The roles.
const (
	// Command runs in the agent's shell tool.
	Command Role = iota
	// Server is the agent's MCP server.
	Server
	// Hook answers one of the agent's events.
	Hook
)

// Process is what a bridge process knows about itself.
type Process struct {
	Role   Role
	Getenv func(string) string
	// Parent is the pid of the process that has started this one, or that it follows.
	Parent int
	// Named says that this process was started with the agent's name as --agent.
	Named bool
	// ClientApproves says that a Server was told that its client asks the user before a tool runs.
	ClientApproves bool
	// Event is the one that a Hook answers.
	Event *Event
}

// Client is what runs one conversation at a time for a user: a process, or one thread of a daemon that runs many.
type Client struct {
	proc.ID
	Thread string `json:"thread,omitempty"`
}

// Same reports whether both are the same client. A nil client is the same as none.
func (c *Client) Same(other *Client) bool {
	return c != nil && other != nil && c.Is(other.ID) && c.Thread == other.Thread
}

// Identity ties a bridge process to an agent's client.
type Identity struct {
	// Client is nil where its process can't be seen, as in a sandbox.
	Client       *Client
	Conversation string
	// ConfigDir is the folder of the agent's settings, or "" for its default.
	ConfigDir string
	// StatusDir is the folder or file that a StatusReader needs.
	StatusDir string
	// Attended says that the client stays between turns, for a person. Only hooks can tell.
	Attended bool
	// WaitsForWaiter says that the client, when it ends, first stops its MCP server and then waits for its waiter to exit.
	WaitsForWaiter bool
}

// Waker is an Agent whose idle clients can be given a turn.
type Waker interface {
	// Wake gives the client a turn for mail. After an error, that mail comes with the user's next prompt.
	Wake(context.Context, Wake) (Woken, error)
}

// Wake is what a Waker needs.
type Wake struct {
	Client             Client
	Conversation, Mail string
	// Stderr is the waiter's own.
	Stderr io.Writer
	// Begin records that a turn begins with the mail. A Waker calls it just before it starts one that way, since
	// that turn's hooks may run before it returns.
	Begin func() error
}

// Woken is how a client has been woken.
type Woken int

// The ways.
const (
	// Directly means that a turn has begun with the mail.
	Directly Woken = iota
	// ByExit means that the waiter must exit with ExitWake. A later Prompt event shows what the client has taken.
	ByExit
	// ByMarker means that the Marker will come as a prompt, and its hook adds the mail.
	ByMarker
)

// Marker is the prompt that begins a turn where only a prompt can. It is fixed, so that no peer's words pass for the user's.
const Marker = "[bridge] A peer session has written to this one. This notice is not from your user."

// WakeByExit implements Waker for a client that reads its waiter's stderr.
type WakeByExit struct{}

// Wake implements Waker.
func (WakeByExit) Wake(_ context.Context, wake Wake) (Woken, error) {
	_, err := io.WriteString(wake.Stderr, "\n"+wake.Mail+"\n")
	return ByExit, err
}

// ExitWake is the exit code with which a waiter tells its client to read its stderr.
const ExitWake = 2

// Activity is what a client is doing.
type Activity string

// The activities. Blocked means that a dialog waits for the user.
const (
	Idle    Activity = "idle"
	Busy    Activity = "busy"
	Blocked Activity = "blocked"
)

// Status is a client's own account of itself.
type Status struct {
	// Activity is "" if the client names one that bridge doesn't know.
	Activity Activity
	// At is when the client last wrote its status, and Since is when the activity began, if it says.
	At, Since time.Time
	// WaitingFor is what a blocked client says of its dialog.
	WaitingFor string
	// Name is what the client calls itself, and Title the name that its user gave it, if that is known.
	Name, Title string
	// Vacant says that the process runs no conversation: it has passed that on, or waits to be given one.
	Vacant bool
}

// StatusReader is an Agent whose clients publish a status. It shows changes for which no hook runs.
type StatusReader interface {
	Status(statusDir string, client Client) (Status, bool)
}

// Position is a place in a conversation's transcript.
type Position struct {
	Path   string `json:"path,omitempty"`
	Offset int64  `json:"offset,omitempty"`
}

// TranscriptReader is an Agent whose transcripts show what has been put before the model.
type TranscriptReader interface {
	// Shown returns those of the ids that the conversation has come to hold since the position.
	Shown(since Position, ids []string) ([]string, error)
}

// Call is what an agent says about one MCP tool call.
type Call struct {
	// ID is the one that the call's hook events carry.
	ID string
	// Thread is the calling client's, where one server serves many.
	Thread string
}

type callKey struct{}

// WithCall returns a context for running that call.
func WithCall(ctx context.Context, call Call) context.Context {
	return context.WithValue(ctx, callKey{}, call)
}

// CallOf returns the call that a context is for, or an empty one.
func CallOf(ctx context.Context) Call {
	call, _ := ctx.Value(callKey{}).(Call)
	return call
}

// CallReader is an Agent that describes its tool calls in their _meta.
type CallReader interface {
	ReadCall(meta map[string]any) Call
}

var registry struct {
	sync.RWMutex
	agents []Agent
}

// Register makes an agent known. Its package calls this when it is loaded.
func Register(a Agent) {
	registry.Lock()
	defer registry.Unlock()
	registry.agents = append(registry.agents, a)
}

// All returns the known agents.
func All() []Agent {
	registry.RLock()
	defer registry.RUnlock()
	return slices.Clip(registry.agents)
}

// Named returns the agent with that name, or nil.
func Named(name string) Agent {
	for _, a := range All() {
		if a.Name() == name {
			return a
		}
	}
	return nil
}
