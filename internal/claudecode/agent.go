package claudecode

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"

	"session-bridge/internal/agent"
	"session-bridge/internal/proc"
)

// Name is the kind of Claude Code's sessions.
const Name = "claude"

// Agent is Claude Code as a person runs it. It implements agent.Agent and most of its optional interfaces.
// It is woken by an asyncRewake hook.
type Agent struct{ agent.WakeByExit }

func init() { agent.Register(Agent{}) }

// Name implements agent.Agent.
func (Agent) Name() string { return Name }

// Limits implements agent.Agent. The client saves longer context to a file, and shows the model only its start.
// It holds back the ninth quiet wake, and all after it, until its user types.
func (Agent) Limits() agent.Limits {
	return agent.Limits{Context: 10_000, WakeText: 30_000, QuietWakes: 8}
}

// ReadCall implements agent.CallReader.
func (Agent) ReadCall(meta map[string]any) agent.Call {
	id, _ := meta["claudecode/toolUseId"].(string)
	return agent.Call{ID: id}
}

// Identify implements agent.Agent.
func (Agent) Identify(p agent.Process) (agent.Identity, bool) {
	who := agent.Identity{
		Conversation: p.Getenv("CLAUDE_CODE_SESSION_ID"), ConfigDir: p.Getenv("CLAUDE_CONFIG_DIR"), StatusDir: StatusDir(ConfigDir(p.Getenv)),
	}
	pid, _ := strconv.Atoi(p.Getenv("CLAUDE_PID"))
	switch {
	case p.Role == agent.Hook:
		pid, who.Conversation = cmp.Or(pid, os.Getppid()), cmp.Or(p.Event.Conversation, who.Conversation)
		who.Attended, who.WaitsForWaiter = attendance(p.Getenv, proc.Args(pid))
	case p.Role == agent.Server && startedByClient(p):
		// A nested client's server inherits the outer one's CLAUDE_PID.
		pid = clientAbove(os.Getppid(), who)
	case p.Role == agent.Server, pid <= 0:
		return agent.Identity{}, false
	}
	if process, running := proc.Find(pid); running {
		who.Client = &agent.Client{ID: process}
	}
	return who, true
}

// startedByClient tells a server that Claude Code has started from one that merely runs in its shell.
func startedByClient(p agent.Process) bool {
	configured := p.Getenv("CLAUDE_PROJECT_DIR") != "" || p.Getenv("CLAUDE_PLUGIN_ROOT") != ""
	return p.Getenv("CLAUDECODE") == "1" && (configured || (p.ClientApproves && p.Getenv("CLAUDE_PID") == ""))
}

// clientAbove finds a server's client. That is its parent, unless wrappers such as CLAUDE_CODE_SHELL_PREFIX lie between.
func clientAbove(parent int, who agent.Identity) int {
	const mostWrappers = 8
	for pid, skipped := parent, 0; pid > 1 && skipped <= mostWrappers; pid, skipped = proc.Parent(pid), skipped+1 {
		if status, ok := readStatusFile(who.StatusDir, pid); ok && status.Conversation == who.Conversation {
			return pid
		}
	}
	return parent
}

// attendance reports whether a client stays between turns, and whether a host such as an IDE drives it through its
// stdin. Plain `claude -p` does neither, and would wait for a waiter before every step.
func attendance(getenv func(string) string, flags []string) (attended, hosted bool) {
	// A background session and a teammate call themselves unattended, but are woken like any other.
	if getenv("CLAUDE_CODE_SESSION_ATTENDED") != "1" && getenv("CLAUDE_CODE_ENTRYPOINT") != "cli" {
		return false, false
	}
	// Under a host every client calls itself attended, so only its flags tell.
	if end := slices.Index(flags, "--"); end >= 0 {
		flags = flags[:end]
	}
	hosted = strings.Contains(strings.Join(flags, "="), "--input-format=stream-json")
	return hosted || (!slices.Contains(flags, "-p") && !slices.Contains(flags, "--print")), hosted
}
