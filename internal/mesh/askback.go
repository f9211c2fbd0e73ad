package mesh

import (
	"os"
	"path/filepath"

	"session-bridge/internal/agent"
	"session-bridge/internal/statedir"
	"session-bridge/internal/trace"
)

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
