package claudecode

import (
	"encoding/json"
	"maps"
	"os/exec"
	"strconv"
	"strings"
)

// Object is a JSON object in the client's settings or input.
type Object = map[string]any

// Headless describes a run of `claude -p`. Its prompts come on stdin. Empty fields leave the client's defaults.
type Headless struct {
	Folder string
	// Dialogue keeps the client running for many turns, with JSON lines on stdin and replies in pieces.
	Dialogue bool
	// Cloud is the cloud session that gets the prompt.
	Cloud string
	// Resume names a conversation to go on with, as a copy if Fork is set. NewID names a new one.
	Resume, NewID string
	Fork          bool
	// NoTranscript keeps the conversation off the disk.
	NoTranscript bool

	Model, Effort                    string
	MaxTurns                         int
	SystemPrompt, AppendSystemPrompt string

	PermissionMode string
	// AskHost sends permission prompts as control requests.
	AskHost bool
	// Tools, if not nil, are the only built-in tools. AllowedTools run without asking.
	Tools, AllowedTools, DisallowedTools []string
	// Isolated leaves out the configured MCP servers, Chrome and slash commands.
	Isolated bool
	// UserSettingsOnly leaves out the project's settings, which `claude -p` applies without asking for trust.
	UserSettingsOnly bool
	// ProjectMemory loads the folder's CLAUDE.md even then.
	ProjectMemory        bool
	Settings, MCPServers Object
}

// Command prepares the run. The client stays out of the mesh, and no other session can steer it.
func (p Program) Command(h Headless) *exec.Cmd {
	cmd := exec.Command(p.Path, h.arguments()...)
	// A background task or a scheduled prompt would start a turn after the result.
	env := p.Env.With("BRIDGE_NO_MESH", "1").With("PWD", h.Folder).
		With("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1").With("CLAUDE_CODE_DISABLE_CRON", "1")
	if h.ProjectMemory {
		env = env.With("CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD", "1")
	}
	cmd.Dir, cmd.Env = h.Folder, env
	return cmd
}

func (h Headless) arguments() []string {
	args := []string{"-p"}
	when := func(wanted bool, words ...string) {
		if wanted {
			args = append(args, words...)
		}
	}
	set := func(flag, value string) {
		if strings.HasPrefix(value, "-") {
			// On its own it could be taken for another flag.
			args = append(args, flag+"="+value)
		} else if value != "" {
			args = append(args, flag, value)
		}
	}

	// The client refuses to stream from a cloud session.
	when(h.Cloud != "", "--output-format", "json", "--cloud", h.Cloud)
	when(h.Cloud == "", "--output-format", "stream-json", "--verbose")
	when(h.Dialogue, "--input-format", "stream-json", "--include-partial-messages")
	set("--resume", h.Resume)
	set("--session-id", h.NewID)
	when(h.Fork, "--fork-session")
	when(h.NoTranscript, "--no-session-persistence")
	set("--model", h.Model)
	set("--effort", h.Effort)
	when(h.MaxTurns > 0, "--max-turns", strconv.Itoa(h.MaxTurns))
	set("--system-prompt", h.SystemPrompt)
	set("--append-system-prompt", h.AppendSystemPrompt)
	set("--permission-mode", h.PermissionMode)
	when(h.AskHost, "--permission-prompt-tool", "stdio")
	when(h.Tools != nil, "--tools", strings.Join(h.Tools, ","))
	set("--allowedTools", strings.Join(h.AllowedTools, ","))
	set("--disallowedTools", strings.Join(h.DisallowedTools, ","))
	when(h.Isolated, "--strict-mcp-config", "--no-chrome", "--disable-slash-commands")
	when(h.UserSettingsOnly, "--setting-sources", "user")
	when(h.ProjectMemory, "--add-dir", h.Folder)
	when(h.MCPServers != nil, "--mcp-config", encode(Object{"mcpServers": h.MCPServers}))
	settings := Object{"crossSessionInbound": "refuse"}
	maps.Copy(settings, h.Settings)
	return append(args, "--settings", encode(settings))
}

func encode(value Object) string {
	encoded, _ := json.Marshal(value) // Strings, lists and maps always have a JSON form.
	return string(encoded)
}

// CloudFlag is the one flag in JobFlags that only some jobs need.
const CloudFlag = "--cloud"

// JobFlags are the flags that a job may be run with.
func JobFlags() []string {
	return []string{
		"--print", "--output-format", "--verbose", "--permission-mode", "--tools", "--model", "--effort", "--max-turns",
		"--resume", "--fork-session", "--no-session-persistence", "--strict-mcp-config", "--no-chrome",
		"--disable-slash-commands", "--settings", "--setting-sources", "--add-dir", "--append-system-prompt", CloudFlag,
	}
}
