package app

import (
	"context"
	"os"
	"runtime/debug"
	"time"

	"session-bridge/internal/proc"
)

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
