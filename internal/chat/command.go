package chat

import (
	"encoding/json"
	"os/exec"
	"slices"
	"time"

	"session-bridge/internal/plugin"
)

const (
	// toolPrefix is what the client puts before the names of our tools.
	toolPrefix = "mcp__bridge__"
	// exitGrace is how long the client has to stop its tools and servers.
	exitGrace = 5 * time.Second

	briefing = "You are answering in the chat panel of the user's editor, which renders Markdown. " +
		"Each message comes with the editor's state. The bridge tools read and change that editor, unsaved text included, " +
		"and drive its terminals, its debugger and a browser. To ask the user something, end your turn with the question."
	plainBriefing = "You are Claude, answering in the chat panel of the user's editor, which renders Markdown. " +
		"You have no tools here. If a request needs the user's files or editor, tell them to start it with @claude."
)

type object = map[string]any

func (o Options) command() *exec.Cmd {
	args := []string{"-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose", "--include-partial-messages"}
	if o.Model != "" {
		args = append(args, "--model="+o.Model)
	}
	if o.Plain {
		args = append(args, "--tools", "", "--strict-mcp-config", "--no-session-persistence", "--disable-slash-commands",
			"--setting-sources", "user", "--settings", encode(object{"disableAllHooks": true}), "--system-prompt", plainBriefing)
	} else {
		args = append(args, o.agentArguments()...)
	}
	cmd := exec.Command(o.Claude, args...)
	// A background task or a scheduled prompt would start a turn that no message of the panel could show.
	cmd.Env = slices.Concat(o.Environ, []string{"BRIDGE_NO_MESH=1", "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1", "CLAUDE_CODE_DISABLE_CRON=1", "PWD=" + o.Folder})
	cmd.Dir = o.Folder
	return cmd
}

// agentArguments bring our tools and the guard on unsaved files, whether or not the plugin is installed.
// The client lets our tools through, since their server asks in the editor itself.
func (o Options) agentArguments() []string {
	// Without the mesh's hooks, the session must not pass for one that they keep up to date.
	server := object{"command": o.Self, "args": []string{"mcp", "--approvals", "editor"}, "env": object{"CLAUDECODE": "0"}}
	guard := object{"type": "command", "command": o.Self, "args": []string{"hook"}}
	settings := object{
		"enabledPlugins":      object{plugin.ID: false},
		"hooks":               object{"PreToolUse": []object{{"matcher": "Edit|Write|NotebookEdit", "hooks": []object{guard}}}},
		"crossSessionInbound": "refuse",
	}
	args := []string{
		"--mcp-config", encode(object{"mcpServers": object{"bridge": server}}), "--settings", encode(settings),
		"--allowedTools", "mcp__bridge", "--disallowedTools", "AskUserQuestion,ScheduleWakeup",
		"--permission-mode", o.Mode, "--permission-prompt-tool", "stdio", "--append-system-prompt", briefing,
	}
	if o.Resume != "" {
		args = append(args, "--resume="+o.Resume)
	}
	if o.Begin != "" {
		args = append(args, "--session-id="+o.Begin)
	}
	if o.Fork {
		args = append(args, "--fork-session")
	}
	return args
}

func encode(value object) string {
	encoded, _ := json.Marshal(value) // strings, lists and maps always have a JSON form
	return string(encoded)
}
