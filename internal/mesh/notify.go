package mesh

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"time"

	"session-bridge/internal/activity"
	"session-bridge/internal/peers"
	"session-bridge/internal/proc"
	"session-bridge/internal/text"
	"session-bridge/internal/trace"
)

// NotifyTimeout is how long the notify command may run.
const NotifyTimeout = time.Minute

// dueNotice returns the view of a session that has needed its user for long enough. It does that once for each need.
func (m *Mesh) dueNotice(session *peers.Session) (view View, due bool) {
	settings := m.Settings().Notify
	if settings.Command == "" {
		return View{}, false
	}
	// The notice is for the session's own user.
	view = m.view(session, session.ID)
	if !view.NeedsUser || time.Since(view.Since) < time.Duration(settings.AfterSeconds)*time.Second || !view.Since.After(m.recent(session).Notified) {
		return View{}, false
	}
	m.note(session, func(recent *activity.Record) {
		if due = view.Since.After(recent.Notified); due {
			recent.Notified = view.Since
		}
	})
	// A notice that could not be recorded would be given again every second.
	return view, due && m.recent(session).Notified.Equal(view.Since)
}

// notify runs the user's command. What the session has written reaches that only as data.
func (m *Mesh) notify(ctx context.Context, view View) {
	facts, _ := json.Marshal(view)
	cmd := exec.Command("/bin/sh", "-c", m.Settings().Notify.Command)
	cmd.Stdin = bytes.NewReader(append(facts, '\n'))
	cmd.Env = append(os.Environ(), "BRIDGE_NAME="+view.Name, "BRIDGE_NEED="+string(view.Need), "BRIDGE_PANE="+view.Pane,
		"BRIDGE_TEXT="+text.Excerpt(view.Needs(), 200))
	trace.Log("notifying", "session", view.SessionID, "need", view.Need)
	child, err := proc.Start(cmd, proc.Options{})
	if err != nil {
		trace.Dropped("starting the notify command", err)
		return
	}
	defer child.End()
	ctx, cancel := context.WithTimeout(ctx, NotifyTimeout)
	defer cancel()
	select {
	case <-child.Exited():
		trace.Log("notified", "session", view.SessionID, "exit", child.Wait().String())
	case <-ctx.Done():
	}
}
