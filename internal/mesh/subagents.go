package mesh

import (
	"os"
	"path/filepath"

	"session-bridge/internal/agent"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/trace"
	"session-bridge/internal/wake"
)

// inSubagent keeps a subagent, which shares its parent's session, from its parent's mail.
func (m *Mesh) inSubagent(event *agent.Event, reply *agent.Reply) error {
	if session := m.Registry.OfClient(m.Client()); session != nil && (event.Kind == agent.ToolStarting || event.Kind == agent.ToolFinished) {
		trace.Dropped("following a subagent", m.member(session).update(func(r *record) {
			if event.Kind == agent.ToolFinished {
				r.step(wake.SubagentRan{})
			}
			r.noteEvent(event)
		}), "session", session.ID)
	}
	if event.Kind != agent.ToolStarting {
		return nil
	}
	switch event.Tool.Own {
	case "mesh_ask", "mesh_wait", "mesh_watch":
		// Only hooks can tell whose call it is, since subagents share the MCP server.
		return statedir.Touch(m.subagentMark(event.Tool.ID))
	case "mesh_listen", "mesh_start", "mesh_stop":
		reply.Decide(agent.Deny, "denied: the session and its mail belong to the main conversation. A subagent can use mesh_ask, mesh_send and mesh_peers.")
	}
	return nil
}

func (m *Mesh) subagentMark(callID string) string {
	return filepath.Join(m.Registry.ClientFolder(m.identity().Client), "subagent", peers.FitName(callID))
}

// BySubagent reports, once, whether a tool call is a subagent's.
func (m *Mesh) BySubagent(callID string) bool {
	return callID != "" && os.Remove(m.subagentMark(callID)) == nil
}
