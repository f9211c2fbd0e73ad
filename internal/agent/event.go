package agent

import (
	"cmp"
	"path/filepath"
	"strings"

	"session-bridge/internal/proc"
)

// EventKind is what has happened in a client.
type EventKind string

// The kinds. An event that bridge has no use for has none.
const (
	// ConversationStarted is a client's start, or its change to another conversation.
	ConversationStarted EventKind = "conversation started"
	// ConversationCleared is the start of an empty conversation in place of the last one.
	ConversationCleared EventKind = "conversation cleared"
	// ConversationCompacted may come in the middle of a turn.
	ConversationCompacted EventKind = "conversation compacted"
	// ConversationLoaded comes with a conversation's first turn in a client, which a wake may have begun.
	ConversationLoaded EventKind = "conversation loaded"
	// ClientEnded comes only if the client ends in good order.
	ClientEnded  EventKind = "client ended"
	Prompt       EventKind = "prompt"
	ToolStarting EventKind = "tool starting"
	DialogOpened EventKind = "dialog opened"
	DialogClosed EventKind = "dialog closed"
	ToolFinished EventKind = "tool finished"
	// TurnEnding can still be put off, with Reply.KeepGoing.
	TurnEnding EventKind = "turn ending"
	TurnFailed EventKind = "turn failed"
	// TurnInterrupted is a turn that the user has ended.
	TurnInterrupted EventKind = "turn interrupted"
	// WakeFailed says that the client could begin no turn with what its waiter gave it.
	WakeFailed EventKind = "wake failed"
	// StatusChanged is a Follower's report of Event.Status.
	StatusChanged EventKind = "status changed"
)

// Event is one hook event of any agent.
type Event struct {
	Kind EventKind
	// Name is the agent's own word for it.
	Name string

	Conversation string
	// Project is the folder that the client was started in, if the agent says, and Folder is where it works now.
	Project, Folder string
	// Transcript is the path of the conversation's record, which may not exist.
	Transcript string
	// Title is the name that the user has given the client, if the event says.
	Title string
	// Continues is the conversation that the client has taken over from another process, under a new id.
	Continues string
	// Warning is what the user must be told about the client, such as that it is too old.
	Warning string
	// Subagent says that the event is not the main conversation's.
	Subagent bool
	// Followed says that a Follower reports the event. Nobody reads its reply, and later hooks may have run already.
	Followed bool
	Status   Status

	Prompt string
	// Woken says that the prompt is the client's own notice, and not the user's.
	Woken bool
	// Marked says that the prompt is the Marker alone.
	Marked bool
	// Command is set if the prompt, or one that the tool would schedule, is bridge's slash command.
	Command *SlashCommand

	Tool Tool

	// LastWords are the model's at the end of a turn, or the error that has ended it.
	LastWords string
	// Tasks describe the work that goes on in the background after a turn.
	Tasks []string
	// Terminal is set when a conversation opens, and at a prompt.
	Terminal Terminal
}

// Terminal is where a person finds a client.
type Terminal struct {
	// Pane is the id of its tmux pane, such as %3, and Socket is that of the tmux server.
	Pane   string `json:"pane,omitempty"`
	Socket string `json:"socket,omitempty"`
	// Process is the one in the pane. The agent leaves it empty if that is the client's own.
	Process proc.ID `json:"process,omitzero"`
	// Attach is the command that opens a client which has no terminal of its own.
	Attach string `json:"attach,omitempty"`
}

// TmuxTerminal reads a client's pane from its environment.
func TmuxTerminal(getenv func(string) string) Terminal {
	socket, _, _ := strings.Cut(getenv("TMUX"), ",")
	if socket == "" {
		return Terminal{}
	}
	return Terminal{Pane: getenv("TMUX_PANE"), Socket: socket}
}

// Opens reports whether the model begins a conversation, or begins again from a summary.
func (e *Event) Opens() bool {
	return e.Kind == ConversationStarted || e.Kind == ConversationCleared || e.Kind == ConversationCompacted || e.Kind == ConversationLoaded
}

// SlashCommand is bridge's command as a user has typed it.
type SlashCommand struct {
	// Words are what follows the command's name.
	Words string
	// Answerable says that the client can show Reply.Answer.
	Answerable bool
	// Scheduled says that the model has written the command: it is about to schedule it, or that has come due.
	Scheduled bool
}

// Tool is the call that an event is about.
type Tool struct {
	// ID is the same as in Call.
	ID string
	// Name is the agent's name for the tool.
	Name string
	// Own is the tool's name if it is one of bridge's, and Arguments is then its input as JSON.
	Own, Arguments string
	// Subject is what the call is about, for a person. With Command it is a shell's command line.
	Subject string
	Command bool
	// Reads is the file that one of the agent's file tools reads. Writes are those that it changes, adds or deletes,
	// with both names of one that it moves; a call that has failed has none. An agent may leave them relative to Folder.
	Reads  string
	Writes []string
}

// ResolvePaths makes the paths of the event's tool absolute. The folder serves if the event names none.
func (e *Event) ResolvePaths(folder string) {
	resolve := func(path string) string {
		if path == "" || filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(cmp.Or(e.Folder, folder), path)
	}
	var writes []string
	for _, path := range e.Tool.Writes {
		if path != "" {
			writes = append(writes, resolve(path))
		}
	}
	e.Tool.Reads, e.Tool.Writes = resolve(e.Tool.Reads), writes
}

// Decision is a hook's verdict on a tool call.
type Decision string

// The decisions.
const (
	Allow Decision = "allow"
	Ask   Decision = "ask"
	Deny  Decision = "deny"
)

// Reply collects what the handlers of one event have to say.
type Reply struct {
	// Context is added to what the model reads.
	Context []string
	// Notices are shown to the user alone.
	Notices []string
	// Decision and Reason are set through Decide.
	Decision Decision
	Reason   string
	// KeepGoing makes a turn that is ending go on, with this text for the model.
	KeepGoing string
	// Answer is shown to the user in place of a turn.
	Answer string

	sent []func()
}

// Decide gives a verdict on the tool call, unless it has been denied. The model reads the reason for a denial.
func (r *Reply) Decide(decision Decision, reason string) {
	if r.Decision != Deny {
		r.Decision, r.Reason = decision, reason
	}
}

// OnSent has Sent run record.
func (r *Reply) OnSent(record func()) { r.sent = append(r.sent, record) }

// Sent tells the handlers that the reply has been written to the client.
func (r *Reply) Sent() {
	for _, record := range r.sent {
		record()
	}
}
