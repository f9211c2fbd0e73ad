package app

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"session-bridge/internal/claudecode"
	"session-bridge/internal/fault"
	"session-bridge/internal/mesh"
	"session-bridge/internal/peers"
	"session-bridge/internal/proc"
	"session-bridge/internal/tool"
)

type meshState struct {
	once sync.Once
	mesh *mesh.Mesh
}

// Mesh is this process's part in the mesh.
func (a *App) Mesh() *mesh.Mesh {
	a.mesh.once.Do(func() {
		a.mesh.mesh = mesh.New(mesh.Options{
			Dir: a.Dir, Who: a.identity(), Watcher: a.Watcher, Settings: a.Settings,
			ForClient: a.Role == Server || a.Role == Hook, OneShot: !a.Resident(), Warn: a.Warn, EditorNames: a.editorNames,
		})
	})
	return a.mesh.mesh
}

// identity works out on whose behalf this process acts.
func (a *App) identity() peers.Identity {
	who := peers.Identity{Kind: peers.Shell, Folder: a.Folder, Explicit: cmp.Or(a.Session, a.Getenv("BRIDGE_SESSION_ID"))}
	clientPID, _ := strconv.Atoi(a.Getenv("CLAUDE_PID"))
	switch {
	case a.Role == Hook:
		who.Kind, who.Explicit, clientPID = peers.Claude, "", cmp.Or(clientPID, os.Getppid())
	case a.Role == Server && a.servesClaude():
		// A nested client's server inherits the outer one's CLAUDE_PID.
		who.Kind, who.Explicit, clientPID = peers.Claude, a.Session, os.Getppid()
	case a.Role == Server:
		who.Kind, clientPID = peers.MCP, os.Getpid()
	case clientPID > 0:
		who.Kind = peers.Claude
	}
	if client, running := proc.Find(clientPID); running && who.Kind != peers.Shell {
		who.Client = &client
	}
	if who.Kind == peers.Claude {
		who.Conversation = cmp.Or(a.Conversation, a.Getenv("CLAUDE_CODE_SESSION_ID"))
		who.ClaudeConfig = a.Getenv("CLAUDE_CONFIG_DIR")
		who.ClaudeRecords = filepath.Join(a.claudeConfig(), "sessions")
	}
	return who
}

func (a *App) claudeConfig() string { return claudecode.ConfigDir(a.Getenv) }

// servesClaude tells a server that Claude Code has started from one that merely runs in its shell.
func (a *App) servesClaude() bool {
	return a.Getenv("CLAUDECODE") == "1" && (a.Getenv("CLAUDE_PROJECT_DIR") != "" || a.Getenv("CLAUDE_PLUGIN_ROOT") != "" || (a.ClientApproves && a.Getenv("CLAUDE_PID") == ""))
}

// WhileClientRuns ends ctx with the process that this one serves, even if something else holds its stdin open.
func (a *App) WhileClientRuns(ctx context.Context) (context.Context, context.CancelFunc) {
	if a.Role == Hook && a.Mesh().Who.Client != nil {
		return a.Mesh().Who.Client.While(ctx)
	}
	if parent, running := proc.Find(os.Getppid()); running {
		return parent.While(ctx)
	}
	return context.WithCancel(ctx)
}

// Reside makes this process serve its session's peers until Close. Call it before any tool runs.
func (a *App) Reside(ctx context.Context) error {
	if a.Mesh().Who.Explicit != "" || a.Role == Listener {
		me, err := a.Mesh().Self(ctx)
		if err != nil {
			return err
		}
		a.Folder = me.Folder
	}
	a.OnClose(a.Mesh().Reside(ctx, a.servePeer))
	return nil
}

func (a *App) servePeer(ctx context.Context, call mesh.Call, shared []string) (json.RawMessage, error) {
	output, err := a.Runner().Run(ctx, tool.Request{Tool: call.Tool, Arguments: call.Arguments, Peer: &tool.Peer{Name: call.From, Shared: shared}})
	if err != nil {
		return nil, err
	}
	relayed, err := output.Relay()
	if err != nil {
		return nil, err
	}
	return json.Marshal(relayed)
}

// longestPeerCall bounds a call of a tool that sets its own deadline.
const longestPeerCall = 5 * time.Minute

func (a *App) callPeer(ctx context.Context, idOrName string, t *tool.Tool, arguments json.RawMessage) (*tool.Relayed, error) {
	peer, err := a.Mesh().Peer(idOrName)
	if err != nil {
		return nil, err
	}
	call := mesh.Call{From: "shell", Tool: t.Name, Arguments: arguments, Deadline: time.Now().Add(t.Timeout)}
	if t.Timeout == tool.OwnTimeout {
		call.Deadline = time.Now().Add(longestPeerCall)
	}
	if me, err := a.Mesh().Self(ctx); err == nil {
		// A one-shot command still goes to its own session's resident, which may have a browser.
		if call.From = me.Name; me.ID == peer.ID && a.Resident() {
			return nil, nil
		}
	} else if !fault.Is(err, fault.NotStarted) && !fault.Is(err, fault.Ambiguous) {
		return nil, err
	}
	result, err := a.Mesh().CallPeer(ctx, peer, call)
	if err != nil {
		return nil, err
	}
	var relayed tool.Relayed
	return &relayed, json.Unmarshal(result, &relayed)
}
