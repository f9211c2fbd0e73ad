package claudecode

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"session-bridge/internal/agent"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// toolPrefix is what the client puts before the names of the plugin's tools.
const toolPrefix = "mcp__plugin_bridge_bridge__"

// toolInput is the part of a tool's input that says what the call is about.
type toolInput struct {
	File        string `json:"file_path"`
	Notebook    string `json:"notebook_path"`
	Command     string `json:"command"`
	Pattern     string `json:"pattern"`
	URL         string `json:"url"`
	Query       string `json:"query"`
	Peer        string `json:"peer"`
	Description string `json:"description"`
	Scheduled   string `json:"prompt"`
	Questions   []struct{ Question string }
}

// subject names a file by its path from the client's folder.
func (in toolInput) subject(folder string) string {
	if len(in.Questions) > 0 {
		return in.Questions[0].Question
	}
	file := strings.TrimPrefix(cmp.Or(in.File, in.Notebook), folder+"/")
	return cmp.Or(in.Command, file, in.Pattern, in.URL, in.Query, in.Peer, in.Description)
}

// hookInput is what the client writes to a hook's stdin.
type hookInput struct {
	Name         string `json:"hook_event_name"`
	Conversation string `json:"session_id"`
	Folder       string `json:"cwd"`
	Transcript   string `json:"transcript_path"`
	Title        string `json:"session_title"`
	// AgentID is set in a subagent.
	AgentID string `json:"agent_id"`
	// Source is why SessionStart fired, and Reason why SessionEnd did.
	Source    string          `json:"source"`
	Reason    string          `json:"reason"`
	Prompt    string          `json:"prompt"`
	ToolName  string          `json:"tool_name"`
	ToolUseID string          `json:"tool_use_id"`
	ToolInput json.RawMessage `json:"tool_input"`
	// A hook that calls the server can pass only strings, so hooks.json gives it the input as text, or only these fields.
	Arguments string `json:"arguments"`
	toolInput

	LastWords string                                        `json:"last_assistant_message"`
	Error     string                                        `json:"error"`
	Tasks     []struct{ Type, Description, Command string } `json:"background_tasks"`
}

var eventKinds = map[string]agent.EventKind{
	"SessionStart": agent.ConversationStarted, "SessionEnd": agent.ClientEnded, "UserPromptSubmit": agent.Prompt,
	"PreToolUse": agent.ToolStarting, "PermissionRequest": agent.DialogOpened,
	"PostToolUse": agent.ToolFinished, "PostToolUseFailure": agent.ToolFinished,
	"Stop": agent.TurnEnding, "StopFailure": agent.TurnFailed,
}

// fileTools maps each of the client's file tools to whether it writes.
var fileTools = map[string]bool{"Read": false, "Edit": true, "MultiEdit": true, "Write": true, "NotebookEdit": true}

