package chat

import (
	"time"

	"session-bridge/internal/claudecode"
)

const (
	// toolPrefix is what the client puts before the names of our tools.
	toolPrefix = "mcp__bridge__"
	// exitGrace is how long the client has to stop its tools and servers.
	exitGrace = 5 * time.Second

	systemPrompt = "You are answering in the chat panel of the user's editor, which renders Markdown. " +
		"Each message comes with the editor's state. The bridge tools read and change that editor, unsaved text included, " +
		"and drive its terminals, its debugger and a browser. To ask the user something, end your turn with the question."
	plainSystemPrompt = "You are Claude, answering in the chat panel of the user's editor, which renders Markdown. " +
		"You have no tools here. If a request needs the user's files or editor, tell them to start it with @claude."
)

type object = claudecode.Object

func (o Options) invocation() claudecode.Headless {
	run := claudecode.Headless{Folder: o.Folder, Dialogue: true, Model: o.Model}
	if o.Plain {
		run.Tools, run.Isolated, run.NoTranscript, run.UserSettingsOnly = []string{}, true, true, true
		run.Settings, run.SystemPrompt = object{"disableAllHooks": true}, plainSystemPrompt
		return run
	}
	run.Resume, run.NewID, run.Fork = o.Resume, o.Begin, o.fork
	run.PermissionMode, run.AskHost, run.AppendSystemPrompt = o.Mode, true, systemPrompt
	// The client lets our tools through, since their server asks in the editor itself.
	run.AllowedTools, run.DisallowedTools = []string{"mcp__bridge"}, []string{"AskUserQuestion", "ScheduleWakeup"}
	// Our tools and the guard on unsaved files come without the plugin. So the session has no hooks for the mesh,
	// and must not pass for one that they keep up to date.
	run.MCPServers = object{"bridge": object{
		"command": o.Self, "args": []string{"mcp", "--approvals", "editor"}, "env": object{"CLAUDECODE": "0"},
	}}
	run.Settings = claudecode.GuardSettings(o.Self)
	run.Settings["enabledPlugins"] = object{claudecode.PluginID: false}
	return run
}
