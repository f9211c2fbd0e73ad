package opencode

import (
	"encoding/json"
	"os"
	"strings"

	"session-bridge/internal/agent"
	"session-bridge/internal/proc"
)

// toolPrefix is what the client puts before the names of our tools.
const toolPrefix = "bridge_"

var eventKinds = map[string]agent.EventKind{
	"start": agent.ConversationStarted, "end": agent.ClientEnded, "prompt": agent.Prompt,
	"tool.before": agent.ToolStarting, "tool.after": agent.ToolFinished, "dialog.opened": agent.DialogOpened, "dialog.closed": agent.DialogClosed,
	"idle": agent.TurnEnding, "failed": agent.TurnFailed, "interrupted": agent.TurnInterrupted, "wake.failed": agent.WakeFailed,
}

// hookInput is what plugin.js writes to a hook's stdin.
type hookInput struct {
	Name         string `json:"event"`
	Conversation string `json:"session"`
	Folder       string `json:"folder"`
	// Aside is set for a subagent, and for a conversation that runs on after the user has turned to another.
	Aside bool `json:"aside"`
	// Text is a prompt, a turn's last words, or what a dialog is about.
	Text   string          `json:"text"`
	Tool   string          `json:"tool"`
	CallID string          `json:"call"`
	Input  agent.ToolInput `json:"input"`
}

// ParseEvent implements agent.Agent.
func (Agent) ParseEvent(data []byte, getenv func(string) string) (*agent.Event, error) {
	var in hookInput
	if err := agent.DecodeEvent(data, &in); err != nil {
		return nil, err
	}
	event := &agent.Event{Kind: eventKinds[in.Name], Name: in.Name, Conversation: in.Conversation, Folder: in.Folder, Subagent: in.Aside, Tool: in.tool()}
	switch event.Kind {
	case agent.ConversationStarted:
		event.Terminal = agent.TmuxTerminal(getenv)
	case agent.Prompt:
		event.Prompt, event.Woken, event.Terminal = in.Text, strings.HasPrefix(in.Text, agent.Marker+"\n"), agent.TmuxTerminal(getenv)
	case agent.DialogOpened:
		if ownCommandLine().automatic && in.Tool != "question" {
			event.Kind = ""
		}
		if event.Tool.Own != "" {
			// Its user can make the client answer by itself at any time, and a plugin sees the same reply as a person's.
			event.Tool = agent.Tool{Name: event.Tool.Own, Subject: event.Tool.Subject}
		}
	case agent.TurnEnding, agent.TurnFailed:
		event.LastWords = in.Text
	}
	return event, nil
}

func ownCommandLine() commandLine { return readCommandLine(proc.Args(os.Getppid()), "") }

func (in *hookInput) tool() agent.Tool {
	tool := agent.Tool{ID: in.CallID, Name: in.Tool, Command: in.Tool == "bash"}
	switch file := in.Input.Text("filePath"); in.Tool {
	case "edit", "write":
		tool.Writes = []string{file}
	case "apply_patch":
		tool.Writes = agent.PatchedFiles(in.Input.Text("patchText"))
	case "read":
		tool.Reads = file
	}
	if tool.Describe(in.Input, toolPrefix, in.Folder); tool.Subject == "" && in.Tool != "" {
		tool.Subject = in.Text
	}
	return tool
}

// FormatReply implements agent.Agent, in the form that plugin.js calls a Reply.
func (Agent) FormatReply(event *agent.Event, reply *agent.Reply) []byte {
	output := struct {
		Context   string       `json:"context,omitempty"`
		Notice    string       `json:"notice,omitempty"`
		Deny      string       `json:"deny,omitempty"`
		KeepGoing string       `json:"keepGoing,omitempty"`
		Started   *commandLine `json:"started,omitempty"`
	}{Context: strings.Join(reply.Context, "\n\n"), Notice: strings.Join(reply.Notices, "\n"), KeepGoing: reply.KeepGoing}
	if reply.Decision == agent.Deny {
		output.Deny = reply.Reason
	}
	if event.Kind == agent.ConversationStarted {
		output.Started = new(ownCommandLine())
	}
	line, _ := json.Marshal(output)
	return append(line, '\n')
}
