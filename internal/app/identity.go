package app

import (
	"cmp"
	"os"
	"slices"

	"session-bridge/internal/agent"
	_ "session-bridge/internal/claudecode" // Each agent registers itself.
	_ "session-bridge/internal/codex"
	_ "session-bridge/internal/gemini"
	_ "session-bridge/internal/opencode"
	"session-bridge/internal/peers"
	"session-bridge/internal/proc"
)

var agentRoles = map[Role]agent.Role{Command: agent.Command, Listener: agent.Command, Server: agent.Server, Hook: agent.Hook}

// identify works out on whose behalf this process acts.
func (a *App) identify() peers.Identity {
	who := peers.Identity{Kind: peers.Shell, Folder: a.Folder, Explicit: cmp.Or(a.Session, a.Getenv("BRIDGE_SESSION_ID"))}
	process := agent.Process{
		Role: agentRoles[a.Role], Getenv: a.Getenv, Parent: cmp.Or(a.Follows, os.Getppid()),
		Named: a.HookOf != nil, ClientApproves: a.ClientApproves, Event: a.Event,
	}
	if found, identity := a.findAgent(process); found != nil {
		who.Kind, who.Identity = peers.Kind(found.Name()), identity
		if _, followed := found.(agent.Follower); followed {
			who.StatusDir = a.Dir.Clients()
		}
		// A variable that the client has inherited must not redirect its own hooks and server.
		if process.Role != agent.Command {
			who.Explicit = a.Session
		}
		return who
	}
	if self, running := proc.Find(os.Getpid()); running && a.Role == Server {
		who.Kind, who.Client = peers.MCP, &agent.Client{ID: self}
	}
	return who
}

// findAgent returns the agent that has started the process, or nil. Where one runs in another's shell, that is the inner one.
func (a *App) findAgent(process agent.Process) (found agent.Agent, identity agent.Identity) {
	candidates := agent.All()
	if a.HookOf != nil {
		candidates = []agent.Agent{a.HookOf}
	}
	for _, candidate := range candidates {
		claim, claimed := candidate.Identify(process)
		if _, optional := candidate.(agent.Installer); claimed && optional && process.Role == agent.Command {
			// Where bridge is not installed for the agent, its shell is like any other.
			claimed = peers.Registry{Dir: a.Dir}.OfClient(claim.Client) != nil
		}
		if claimed && (found == nil || runsUnder(claim.Client, identity.Client)) {
			found, identity = candidate, claim
		}
	}
	return found, identity
}

// OnPersonsTerminal is false in an agent's shell. Some agents give their commands a terminal.
func (a *App) OnPersonsTerminal() bool { return a.OnTerminal && !a.inAgentsShell() }

// inAgentsShell reports whether an agent has run this command, even one that has no session.
func (a *App) inAgentsShell() bool {
	return agentRoles[a.Role] == agent.Command && slices.ContainsFunc(agent.All(), func(each agent.Agent) bool {
		_, inShell := each.Identify(agent.Process{Role: agent.Command, Getenv: a.Getenv, Parent: os.Getppid()})
		return inShell
	})
}

// runsUnder also counts an outer client that is no longer there.
func runsUnder(inner, outer *agent.Client) bool {
	if inner == nil || outer == nil {
		return inner != nil
	}
	for pid := os.Getppid(); pid > 1 && pid != outer.PID; pid = proc.Parent(pid) {
		if pid == inner.PID {
			return true
		}
	}
	return false
}

// Agent is the one that has started this process, or nil.
func (a *App) Agent() agent.Agent { return a.identity().Kind.Agent() }
