package mesh

import (
	"context"

	"session-bridge/internal/filelock"
	"session-bridge/internal/peers"
)

// Listening shows the session as listening, and keeps its mail from other readers, until stop is called.
func (me *Member) Listening() (stop func(), err error) {
	roles := []peers.Role{peers.Listener}
	if me.mesh.identity().Explicit != "" {
		roles = append(roles, peers.Guest)
	}
	return me.take(roles...)
}

func (me *Member) take(roles ...peers.Role) (release func(), err error) {
	var locks []*filelock.Lock
	release = func() {
		for _, lock := range locks {
			lock.Release()
		}
	}
	for _, role := range roles {
		lock, err := me.mesh.Registry.Take(me.ID, role)
		if err != nil {
			release()
			return nil, err
		}
		locks = append(locks, lock)
	}
	return release, nil
}

// Listen blocks until there is a message, and claims the oldest.
func (me *Member) Listen(ctx context.Context) (delivery *Delivery, err error) {
	stop, err := me.Listening()
	if err != nil {
		return nil, err
	}
	defer stop()
	if me.mesh.ForClient && me.Kind == peers.Claude {
		if err := me.enterLoop(); err != nil {
			return nil, err
		}
		defer func() { me.leaveLoop(delivery != nil) }()
	}
	err = me.mesh.await(ctx, me.box.Inbox(), false, func(round bool) (result progress, err error) {
		if round {
			if err := me.stillHere(); err != nil {
				return done, err
			}
			me.recover()
		}
		for m := range me.box.Backlog() {
			if me.handleControl(m) {
				continue
			}
			if result = soon; me.yields(asListener, m) {
				continue
			}
			if delivery, err = me.claimForCall(m.ID); delivery != nil || err != nil {
				return done, err
			}
		}
		return result, nil
	})
	return delivery, err
}
