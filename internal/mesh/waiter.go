package mesh

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"session-bridge/internal/activity"
	"session-bridge/internal/agent"
	"session-bridge/internal/filelock"
	"session-bridge/internal/peers"
	"session-bridge/internal/proc"
	"session-bridge/internal/statedir"
	"session-bridge/internal/trace"
	"session-bridge/internal/wake"
)

// waiter is the one process of a client that blocks until mail is worth a model's turn. It also notices what the
// client runs no hook for: an interrupted turn, a new name, and its own death.
type waiter struct {
	*Mesh
	client *agent.Client
	waker  agent.Waker
	stderr io.Writer

	// me is nil while the client has no session.
	me *Member
	// listening is held while a message would wake the client.
	listening *filelock.Lock
	// mustExit says that the client takes a wake only once this process has exited.
	mustExit bool
}

// neverWakes reports whether a session is run by an agent whose clients can't be woken.
func neverWakes(session *peers.Session) bool {
	_, wakeable := session.Kind.Agent().(agent.Waker)
	return session.Kind.Traits().HasHooks && !wakeable
}

// AwaitWake makes this process its client's waiter, also for a session that comes later. It returns true if the
// process must now exit with agent.ExitWake, and false at once if the client has a waiter or can't be woken.
func (m *Mesh) AwaitWake(ctx context.Context, event *agent.Event, stderr io.Writer) (mustExit bool, err error) {
	who := m.identity()
	waker, wakeable := who.Kind.Agent().(agent.Waker)
	if !wakeable || !who.Attended {
		trace.Log("no waiter", "client", peers.ClientKey(who.Client), "wakeable", wakeable, "attended", who.Attended)
		return false, nil
	}
	var only *filelock.Lock
	lockFile := m.Registry.ClientLockFile(who.Client)
	err = statedir.InFolder(lockFile, func() (err error) {
		only, err = filelock.Try(lockFile, string(peers.Waiter))
		return err
	})
	if errors.Is(err, filelock.ErrHeld) {
		return false, nil
	} else if err != nil {
		return false, m.Dir.Explain(err)
	}
	defer only.Release()
	// The other hook of this event may run before or after this one.
	if _, err := m.arrive(ctx, event); err != nil {
		trace.Dropped("finding the client's session", err)
	}
	w := &waiter{Mesh: m, client: who.Client, waker: waker, stderr: stderr}
	defer w.end()
	for err == nil && !w.mustExit && statedir.Exists(lockFile) {
		var again bool
		if again, err = w.serve(ctx); !again {
			break
		}
	}
	return w.mustExit, err
}

// serve waits for a session, and then for its mail. It returns true if the client has lost that session or has been woken.
func (w *waiter) serve(ctx context.Context) (again bool, err error) {
	folder := w.Registry.ClientFolder(w.client)
	w.me = nil
	err = w.await(ctx, false, func(round bool) (progress, error) {
		session := w.Registry.OfClient(w.client)
		if session == nil && round && w.Registry.LastOfClient(w.client) == nil && statedir.Exists(folder) {
			session, _ = w.announce(ctx, w.identity())
		}
		switch {
		case session != nil:
			w.me = w.member(session)
			return done, nil
		case !statedir.Exists(folder):
			return done, nil // The client has said that it ends.
		case w.identity().WaitsForWaiter:
			return done, nil // Nothing would show its end. The end of a turn that starts a session brings a new waiter.
		}
		// The link to a new session is written just before its manifest, which no event here announces.
		if time.Since(statedir.ModTime(folder)) < time.Second {
			return soon, nil
		}
		return nothing, nil
	}, folder)
	if err != nil || w.me == nil {
		return false, err
	}
	defer func() {
		w.listening.Release()
		w.listening = nil
	}()
	if err := w.me.update(func(r *record) { r.step(wake.WaiterStarted{Waiter: ownKey()}) }); err != nil {
		return false, err
	}
	err = w.await(ctx, false, func(round bool) (result progress, err error) {
		// Mail can come just after the client has left the session, and is then not for it.
		session := w.Registry.OfClient(w.client)
		if session == nil || session.ID != w.me.ID || (round && !w.keepUp(ctx, session)) {
			again = true
			return done, nil
		}
		result, again, err = w.look(ctx)
		return result, err
	}, w.me.box.Inbox(), folder)
	return again, err
}

// keepUp follows what has happened to the session. It returns false if the client no longer runs it.
func (w *waiter) keepUp(ctx context.Context, session *peers.Session) bool {
	who := w.identity()
	who.Conversation, who.Title = session.Conversation(), ""
	session, err := w.follow(ctx, who, session, false)
	if trace.Dropped("following the client", err); err == nil && (session == nil || session.ID != w.me.ID) {
		return false
	} else if err == nil {
		w.me = w.member(session)
	}
	w.me.recover()
	w.me.checkWatches(ctx)
	return true
}

