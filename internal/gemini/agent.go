// Package gemini is all that bridge knows about Gemini CLI. Nothing but typing gives its idle client a turn, so it is
// no agent.Waker: mail comes with a prompt, after a tool, and at the end of a turn.
package gemini

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/agent"
)

// Name is the kind of Gemini CLI's sessions, and the name of its program.
const Name = "gemini"

// callLimit is what the extension sets as its server's timeout.
const callLimit = 10 * time.Minute

// Agent is Gemini CLI.
type Agent struct{}

func init() { agent.Register(Agent{}) }

// Name implements agent.Agent.
func (Agent) Name() string { return Name }

// Limits implements agent.Agent. A server's instructions often miss the first conversation, so a file has them.
func (Agent) Limits() agent.Limits {
	return agent.Limits{
		Context: 30_000, WakeText: 20_000, ContinuesByPrompt: true, DropsFailedPrompts: true,
		Call: callLimit, FixedApprovals: true, OwnInstructions: true,
	}
}

// Identify implements agent.Agent. The client starts itself again under Node.js, and that inner process runs everything.
func (Agent) Identify(p agent.Process) (agent.Identity, bool) {
	if !p.Named && (p.Role != agent.Command || p.Getenv("GEMINI_CLI") == "") {
		return agent.Identity{}, false
	}
	var who agent.Identity
	if p.Role == agent.Hook {
		who.Conversation, who.StatusDir = p.Event.Conversation, p.Event.Transcript
	}
	if process, args, found := agent.Above(p.Parent, isGemini); found {
		who.Client, who.Attended = &agent.Client{ID: process}, !isHeadless(args)
	}
	return who, true
}

// isGemini goes by the first word that is neither Node.js nor a flag of that.
func isGemini(args []string) bool {
	if strings.HasPrefix(filepath.Base(args[0]), "node") {
		args = slices.DeleteFunc(slices.Clone(args[1:]), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	}
	return len(args) > 0 && (strings.HasPrefix(filepath.Base(args[0]), Name) || strings.Contains(args[0], "/gemini-cli/"))
}

func isHeadless(args []string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return arg == "-p" || arg == "--prompt" || strings.HasPrefix(arg, "--prompt=") })
}

// Status implements agent.StatusReader for the one change that runs no hook: Esc, or No at a dialog. The transcript has it.
func (Agent) Status(transcript string, _ agent.Client) (agent.Status, bool) {
	for _, line := range slices.Backward(agent.LastLines(transcript)) {
		var entry struct {
			Timestamp time.Time
			Type      string
			Content   any
		}
		if json.Unmarshal([]byte(line), &entry) != nil {
			continue
		}
		if entry.Type == "info" && entry.Content == "Request cancelled." {
			return agent.Status{Activity: agent.Idle, At: entry.Timestamp}, true
		} else if entry.Type == "user" && !strings.Contains(line, `"functionResponse"`) {
			break
		}
	}
	return agent.Status{}, false
}

// Launch implements agent.Launcher. The marker is its first prompt, since nothing could wake it for its task.
func (Agent) Launch(options agent.LaunchOptions) (agent.Launch, error) {
	program, err := agent.FindProgram(Name, options.Environ)
	launch := agent.Launch{Argv: []string{program.Path}, Environ: options.Environ}
	if options.WithTask {
		launch.Argv = append(launch.Argv, "--prompt-interactive", agent.Marker)
	}
	return launch, err
}

// Obstacle implements agent.Launcher.
func (Agent) Obstacle(screen string) string {
	return agent.Obstacles{
		{"Do you trust the files in this folder", "whether you trust the folder"},
		{"How would you like to authenticate", "how you sign in"},
	}.Obstacle(screen)
}
