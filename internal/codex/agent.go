// Package codex is all that bridge knows about Codex CLI.
//
// A terminal is usually only a view: one shared daemon runs every thread, and is the parent of all hooks and MCP
// servers. A client is then a thread of that daemon. With --no-daemon it is the terminal's own process.
package codex

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/agent"
	"session-bridge/internal/proc"
)

// Name is the kind of Codex's sessions, and the name of its program.
const Name = "codex"

// callLimit is what the plugin sets as its server's tool_timeout_sec. Progress does not extend it.
const callLimit = 5 * time.Minute

// Agent is Codex CLI.
type Agent struct{}

func init() { agent.Register(Agent{}) }

// Name implements agent.Agent.
func (Agent) Name() string { return Name }

// Limits implements agent.Agent. The client saves context of more than 2,500 tokens to a file.
func (Agent) Limits() agent.Limits {
	return agent.Limits{
		Context: 9_500, WakeText: 9_000, WakesOnlyWhenIdle: true, EndsConversationsLate: true, HooksCannotAsk: true,
		Call: callLimit, FixedApprovals: true,
	}
}

// Identify implements agent.Agent.
func (Agent) Identify(p agent.Process) (agent.Identity, bool) {
	var who agent.Identity
	switch {
	case p.Role == agent.Hook:
		who.Conversation = p.Event.Conversation
	case p.Role == agent.Command && p.Getenv("CODEX_THREAD_ID") != "":
		who.Conversation = p.Getenv("CODEX_THREAD_ID")
	case !p.Named:
		return agent.Identity{}, false
	}
	if process, args, found := agent.Above(p.Parent, isCodex); found {
		who.Client, who.Attended = &agent.Client{ID: process}, !isHeadless(args)
		if runsThreads(args) {
			who.Client.Thread = who.Conversation
		}
	}
	return who, true
}

// isCodex also knows a release's file by its own name, such as codex-x86_64-unknown-linux-musl.
func isCodex(args []string) bool {
	name := filepath.Base(args[0])
	return name == Name || strings.HasPrefix(name, "codex-x86_64") || strings.HasPrefix(name, "codex-aarch64")
}

func runsThreads(args []string) bool { return slices.Contains(args, "app-server") }

func isDaemon(args []string) bool { return runsThreads(args) && slices.Contains(args, "unix://") }

// isHeadless looks for a command that shows no terminal. The name of a profile or a folder is none.
func isHeadless(args []string) bool {
	takesName := []string{"-p", "--profile", "-C", "--cd", "--add-dir", "-m", "--model"}
	for i := 1; i < len(args); i++ {
		if slices.Contains([]string{"exec", "e", "review", "mcp-server"}, args[i]) && !slices.Contains(takesName, args[i-1]) {
			return true
		}
	}
	return false
}

// ReadCall implements agent.CallReader. One server answers all of a folder's threads, and a subagent acts as its session.
func (Agent) ReadCall(meta map[string]any) agent.Call {
	fields := agent.ToolInput(meta)
	call := agent.Call{ID: fields.Text("callId")}
	if _, args, _ := agent.Above(os.Getppid(), isCodex); runsThreads(args) {
		call.Thread = fields.Text("sessionId", "threadId")
	}
	return call
}

// home is the folder of the client's settings and state.
func home(getenv func(string) string) string {
	return cmp.Or(getenv("CODEX_HOME"), filepath.Join(getenv("HOME"), ".codex"))
}

// terminalOf finds the pane of the process that shows a thread. A hook's own variables are those of whoever started the daemon.
func terminalOf(process proc.ID) agent.Terminal {
	terminal := agent.TmuxTerminal(agent.Program{Environ: proc.Environ(process.PID)}.Getenv)
	terminal.Process = process
	return terminal
}

// Launch implements agent.Launcher.
func (Agent) Launch(options agent.LaunchOptions) (agent.Launch, error) {
	program, err := agent.FindProgram(Name, options.Environ)
	return agent.Launch{Argv: []string{program.Path}, Environ: options.Environ}, err
}

// Obstacle implements agent.Launcher.
func (Agent) Obstacle(screen string) string {
	return agent.Obstacles{
		{"Hooks need review", "you to review its hooks"},
		{"Trust this folder", "whether you trust the folder"},
		{"Sign in with ChatGPT", "how you sign in"},
	}.Obstacle(screen)
}