// look wakes the client if there is mail for that.
func (w *waiter) look(ctx context.Context) (result progress, woke bool, err error) {
	var mail batch
	var state wake.State
	var offerErr error
	serverMayBeGone := false
	err = w.me.update(func(r *record) {
		if w.identity().WaitsForWaiter && !w.Registry.Taken(r.ID, peers.Resident) {
			if mail.dismissed = r.step(wake.ServerMissing{}).Dismiss; mail.dismissed {
				return
			}
			serverMayBeGone = !r.ServerStopped.IsZero()
		}
		r.review()
		if status, _ := r.ClientStatus(); status.Activity == agent.Idle && (r.InTurn() || len(r.Offers) > 0) {
			wasInTurn := r.InTurn()
			if r.step(wake.SeenIdle{At: status.At, Open: r.openQuestions()}); wasInTurn && !r.InTurn() {
				r.changeRecent(func(recent *activity.Record) { recent.Interrupted(status.At) })
			}
		}
		if limits := r.Kind.Agent().Limits(); !limits.WakesOnlyWhenIdle || !r.InTurn() {
			mail, offerErr = r.offer(wake.ByWake, limits.WakeText)
		}
		state = r.State
	})
	if err = errors.Join(err, offerErr); err != nil {
		// A full disk or a stuck lock may pass, and no new waiter would come before the user's next prompt.
		trace.Dropped("looking for mail", err, "session", w.me.ID)
	}
	w.showListening(err == nil && state.Wakeable() && w.Settings().WakesPerHour > 0)
	switch {
	case err != nil:
		return nothing, false, nil
	case mail.dismissed:
		return done, false, nil
	case len(mail.ids) > 0 && w.client.Life() == proc.Ended:
		// The client's death has put its open questions back, and has yet to cancel ctx. They stay in the inbox.
		return done, false, nil
	case len(mail.ids) > 0:
		return done, true, w.wake(ctx, mail, state.InTurn())
	case mail.contested:
		return soon, false, nil
	case serverMayBeGone, slices.ContainsFunc(state.Offers, func(offer wake.Offer) bool { return offer.Stage == wake.Accepted }):
		return nextRound, false, nil
	}
	return nothing, false, nil
}

func (w *waiter) showListening(listening bool) {
	if !listening {
		w.listening.Release()
		w.listening = nil
	} else if w.listening == nil {
		w.listening, _ = w.Registry.Take(w.me.ID, peers.Waiter)
	}
}

func (w *waiter) wake(ctx context.Context, mail batch, midTurn bool) error {
	trace.Log("waking", "session", w.me.ID, "messages", mail.ids)
	woken, err := w.waker.Wake(ctx, agent.Wake{
		Client: *w.client, Conversation: w.me.Conversation(), Mail: mail.text, Stderr: w.stderr,
		Begin: func() error {
			return w.me.update(func(r *record) {
				r.step(wake.Prompted{NoTranscript: true})
				r.accept(mail.ids, agent.Position{}, midTurn)
				r.noteEvent(&agent.Event{Kind: agent.Prompt, Woken: true, Prompt: "\n" + mail.text})
			})
		},
	})
	if woken == agent.ByExit {
		w.mustExit = err == nil
		return err
	} else if err == nil && woken == agent.ByMarker {
		err = w.awaitMarker(ctx)
	}
	if err != nil && ctx.Err() == nil {
		trace.Dropped("waking", err, "session", w.me.ID)
		w.me.tell(wake.WakeFailed{})
	}
	return ctx.Err()
}

// MarkerTimeout is how long a client may take to begin a turn for a marker.
const MarkerTimeout = 20 * time.Second

// awaitMarker waits until a hook of the client has run.
func (w *waiter) awaitMarker(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, MarkerTimeout)
	defer cancel()
	queued := time.Now()
	return w.await(ctx, false, func(bool) (progress, error) {
		if state := w.me.wakeState(); state.Since.After(queued) || !slices.ContainsFunc(state.Offers, func(offer wake.Offer) bool { return offer.Route == wake.ByWake }) {
			return done, nil
		}
		return nothing, nil
	}, w.Registry.ClientFolder(w.client))
}

// end clears away after a client that was killed, and so ran no hook.
func (w *waiter) end() {
	if w.client.Life() != proc.Ended {
		return
	}
	if session := w.Registry.OfClient(w.client); session != nil && session.Unstarted {
		w.Registry.Discard(context.Background(), session.ID, func(session *peers.Session) bool { return w.client.Same(session.Client) })
	}
	w.removeClientFolder(w.client)
}
