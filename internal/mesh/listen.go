package mesh

import (
	"context"

	"session-bridge/internal/fault"
	"session-bridge/internal/filelock"
	"session-bridge/internal/peers"
	"session-bridge/internal/wake"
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
	if me.forAgent() {
		if err := me.beginLoopedListen(); err != nil {
			return nil, err
		}
		// This runs while the listen still holds its lock, so that the waiter always finds that or the record.
		defer func() {
			me.tell(wake.ListenEnded{WithMail: delivery != nil && !delivery.announced, WakesPerHour: me.mesh.Settings().WakesPerHour})
		}()
	}
	err = me.mesh.await(ctx, false, func(round bool) (result progress, err error) {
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
			if delivery, err = me.claimForCall(m.ID, false); delivery != nil || err != nil {
				return done, err
			}
		}
		return result, nil
	}, me.box.Inbox())
	return delivery, err
}

// Paused is the code of a listen that the limit on wakes has refused.
const Paused fault.Code = "paused"

// beginLoopedListen begins the listen of a model that is expected to listen again and again.
func (me *Member) beginLoopedListen() error {
	if !me.wakeState().Paused {
		return nil
	}
	return fault.New(Paused, "peers have sent this session %d messages in an hour without a prompt from its user, so listening is paused", me.mesh.Settings().WakesPerHour).
		WithHint("Mail is kept. Tell the user and end your turn; their next prompt lifts the pause.")
}
