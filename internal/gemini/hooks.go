package gemini

import (
	"cmp"
	"encoding/json"
	"strings"

	"session-bridge/internal/agent"
)

// toolPrefix is what the client puts before the names of our tools.
const toolPrefix = "mcp_bridge_"

// eventKinds has the events that the extension asks for. A Notification is always of a dialog.
var eventKinds = map[string]agent.EventKind{
	"SessionStart": agent.ConversationStarted, "SessionEnd": agent.ClientEnded, "BeforeAgent": agent.Prompt,
	"BeforeTool": agent.ToolStarting, "Notification": agent.DialogOpened, "AfterTool": agent.ToolFinished, "AfterAgent": agent.TurnEnding,
}

// hookInput is what the client writes to a hook's stdin.
type hookInput struct {
	Name         string `json:"hook_event_name"`
	Conversation string `json:"session_id"`
	Folder       string `json:"cwd"`
	Transcript   string `json:"transcript_path"`
	// Source is why SessionStart fired, and Reason why SessionEnd did.
	Source       string              `json:"source"`
	Reason       string              `json:"reason"`
	Prompt       string              `json:"prompt"`
	LastWords    string              `json:"prompt_response"`
	ToolName     string              `json:"tool_name"`
	ToolInput    agent.ToolInput     `json:"tool_input"`
	ToolResponse struct{ Error any } `json:"tool_response"`
	// Details describe a dialog.
	Details agent.ToolInput `json:"details"`
}

// ParseEvent implements agent.Agent.
func (Agent) ParseEvent(data []byte, getenv func(string) string) (*agent.Event, error) {
	var in hookInput
	if err := agent.DecodeEvent(data, &in); err != nil {
		return nil, err
	}
	event := &agent.Event{
		Kind: in.kind(), Name: in.Name, Conversation: in.Conversation, Folder: in.Folder, Transcript: in.Transcript,
		Tool: in.tool(), LastWords: in.LastWords,
	}
	if event.Kind == agent.Prompt {
		event.Prompt, event.Woken, event.Marked = in.Prompt, in.Prompt == agent.Marker, in.Prompt == agent.Marker
	}
	if event.Opens() || event.Kind == agent.Prompt {
		event.Terminal = agent.TmuxTerminal(getenv)
	}
	return event, nil
}

func (in *hookInput) kind() agent.EventKind {
	switch kind := eventKinds[in.Name]; {
	case kind == agent.ConversationStarted && in.Source == "clear":
		return agent.ConversationCleared
	case kind == agent.ClientEnded && in.Reason == "clear":
		return "" // The same client goes on with another conversation.
	case kind == agent.TurnEnding && in.LastWords == "[no response text]":
		return agent.TurnFailed
	default:
		return kind
	}
}

// tool has no id, so its name stands in for one.
func (in *hookInput) tool() agent.Tool {
	if in.Details != nil {
		tool := agent.Tool{Name: in.Details.Text("toolName", "type"), Subject: in.Details.Text("command", "fileName")}
		if in.Details.Text("serverName") == "bridge" {
			tool.Own = tool.Name
		}
		return tool
	}
	tool := agent.Tool{ID: in.ToolName, Name: in.ToolName, Command: in.ToolName == "run_shell_command"}
	switch file := in.ToolInput.Text("file_path"); {
	case in.ToolResponse.Error != nil:
	case in.ToolName == "write_file" || in.ToolName == "replace":
		tool.Writes = []string{file}
	case in.ToolName == "read_file":
		tool.Reads = file
	}
	tool.Describe(in.ToolInput, toolPrefix, in.Folder)
	return tool
}

// FormatReply implements agent.Agent.
func (Agent) FormatReply(event *agent.Event, reply *agent.Reply) []byte {
	output := map[string]any{}
	if len(reply.Context) > 0 {
		output["hookSpecificOutput"] = map[string]string{"hookEventName": event.Name, "additionalContext": strings.Join(reply.Context, "\n\n")}
	}
	notices := reply.Notices
	if reply.Decision == agent.Deny {
		output["decision"], output["reason"] = "deny", reply.Reason
	} else if reply.Decision == agent.Ask && event.Tool.Own == "" {
		output["decision"], notices = "ask", append([]string{reply.Reason}, notices...)
	} else if reason := cmp.Or(reply.Answer, reply.KeepGoing); reason != "" {
		output["decision"], output["reason"] = "block", reason
	}
	if len(notices) > 0 {
		output["systemMessage"] = strings.Join(notices, "\n")
	}
	if len(output) == 0 {
		return nil
	}
	line, _ := json.Marshal(output)
	return append(line, '\n')
}