// ParseEvent implements agent.Agent.
func (Agent) ParseEvent(data []byte, getenv func(string) string) (*agent.Event, error) {
	in := decodeLoosely[hookInput](text.FromFile(data))
	if in == nil || in.Name == "" {
		return nil, fault.New(fault.InvalidArgument, "stdin holds no hook event").WithHint("Claude Code runs this command; it is not for typing.")
	}
	arguments := cmp.Or(string(in.ToolInput), in.Arguments)
	input := cmp.Or(decodeLoosely[toolInput]([]byte(arguments)), &in.toolInput)
	event := &agent.Event{
		Kind: in.kind(), Name: in.Name, Conversation: in.Conversation, Transcript: in.Transcript,
		Project: getenv("CLAUDE_PROJECT_DIR"), Folder: in.Folder,
		Subagent: in.AgentID != "", Prompt: in.Prompt, Woken: strings.HasPrefix(in.Prompt, "<task-notification>"),
		Tool: agent.Tool{ID: in.ToolUseID, Name: in.ToolName, Subject: input.subject(in.Folder), Command: in.ToolName == "Bash"},
	}
	if own, ours := strings.CutPrefix(in.ToolName, toolPrefix); ours {
		event.Tool.Own, event.Tool.Arguments = own, arguments
	} else if writes, known := fileTools[in.ToolName]; known && in.Name != "PostToolUseFailure" {
		if file := cmp.Or(input.File, input.Notebook); writes {
			event.Tool.Writes = []string{file}
		} else {
			event.Tool.Reads = file
		}
	}
	if event.Opens() || event.Kind == agent.Prompt {
		event.Terminal = terminal(getenv)
	}
	switch event.Kind {
	case agent.TurnEnding, agent.TurnFailed:
		event.LastWords = cmp.Or(in.LastWords, in.Error)
		for _, task := range in.Tasks {
			event.Tasks = append(event.Tasks, cmp.Or(task.Command, task.Description, task.Type, "a task"))
		}
	case agent.ConversationStarted:
		event.Warning = VersionNotice(getenv)
		// Later on, the title may be one that the client has made up.
		if in.Source == "startup" || in.Source == "fork" {
			event.Title, event.Continues = unnumbered(in.Title), movedFrom(getenv)
		}
	case agent.Prompt:
		if event.Command = slashCommand(in.Prompt, getenv("CLAUDE_CODE_ENTRYPOINT")); event.Command != nil {
			event.Command.Scheduled = ranScheduledPrompt(getenv)
		}
	case agent.ToolStarting:
		if command := slashCommand(input.Scheduled, ""); command != nil && (in.ToolName == "CronCreate" || in.ToolName == "ScheduleWakeup") {
			event.Command, command.Scheduled = command, true
		}
	}
	return event, nil
}

// terminal ignores a background process's tmux variables, which are those of whoever started the daemon.
func terminal(getenv func(string) string) agent.Terminal {
	if job := getenv("CLAUDE_JOB_DIR"); job != "" {
		return agent.Terminal{Attach: "claude attach " + filepath.Base(job)}
	}
	return agent.TmuxTerminal(getenv)
}

func (in *hookInput) kind() agent.EventKind {
	switch kind := eventKinds[in.Name]; {
	case kind == agent.ConversationStarted && in.Source == "clear":
		return agent.ConversationCleared
	case kind == agent.ConversationStarted && in.Source == "compact":
		return agent.ConversationCompacted
	case kind == agent.ClientEnded && (in.Reason == "clear" || in.Reason == "resume"):
		return "" // The same client goes on with another conversation.
	default:
		return kind
	}
}

// slashCommand returns nil for a prompt that is not the plugin's command.
func slashCommand(prompt, entrypoint string) *agent.SlashCommand {
	prompt = strings.TrimSpace(prompt)
	name := prompt
	if end := strings.IndexAny(prompt, " \t\r\n"); end >= 0 {
		name = prompt[:end]
	}
	if name != "/bridge" && name != "/bridge:bridge" {
		return nil
	}
	// A terminal and `claude -p` print a hook's answer. Other hosts may drop it.
	return &agent.SlashCommand{Words: strings.TrimSpace(prompt[len(name):]), Answerable: slices.Contains([]string{"cli", "sdk-cli"}, entrypoint)}
}

// FormatReply implements agent.Agent.
func (Agent) FormatReply(event *agent.Event, reply *agent.Reply) []byte {
	output, specific := map[string]any{}, map[string]any{}
	if len(reply.Context) > 0 {
		specific["additionalContext"] = strings.Join(reply.Context, "\n\n")
	}
	if reply.Decision != "" {
		specific["permissionDecision"], specific["permissionDecisionReason"] = reply.Decision, reply.Reason
	}
	if reason := cmp.Or(reply.Answer, reply.KeepGoing); reason != "" {
		// "continue": false would show an answer too, but would put it into the model's next request.
		output["decision"], output["reason"] = "block", reason
	}
	if reply.Answer != "" {
		specific["suppressOriginalPrompt"] = true
	}
	if len(specific) > 0 {
		specific["hookEventName"] = event.Name
		output["hookSpecificOutput"] = specific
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
