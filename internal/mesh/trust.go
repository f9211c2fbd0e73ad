package mesh

import (
	"context"

	"session-bridge/internal/fault"
	"session-bridge/internal/peers"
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
