package codex

import (
	"context"
	"os"
	"time"

	"session-bridge/internal/agent"
	"session-bridge/internal/proc"
	"session-bridge/internal/trace"
)

// Wake implements agent.Waker. The daemon takes mail as a tool's result. The queue, which the client reads every
// ten seconds, takes only a prompt.
func (Agent) Wake(ctx context.Context, wake agent.Wake) (agent.Woken, error) {
	if wake.Client.Thread != "" {
		err := startTurn(ctx, wake)
		if trace.Dropped("starting a turn through the daemon", err); err == nil || ctx.Err() != nil {
			return agent.Directly, err
		}
	}
	args := append(proc.Args(wake.Client.PID), Name)
	program := agent.Program{Path: args[0], Environ: proc.Environ(wake.Client.PID)}
	_, err := program.Run(ctx, "queue", "--thread", wake.Conversation, "--message", agent.Marker)
	return agent.ByMarker, err
}

// startTurn uses a connection of its own, which can't come to count as one that shows the thread.
func startTurn(ctx context.Context, wake agent.Wake) error {
	daemon, err := dial(ctx, home(os.Getenv), nil)
	if err != nil {
		return err
	}
	defer daemon.Close()
	// The Stop hook runs just before its turn ends, and input that comes in between would only join that turn.
	const pause, most = 20 * time.Millisecond, 100
	for range most {
		if found, err := daemon.thread(ctx, wake.Client.Thread); err != nil {
			return err
		} else if !found.Status.active() {
			break
		}
		time.Sleep(pause)
	}
	if err := wake.Begin(); err != nil {
		return err
	}
	return daemon.call(ctx, "turn/start", object{
		"threadId": wake.Client.Thread, "input": []any{},
		"toolOutput": object{"namespace": "mcp__bridge", "name": "mesh_listen", "output": wake.Mail},
	}, nil)
}
