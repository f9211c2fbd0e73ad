// Package hooks answers an agent's hook events, by passing each to the parts of bridge that care about it.
// A hook never blocks the user's work by failing: what goes wrong is at most a line on stderr.
package hooks

import (
	"context"
	"errors"
	"io"
	"strings"

	"session-bridge/internal/agent"
	"session-bridge/internal/app"
	"session-bridge/internal/config"
	"session-bridge/internal/trace"
)

// Handle answers an event on stdout. With nothing to say it writes nothing.
func Handle(ctx context.Context, a *app.App, event *agent.Event, stdout io.Writer) error {
	trace.Log("hook", "event", event.Name, "conversation", event.Conversation, "subagent", event.Subagent)
	event.ResolvePaths(a.Folder)
	var reply agent.Reply
	if event.Warning != "" {
		reply.Notices = append(reply.Notices, event.Warning)
	}
	var meshErr error
	// A command that is answered here starts no turn, so nothing else may take it for a prompt.
	if slashCommand(ctx, a, event, &reply); reply.Answer == "" {
		approve(a, event, &reply)
		editorHooks(ctx, a, event, &reply)
		if joinsMesh(a) {
			a.Mesh().WatchOverlap(ctx, event, &reply)
			meshErr = a.Mesh().OnEvent(ctx, event, &reply)
			trace.Dropped("following a hook's event", meshErr, "event", event.Name)
		}
	}
	var err error
	if output := a.Agent().FormatReply(event, &reply); output != nil {
		_, err = stdout.Write(output)
	}
	if err == nil {
		reply.Sent()
	}
	if event.Kind == agent.Prompt {
		StartFollower(a)
	}
	return errors.Join(err, meshErr)
}

// Wait makes this process its client's waiter. See mesh.Mesh.AwaitWake.
func Wait(ctx context.Context, a *app.App, event *agent.Event, stdout, stderr io.Writer) (mustExit bool, err error) {
	if event.Subagent || !joinsMesh(a) {
		return false, nil
	}
	ctx, cancel := a.WhileClientRuns(ctx)
	defer cancel()
	var mail strings.Builder
	if mustExit, err = a.Mesh().AwaitWake(ctx, event, io.MultiWriter(stderr, &mail)); ctx.Err() != nil {
		err = nil
	} else if mustExit && a.Agent().Limits().WakesByPrompt {
		prompt := &agent.Event{Kind: agent.Prompt, Name: "wake", Prompt: agent.Marker + mail.String(), Woken: true, Terminal: agent.TmuxTerminal(a.Getenv)}
		trace.Dropped("answering a wake's prompt", Handle(ctx, a, prompt, stdout))
	}
	trace.Dropped("waiting for mail", err)
	return mustExit, err
}

// joinsMesh is false in a job, which must not pass for a session, and where the mesh is turned off.
func joinsMesh(a *app.App) bool {
	return a.Getenv("BRIDGE_NO_MESH") == "" && a.Settings().Permissions.Mesh != config.Deny && a.Mesh().Client() != nil
}
