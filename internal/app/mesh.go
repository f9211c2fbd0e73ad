package app

import (
	"context"
	"encoding/json"

	"session-bridge/internal/fault"
	"session-bridge/internal/tool"
)

type meshState struct{ session string }

func (a *App) meshArea() area { return area{} }

func (a *App) sessionID() string { return a.mesh.session }

func (a *App) callPeer(_ context.Context, peer string, _ *tool.Tool, _ json.RawMessage) (*tool.Relayed, error) {
	return nil, fault.New(fault.NotFound, "there is no session %q", peer)
}
