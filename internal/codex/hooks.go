package codex

import (
	"cmp"
	"encoding/json"
	"strings"

	"session-bridge/internal/agent"
)

// toolPrefix is what hooks see before the names of our tools.
const toolPrefix = "mcp__bridge__"

// eventKinds has the events that the plugin asks for. SessionStart comes only with a thread's first turn.
var eventKinds = map[string]agent.EventKind{
	"SessionStart": agent.ConversationLoaded, "SessionEnd": agent.ClientEnded, "UserPromptSubmit": agent.Prompt,
	"PreToolUse": agent.ToolStarting, "PermissionRequest": agent.DialogOpened, "PostToolUse": agent.ToolFinished,
	"Stop": agent.TurnEnding, "Interrupt": agent.TurnInterrupted,
}

// hookInput is what the client writes to a hook's stdin.
type hookInput struct {
	Name         string `json:"hook_event_name"`
	Conversation string `json:"session_id"`
	Folder       string `json:"cwd"`
	// AgentID is set in a subagent.
	AgentID   string          `json:"agent_id"`
	Prompt    string          `json:"prompt"`
	ToolName  string          `json:"tool_name"`
	ToolUseID string          `json:"tool_use_id"`
	ToolInput agent.ToolInput `json:"tool_input"`
	LastWords string          `json:"last_assistant_message"`
}

// ParseEvent implements agent.Agent.
func (Agent) ParseEvent(data []byte, _ func(string) string) (*agent.Event, error) {
	var in hookInput
	if err := agent.DecodeEvent(data, &in); err != nil {
		return nil, err
	}
	event := &agent.Event{
		Kind: eventKinds[in.Name], Name: in.Name, Conversation: in.Conversation, Folder: in.Folder, Subagent: in.AgentID != "",
		Prompt: in.Prompt, Woken: in.Prompt == agent.Marker, Marked: in.Prompt == agent.Marker, LastWords: in.LastWords,
		Tool: agent.Tool{ID: in.ToolUseID, Name: in.ToolName, Command: in.ToolName == "Bash"},
	}
	if in.ToolName == "apply_patch" {
		event.Tool.Writes = agent.PatchedFiles(in.ToolInput.Text("command"))
	}
	event.Tool.Describe(in.ToolInput, toolPrefix, in.Folder)
	if event.Kind == agent.DialogOpened && event.Tool.Own != "" {
		// The client may put the request to a reviewing model, so it does not show that a person was asked.
		event.Tool = agent.Tool{Name: event.Tool.Own, Subject: event.Tool.Subject}
	}
	return event, nil
}

// FormatReply implements agent.Agent. The client reports a hook as failed for a key or a decision that its event lacks.
func (Agent) FormatReply(event *agent.Event, reply *agent.Reply) []byte {
	output, specific := map[string]any{}, map[string]any{}
	takesContext := event.Opens() || event.Kind == agent.Prompt || event.Kind == agent.ToolStarting || event.Kind == agent.ToolFinished
	if len(reply.Context) > 0 && takesContext {
		specific["additionalContext"] = strings.Join(reply.Context, "\n\n")
	}
	if reply.Decision == agent.Deny {
		specific["permissionDecision"], specific["permissionDecisionReason"] = reply.Decision, reply.Reason
	}
	if len(specific) > 0 {
		specific["hookEventName"] = event.Name
		output["hookSpecificOutput"] = specific
	}
	if reason := cmp.Or(reply.Answer, reply.KeepGoing); reason != "" {
		output["decision"], output["reason"] = "block", reason
	}
	if len(reply.Notices) > 0 {
		output["systemMessage"] = strings.Join(reply.Notices, "\n")
	}
	if len(output) == 0 {
		return nil
	}
	line, _ := json.Marshal(output)
	return append(line, '\n')
}
