package mesh

import (
	"context"
	"fmt"
	"slices"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
)

// Start starts this process's session, or updates it. As there is no daemon, it also clears away what has expired.
func (m *Mesh) Start(ctx context.Context, options peers.StartOptions) (*Member, peers.Origin, error) {
	if options.Name != "" {
		if err := peers.CheckName(options.Name); err != nil {
			return nil, "", err
		}
	}
	before, _ := m.own(ctx)
	if before != nil {
		m.Registry.MarkUsed(before.ID)
	}
	m.Sweep(ctx)
	me, origin, err := m.start(ctx, m.identity(), options)
	if origin == peers.TakenOver && before != nil && before.Kind.Traits().HasClient {
		// The client has changed over, and nothing could resume the session that it leaves.
		if !m.Registry.Discard(ctx, before.ID, func(*peers.Session) bool { return true }) {
			_, err = before.Stop(ctx)
		}
	}
	return me, origin, err
}

func (m *Mesh) start(ctx context.Context, who peers.Identity, options peers.StartOptions) (*Member, peers.Origin, error) {
	options.DefaultShare = m.Settings().Share
	session, origin, err := m.Registry.Start(ctx, who, options)
	if err != nil {
		return nil, "", err
	}
	me := m.member(session)
	me.recover()
	return me, origin, nil
}

// SetShare replaces the groups that peers may read.
func (me *Member) SetShare(ctx context.Context, groups []string) (err error) {
	me.Session, err = me.mesh.Registry.Update(ctx, me.ID, func(session *peers.Session) error {
		// Choosing what to share is as good as a start.
		session.Unstarted, session.Automatic = false, false
		session.Share = append([]string{}, slices.Compact(slices.Sorted(slices.Values(groups)))...)
		return nil
	})
	return err
}

// joinFor is Join for talking to a peer, which must be another session.
func (m *Mesh) joinFor(ctx context.Context, peer *peers.Session, implicit bool) (*Member, error) {
	// Taking the peer itself over would leave nobody to talk to.
	me, err := m.join(ctx, peers.StartOptions{Implicit: implicit, Spare: peer.ID})
	if err == nil && me.ID == peer.ID {
		return nil, fault.New(fault.InvalidArgument, "%s is this session itself", peer.Label()).
			WithHint("Name another one; `bridge peers` (mesh_peers) lists them. A second shell session in one folder needs `bridge start --name NAME` and --session.")
	}
	return me, err
}

// JoinToSend is Join as a message to the peer does it.
func (m *Mesh) JoinToSend(ctx context.Context, peer *peers.Session) (*Member, error) {
	return m.joinFor(ctx, peer, true)
}

// Session returns this process's session, also one that nobody has started, or nil.
func (m *Mesh) Session(ctx context.Context) (*peers.Session, error) {
	me, err := m.own(ctx)
	if err == nil {
		return me.Session, nil
	} else if fault.Is(err, fault.NotStarted) && m.identity().Explicit == "" {
		return nil, nil
	}
	return nil, err
}

// Connect makes this session and a peer list each other.
func (m *Mesh) Connect(ctx context.Context, idOrName string) (*Member, *peers.Session, error) {
	peer, err := m.Peer(idOrName)
	if err != nil {
		return nil, nil, err
	}
	me, err := m.joinFor(ctx, peer, false)
	if err != nil {
		return nil, nil, err
	}
	if !peer.Kind.Traits().Local {
		return me, peer, me.invite(peer)
	}
	return me, peer, me.connect(peer)
}

// connect pings a foreign peer, since a ping in its inbox is how it knows us.
// Only a new connection does, or two sessions would echo for ever.
func (me *Member) connect(peer *peers.Session) error {
	isNew, err := me.mesh.Registry.Connect(me.Session, peer)
	if err != nil || !isNew || peer.Kind.Traits().Ours {
		return err
	}
	if err = me.post(peer, me.box.Compose(peer.ID, mailbox.Ping, "connected")); err != nil {
		_, _ = me.mesh.Registry.Disconnect(me.ID, peer.ID)
	}
	return err
}

// Disconnect undoes Connect, and reports whether there was a connection.
func (me *Member) Disconnect(idOrName string) (*peers.Session, bool, error) {
	peer, err := me.mesh.resolve(idOrName)
	if err != nil {
		return nil, false, err
	}
	me.handleAllControl()
	me.uninvite(peer)
	was, err := me.mesh.Registry.Disconnect(me.ID, peer.ID)
	return peer, was, err
}

// Connections returns the connected peers, those that have only just pinged included.
func (me *Member) Connections() []*peers.Session {
	me.handleAllControl()
	return me.mesh.Registry.Connections(me.ID)
}

// Farewell is what ending a session did.
type Farewell struct {
	// Told names the connected peers.
	Told []string `json:"told"`
	// Returned counts the messages that went back to their senders.
	Returned int `json:"returned"`
	// Stuck says of each message that is still with a reader who that is, and what to do.
	Stuck []string `json:"stuck,omitempty"`
}

// stopTimeout is how long a stop waits for readers that are writing a message out.
const stopTimeout = 2 * time.Second

// Stop ends this process's session, even one that nobody has started or used.
func (m *Mesh) Stop(ctx context.Context) (*Member, Farewell, error) {
	me, err := m.own(ctx)
	if err != nil {
		return nil, Farewell{}, err
	}
	farewell, err := me.Stop(ctx)
	return me, farewell, err
}

// Stop ends the session for good. Its history stays.
func (me *Member) Stop(ctx context.Context) (Farewell, error) {
	return me.end(ctx, mailbox.ReasonStopped, func(*peers.Session) bool { return true })
}

func (me *Member) end(ctx context.Context, reason string, should func(*peers.Session) bool) (Farewell, error) {
	farewell := Farewell{Told: []string{}}
	connected := me.Connections()
	stopped, err := me.mesh.Registry.Stop(ctx, me.ID, should)
	if err != nil {
		return farewell, err
	}
	me.Session = stopped
	closed, err := me.box.Close(context.WithoutCancel(ctx), reason, stopTimeout)
	farewell.Returned = closed.Returned
	for id, reader := range closed.Stuck {
		farewell.Stuck = append(farewell.Stuck, fmt.Sprintf("%s is stuck writing out %s, perhaps as nobody reads its output. %s", reader, id, reader.Remedy()))
	}
	for _, peer := range connected {
		_, _ = me.mesh.Registry.Disconnect(peer.ID, me.ID)
		if me.box.Send(me.box.ComposeNotice(peer.ID, mailbox.SessionEnded, "Session ended")) == nil {
			farewell.Told = append(farewell.Told, peer.Name)
		}
	}
	return farewell, err
}
