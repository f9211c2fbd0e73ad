package mesh

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"session-bridge/internal/agent"
	"session-bridge/internal/statedir"
	"session-bridge/internal/trace"
)

// This file records which tool calls a client's user has been asked about.

// longestDialog is how long after a dialog has opened its call may come.
const longestDialog = 24 * time.Hour

// dialogMark names a call by its tool and its arguments, since agents give a dialog no call's id.
func (m *Mesh) dialogMark(tool, arguments string) string {
	var parsed any
	_ = json.Unmarshal([]byte(arguments), &parsed) // An agent that gives no arguments has one mark for the tool.
	canonical, _ := json.Marshal(parsed)
	return filepath.Join(m.Registry.ClientFolder(m.Client()), "dialogs", statedir.Digest(tool+string(canonical)))
}

// noteDialog records that the client is asking its user about a call of one of our tools.
func (m *Mesh) noteDialog(event *agent.Event) {
	switch tool := event.Tool; {
	case tool.Own == "":
	case event.Kind == agent.DialogOpened:
		mark := m.dialogMark(tool.Own, tool.Arguments)
		statedir.RemoveOlder(filepath.Dir(mark), time.Now().Add(-longestDialog))
		trace.Dropped("recording a dialog", statedir.Touch(mark))
	case event.Kind == agent.ToolStarting:
		// An earlier dialog, which the user has refused, says nothing of this call.
		m.UserWasAsked(tool.Own, tool.Arguments)
	}
}

// UserWasAsked reports, once, whether the client has put this call to its user. The call's arrival shows their yes.
func (m *Mesh) UserWasAsked(tool, arguments string) bool {
	if !m.ForAgent() || m.Client() == nil {
		return false
	}
	exact, general := os.Remove(m.dialogMark(tool, arguments)), os.Remove(m.dialogMark(tool, ""))
	return exact == nil || general == nil
}

// askThroughModel stands in for a dialog that the agent's hooks can't open. The call is denied, and the model is told
// to ask. The same call is let through in the turn of the user's next prompt.
func (m *Mesh) askThroughModel(event *agent.Event, reply *agent.Reply) {
	if !m.identity().Kind.Agent().Limits().HooksCannotAsk {
		return
	}
	folder := m.Registry.ClientFolder(m.Client())
	denied, answered := filepath.Join(folder, "denied"), filepath.Join(folder, "answered")
	switch call := statedir.Digest(event.Tool.Name + " " + event.Tool.Subject); {
	case event.Kind == agent.Prompt && !event.Woken && !event.Subagent:
		_ = os.RemoveAll(answered)
		_ = os.Rename(denied, answered) // Mostly there is none.
	case reply.Decision != agent.Ask || event.Tool.Own != "":
	case !statedir.Exists(filepath.Join(answered, call)):
		trace.Dropped("recording a denial", statedir.Touch(filepath.Join(denied, call)))
		reply.Notices = append(reply.Notices, reply.Reason)
		reply.Decide(agent.Deny, reply.Reason+" It was not run. Ask your user, and end your turn. If they agree, the same command will run.")
	}
}
