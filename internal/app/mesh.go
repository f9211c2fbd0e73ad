package app

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"session-bridge/internal/agent"
	"session-bridge/internal/editor"
	"session-bridge/internal/fault"
	"session-bridge/internal/mesh"
	"session-bridge/internal/peers"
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
			InAgentsShell: a.inAgentsShell(),
			ForClient:     a.Role == Server || a.Role == Hook, OneShot: !a.Resident(), Warn: a.Warn, EditorNames: a.editorNames,
			RunningJobs:   func(ids []string) []string { return a.Jobs().Running(ids) },
			WorkingFolder: func(current string) string { return editor.WorkingFolder(a.Folder, current) },
		})
	})
	return a.mesh.mesh
}

// MeshFor is Mesh for one tool call, which may come from any of a daemon's threads.
func (a *App) MeshFor(ctx context.Context) *mesh.Mesh {
	return a.Mesh().ForThread(agent.CallOf(ctx).Thread)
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

func (a *App) servePeer(ctx context.Context, call mesh.Call, session *peers.Session) (json.RawMessage, error) {
	caller := &tool.Peer{Name: call.From, Shared: a.Mesh().SharedWith(call.Repository, session)}
	output, err := a.Runner().Run(inFolder(ctx, session.WorksIn), tool.Request{Tool: call.Tool, Arguments: call.Arguments, Peer: caller})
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
	call := mesh.Call{From: "shell", Repository: a.Mesh().Repository(), Tool: t.Name, Arguments: arguments, Deadline: time.Now().Add(t.Timeout)}
	if t.Timeout == tool.OwnTimeout {
		call.Deadline = time.Now().Add(longestPeerCall)
	}
	if me, err := a.MeshFor(ctx).Self(ctx); err == nil {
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
