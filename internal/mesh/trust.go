package mesh

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"session-bridge/internal/agent"
	"session-bridge/internal/fault"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/trace"
)

// Trust makes this process's session take work from a peer, or with revoke no longer. The caller has made sure that a
// person wants that. It reports whether anything has changed.
func (m *Mesh) Trust(ctx context.Context, idOrName string, revoke bool) (me *Member, peer *peers.Session, changed bool, err error) {
	if peer, err = m.resolve(idOrName); err != nil {
		return nil, nil, false, err
	}
	// In a shell, the person means the session that `status` shows there.
	if me, err = m.Observe(ctx, false); fault.Is(err, fault.NotStarted) {
		me, err = m.own(ctx)
	}
	switch {
	case fault.Is(err, fault.NotStarted) && !m.ForClient:
		return nil, nil, false, fault.From(err).WithHint("Name the session that is to take the work: bridge trust %s --session NAME", peer.Name)
	case err != nil:
		return nil, nil, false, err
	case me.ID == peer.ID:
		return nil, nil, false, fault.New(fault.InvalidArgument, "%s is this session itself", peer.Label()).
			WithHint("Name the peer that it is to take work from. In a shell, --session names the session that is to take it.")
	case revoke:
		changed, err = m.Registry.Distrust(me.Session, peer.ID)
		return me, peer, changed, err
	case peer.Stopped():
		return nil, nil, false, m.withLivePeers(hasStopped(peer))
	case !peer.Kind.Traits().Runnable():
		return nil, nil, false, fault.New(fault.Unsupported, "%s runs on another host or in another program, so it can't be known who is behind it", peer.Label()).
			WithHint("Its questions still reach this session. Pass on yourself what you want done.")
	}
	changed = !m.Registry.Trusts(me.Session, peer.ID)
	return me, peer, changed, m.Registry.Trust(me.Session, peer)
}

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
