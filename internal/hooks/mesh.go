package hooks

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"session-bridge/internal/app"
	"session-bridge/internal/config"
	"session-bridge/internal/fault"
	"session-bridge/internal/mesh"
	"session-bridge/internal/peers"
	"session-bridge/internal/text"
)

// contextLimit is how much added context the client passes on whole.
const contextLimit = 10_000

// joinsMesh is false in a job, which must not pass for a session, and where the mesh is turned off.
func joinsMesh(a *app.App) bool {
	return a.Getenv("BRIDGE_NO_MESH") == "" && a.Settings().Permissions.Mesh != config.Deny && a.Mesh().Who.Client != nil
}

// attended is false in `claude -p`, which would wait for a waiter to end.
func attended(a *app.App) bool { return a.Getenv("CLAUDE_CODE_SESSION_ATTENDED") == "1" }

// Wait is the asyncRewake hook. It blocks until mail should wake the model,
// then writes that mail to stderr and reports true.
func Wait(ctx context.Context, a *app.App, event *Event, stderr io.Writer) (woke bool, err error) {
	if !attended(a) || event.AgentID != "" || !joinsMesh(a) {
		return false, nil
	}
	ctx, cancel := a.WhileClientRuns(ctx)
	defer cancel()
	var leaveOlder time.Time
	if event.Name == "UserPromptSubmit" && !event.Woken() {
		leaveOlder = time.Now()
	}
	// A resumed conversation gets its session back from whichever hook runs first.
	_, _ = a.Mesh().Self(ctx)
	err = a.Mesh().AwaitWake(ctx, leaveOlder, func(mail string) error {
		_, err := io.WriteString(stderr, "\n"+mail+"\n")
		woke = err == nil
		return err
	})
	if ctx.Err() != nil {
		err = nil
	}
	return woke, err
}

// meshHooks keeps a started session's state true, and brings it the mail that no wake has.
func meshHooks(ctx context.Context, a *app.App, event *Event, reply *Reply) error {
	if (event.Name == "PreToolUse" && event.AgentID == "") || !joinsMesh(a) {
		return nil
	}
	if event.AgentID != "" && event.Name != "PermissionRequest" {
		return inSubagent(a, event, reply)
	}
	me, err := a.Mesh().Self(ctx)
	if fault.Is(err, fault.NotStarted) {
		return notStarted(ctx, a, event, reply)
	} else if err != nil {
		return err
	}
	if event.Name == "SessionEnd" {
		if event.Reason == "clear" || event.Reason == "resume" {
			return nil // The same client goes on with another conversation.
		}
		return a.Mesh().Registry.Leave(ctx, me.Client, me.Session)
	}
	// A server that started the session may have known only an earlier conversation.
	if me, err = me.Follow(ctx, event.Name == "PostToolUse"); err != nil {
		return err
	}
	activity, err := inSession(me, event, reply)
	if me.JustPaused() {
		reply.Notices = append(reply.Notices, fmt.Sprintf("bridge: peers have woken this session %d times in an hour, so waking is paused until your next prompt. "+
			"Mail is kept. `bridge config wakesPerHour` sets the limit.", a.Settings().WakesPerHour))
	}
	if err != nil || activity == "" {
		return err
	}
	return a.Mesh().Registry.SetActivity(me.Session, activity)
}

// inSession returns the session's activity after the event, or "" if that is unchanged.
func inSession(me *mesh.Member, event *Event, reply *Reply) (peers.State, error) {
	switch event.Name {
	case "SessionStart":
		reply.Context = append(reply.Context, introduction(me))
		if event.Source == "compact" {
			return "", nil
		} else if event.Source != "clear" {
			return peers.Idle, nil
		}
		if forgotten := me.GiveUp(mesh.Cleared); forgotten != "" {
			reply.Context = append(reply.Context, "These questions from before /clear are unanswered; mesh_reply still reaches their askers:\n"+forgotten)
		}
		return peers.Idle, nil
	case "UserPromptSubmit":
		if event.Woken() {
			me.Confirm(event.Prompt)
		}
		return peers.Busy, bringMail(me, reply, !event.Woken())
	case "PostToolUse":
		me.ToolCalled()
		return peers.Busy, bringMail(me, reply, false)
	case "PermissionRequest":
		return peers.Blocked, nil
	case "Stop":
		if reply.blocked = me.EndTurn(); reply.blocked != "" {
			return peers.Busy, nil
		}
		return peers.Idle, nil
	case "StopFailure":
		me.GiveUp(mesh.TurnFailed)
		return peers.Idle, nil
	}
	return "", nil
}

func introduction(me *mesh.Member) string {
	return "This session is on the bridge as " + me.Label() + ": peers can ask it questions, which it answers with mesh_reply."
}

func bringMail(me *mesh.Member, reply *Reply, atUsersPrompt bool) error {
	room := contextLimit - len(strings.Join(reply.Context, "\n\n")) - 100
	if room < 2*mesh.Overhead {
		return nil
	}
	batch, err := me.Collect(room, atUsersPrompt)
	if batch.Text() != "" {
		reply.Context = append(reply.Context, batch.Text())
		reply.written = append(reply.written, func(ok bool) {
			if ok {
				batch.Delivered()
			} else {
				batch.Release()
			}
		})
	}
	return err
}

// inSubagent keeps a subagent, which shares its parent's session, from its parent's mail.
func inSubagent(a *app.App, event *Event, reply *Reply) error {
	if event.Name != "PreToolUse" {
		// Its dialog has blocked the whole client, and has closed by now.
		registry := a.Mesh().Registry
		if session := registry.OfClient(a.Mesh().Who.Client); session != nil && registry.State(session) == peers.Blocked {
			return registry.SetActivity(session, peers.Busy)
		}
		return nil
	}
	switch strings.TrimPrefix(event.ToolName, toolPrefix) {
	case "mesh_ask", "mesh_wait":
		return a.Mesh().MarkSubagent(event.ToolUseID)
	case "mesh_listen", "mesh_start", "mesh_stop":
		reply.Deny("denied: the session and its mail belong to the main conversation. A subagent can use mesh_ask, mesh_send and mesh_peers.")
	}
	return nil
}

func notStarted(ctx context.Context, a *app.App, event *Event, reply *Reply) error {
	// After /clear or /compact, a session that the user has stopped stays stopped.
	if event.Name != "SessionStart" || event.Source == "clear" || event.Source == "compact" || !attended(a) {
		return nil
	}
	if a.Settings().AutoStart {
		me, _, err := a.Mesh().Start(ctx, peers.StartOptions{})
		if err == nil {
			reply.Context = append(reply.Context, introduction(me))
		}
		return err
	}
	if away := a.Mesh().AwayWithMail(); len(away) > 0 {
		reply.Notices = append(reply.Notices, fmt.Sprintf("bridge: %s waiting for %s, an away session of this folder. `/bridge start %[2]s` takes it over.",
			text.Count(away[0].Pending, "message"), away[0].Name))
	}
	return nil
}
