package app

import (
	"cmp"
	"context"
	"os"
	"runtime/debug"
	"time"

	"session-bridge/internal/agent"
	_ "session-bridge/internal/claudecode" // It registers itself as an agent.
	"session-bridge/internal/peers"
	"session-bridge/internal/proc"
)

var agentRoles = map[Role]agent.Role{Command: agent.Command, Listener: agent.Command, Server: agent.Server, Hook: agent.Hook}

// identify works out on whose behalf this process acts.
func (a *App) identify() peers.Identity {
	who := peers.Identity{Kind: peers.Shell, Folder: a.Folder, Explicit: cmp.Or(a.Session, a.Getenv("BRIDGE_SESSION_ID"))}
	process := agent.Process{Role: agentRoles[a.Role], Getenv: a.Getenv, ClientApproves: a.ClientApproves, Event: a.Event}
	candidates := agent.All()
	if a.Role == Hook {
		candidates = []agent.Agent{a.HookOf}
	}
	for _, candidate := range candidates {
		identity, found := candidate.Identify(process)
		if !found {
			continue
		}
		who.Kind, who.Identity = peers.Kind(candidate.Name()), identity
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

// Agent is the one that has started this process, or nil.
func (a *App) Agent() agent.Agent { return a.identity().Kind.Agent() }

// WhileClientRuns ends ctx with the process that this one serves, even if something else holds its stdin open.
func (a *App) WhileClientRuns(ctx context.Context) (context.Context, context.CancelFunc) {
	// Such a process mostly idles, and would keep the garbage of its start for minutes.
	time.AfterFunc(2*time.Second, debug.FreeOSMemory)
	if client := a.identity().Client; a.Agent() != nil && client != nil {
		return client.While(ctx)
	}
	if parent, running := proc.Find(os.Getppid()); running {
		return parent.While(ctx)
	}
	return context.WithCancel(ctx)
}
