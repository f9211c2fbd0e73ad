// Package opencode is all that bridge knows about OpenCode. That has no hooks, so plugin.js runs in its process,
// passes its events to `bridge hook`, and carries out the replies.
package opencode

import (
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"session-bridge/internal/agent"
	"session-bridge/internal/proc"
)

// Name is the kind of OpenCode's sessions, and the name of its program.
const Name = "opencode"

// callLimit is what the plugin sets as its server's timeout.
const callLimit = time.Hour

// Agent is OpenCode. Its plugin starts the waiter, and turns what that prints into a turn.
type Agent struct{ agent.WakeByExit }

func init() { agent.Register(Agent{}) }

// Name implements agent.Agent.
func (Agent) Name() string { return Name }

// Limits implements agent.Agent.
func (Agent) Limits() agent.Limits {
	return agent.Limits{
		Context: 20_000, WakeText: 30_000, WakesOnlyWhenIdle: true, WakesByPrompt: true, HooksCannotAsk: true,
		Call: callLimit, CancelsFinishedCalls: true, FixedApprovals: true,
	}
}

// Identify implements agent.Agent.
func (Agent) Identify(p agent.Process) (agent.Identity, bool) {
	pid, _ := strconv.Atoi(p.Getenv("OPENCODE_PID"))
	if p.Named {
		pid = p.Parent
	} else if p.Role != agent.Command || pid <= 0 {
		return agent.Identity{}, false
	}
	var who agent.Identity
	if p.Role == agent.Hook {
		who.Conversation, who.Attended = p.Event.Conversation, readCommandLine(proc.Args(pid), p.Event.Folder).attended
	}
	if process, running := proc.Find(pid); running {
		who.Client = &agent.Client{ID: process}
	}
	return who, true
}

// commandLine is how the client was started. A plugin runs in a worker, which can't see that.
type commandLine struct {
	Session  string `json:"session,omitempty"`
	Continue bool   `json:"continue,omitempty"`
	Agent    string `json:"agent,omitempty"`
	Model    string `json:"model,omitempty"`
	// attended says that it shows a terminal's view. Its other commands, such as run and serve, load plugins too.
	attended bool
	// automatic says that it starts out answering its own dialogs.
	automatic bool
}

func readCommandLine(args []string, folder string) commandLine {
	line, forks := commandLine{attended: true}, false
	values := map[string]*string{
		"-s": &line.Session, "--session": &line.Session, "--agent": &line.Agent, "-m": &line.Model, "--model": &line.Model,
		"--prompt": new(""), "--port": new(""), "--hostname": new(""), "--log-level": new(""), "--mdns-domain": new(""), "--cors": new(""), "--replay-limit": new(""),
	}
	for i := 1; i < len(args); i++ {
		switch flag, value, joined := strings.Cut(args[i], "="); {
		case values[flag] != nil && joined:
			*values[flag] = value
		case values[flag] != nil && i+1 < len(args):
			i++
			*values[flag] = args[i]
		case flag == "-c" || flag == "--continue":
			line.Continue = true
		case flag == "--auto" || flag == "--yolo" || flag == "--dangerously-skip-permissions":
			line.automatic = true
		case flag == "--fork":
			forks = true
		case !strings.HasPrefix(flag, "-"):
			line.attended = line.attended && namesFolder(args[i], folder)
		}
	}
	if forks {
		line.Session, line.Continue = "", false
	}
	return line
}

// namesFolder tells a project's path from a command. The client has moved into that project by now.
func namesFolder(word, folder string) bool {
	return strings.Contains(word, "/") || word == "." || word == ".." || word == filepath.Base(folder)
}

// Launch implements agent.Launcher.
func (Agent) Launch(options agent.LaunchOptions) (agent.Launch, error) {
	program, err := agent.FindProgram(Name, options.Environ)
	return agent.Launch{Argv: []string{program.Path}, Environ: options.Environ}, err
}

// Obstacle implements agent.Launcher. The client asks nothing before it loads its plugins.
func (Agent) Obstacle(string) string { return "" }
