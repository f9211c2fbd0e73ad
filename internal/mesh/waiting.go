package mesh

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"session-bridge/internal/activity"
	"session-bridge/internal/fault"
	"session-bridge/internal/filelock"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// waiting is one call's wait for the answers to its questions.
type waiting struct {
	*Member
	WaitOptions

	questions []*pending
	incoming  *Delivery
	shown     string
	// justJoined spares the first look the checks on the session, which joining has just found.
	justJoined bool

	mu       sync.Mutex
	releases []func()
}

// pending is one of those questions. It ends with an answer or a failure.
type pending struct {
	*mailbox.Message
	peer *peers.Session
	sent bool
	// fresh says that this call has asked it, and does not merely go on waiting.
	fresh bool
	// outcome is claimed only when the whole wait ends, so that no message's lock is held while another peer thinks.
	outcome *mailbox.Message
	answer  *Delivery
	failure error
	// looked is set after the first check of the peer. That one is part of every round trip, so it does less.
	looked bool
	// blockedSince is when the peer became blocked, or zero while it is not.
	blockedSince time.Time
}

func (q *pending) open() bool { return q.outcome == nil && q.failure == nil }

func (me *Member) newWait(options WaitOptions) *waiting {
	return &waiting{Member: me, WaitOptions: options}
}

// reserve keeps other readers from a question's answer, until release.
func (w *waiting) reserve(id string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	roles := []peers.Role{awaiting(id)}
	if !w.Undisturbed && w.releases == nil {
		roles = append(roles, peers.Asker)
	}
	release, err := w.take(roles...)
	if err == nil {
		w.releases = append(w.releases, release)
	}
	return err
}

func (w *waiting) release() {
	for _, release := range w.releases {
		release()
	}
}

// run gives every question its answer or its failure. After an error, it holds no claim.
func (w *waiting) run(ctx context.Context) error {
	limited := ctx
	if w.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, w.Timeout)
		defer cancel()
	}
	err := w.mesh.await(limited, true, func(round bool) (progress, error) { return w.look(limited, round) }, w.box.Inbox())
	if errors.Is(err, context.DeadlineExceeded) {
		err, ctx = nil, context.WithoutCancel(ctx)
	}
	for _, q := range w.questions {
		if err == nil && q.sent {
			err = w.finish(ctx, q)
		}
	}
	if err != nil {
		for _, q := range w.questions {
			q.answer.Release()
		}
		w.incoming.Release()
	}
	return err
}

func (w *waiting) look(ctx context.Context, round bool) (progress, error) {
	// The peers' states are read before the mail, so that an answer sent just before a peer went still counts.
	states := make([]peers.State, len(w.questions))
	if round && !w.justJoined {
		if err := w.stillHere(); err != nil {
			return done, err
		}
		w.recover()
	}
	w.justJoined = false
	if round {
		for i, q := range w.questions {
			if q.open() {
				states[i] = w.peerState(ctx, q)
			}
		}
	}
	var incoming, notices []*mailbox.Message
	for m := range w.box.Waiting() {
		if w.handleControl(m) {
			continue
		} else if m.Type.Traits().NeedsAnswer && !w.Undisturbed {
			incoming = append(incoming, m)
		} else if m.Type == mailbox.Unanswered {
			notices = append(notices, m)
		}
	}
	var open []*pending
	for i, q := range w.questions {
		if q.open() {
			if q.outcome = w.box.Outcome(q.ID); q.outcome == nil {
				q.failure = w.whyNotWait(ctx, q, states[i], notices)
			}
		}
		if q.open() {
			open = append(open, q)
		}
	}
	if len(open) == 0 {
		return done, nil
	}
	if round && w.Progress != nil {
		w.showProgress(ctx, open)
	}
	return w.interrupt(incoming)
}

// whyNotWait returns the reason why no answer can be expected now, or nil. state is "" between two rounds.
func (w *waiting) whyNotWait(ctx context.Context, q *pending, state peers.State, notices []*mailbox.Message) error {
	notice := slices.IndexFunc(notices, func(m *mailbox.Message) bool { return m.Concerns() == q.ID && m.From == q.To })
	var fate mailbox.State
	if state != "" {
		fate = w.box.StateOf(ctx, q.Message)
	}
	switch {
	case fate == mailbox.Withdrawn:
		return fault.New(WasWithdrawn, "the question to %s has been withdrawn", q.peer.Name).WithHint("Ask again if it matters after all.")
	case state == peers.Stopped:
		return hasStopped(q.peer)
	case state == peers.Away:
		return w.mesh.withLivePeers(fault.New(fault.PeerAway, "%s is away: its client has ended", q.peer.Label()).
			WithHint("The question is kept, and reaches it when it is resumed. Don't ask again: `bridge wait %s` (mesh_wait) then gives the answer.%s", q.ID, w.mesh.forkHint(q.peer)).With("kept", true))
	case notice >= 0:
		w.consume(notices[notice])
		return fault.New(Unanswered, "%s %s", q.peer.Name, silence(notices[notice].Metadata.Reason)).WithHint("%s", stillOpenHint(q.Message))
	case state != "" && w.blockedTooLong(q, state):
		return fault.New(PeerBlocked, "%s can't answer now: %s", q.peer.Name, w.situation(ctx, q)).
			WithHint("Tell the user, who may not know that it needs them. %s", stillOpenHint(q.Message))
	case q.fresh && state == peers.Idle && fate == mailbox.Queued && neverWakes(q.peer):
		return fault.New(PeerAsleep, "%s can't answer now: %s", q.peer.Name, w.situation(ctx, q)).
			WithHint("Tell the user, whose next prompt there brings it the question. %s", stillOpenHint(q.Message))
	case fate == mailbox.Undeliverable:
		return fault.New(Undeliverable, "the question is no longer in the inbox of %s", q.peer.Label()).WithHint("Ask again. `bridge doctor` lists files that were set aside.")
	}
	return nil
}

func (w *waiting) showProgress(ctx context.Context, open []*pending) {
	line := "Waiting for " + open[0].peer.Name + ": " + w.situation(ctx, open[0])
	if len(open) > 1 {
		line += fmt.Sprintf(" (and for %d more)", len(open)-1)
	}
	if line != w.shown {
		w.shown = line
		w.Progress(line)
	}
}

func (w *waiting) blockedTooLong(q *pending, state peers.State) bool {
	if state != peers.Blocked {
		q.blockedSince = time.Time{}
		return false
	}
	if q.blockedSince.IsZero() {
		// A dialog may have been open for a while. When a client was suspended is not known.
		if q.blockedSince = time.Now(); q.peer.Kind.Traits().Local {
			if view := w.mesh.view(q.peer, ""); view.Need == activity.Dialog {
				q.blockedSince = view.Since
			}
		}
	}
	return w.UnlessBlocked && time.Since(q.blockedSince) >= BlockedTimeout
}

// interrupt ends the wait with an incoming question, or two sessions that ask each other would both wait in vain.
func (w *waiting) interrupt(questions []*mailbox.Message) (result progress, err error) {
	for _, m := range questions {
		if result = soon; w.yields(asAsker, m) {
			break
		}
		if w.incoming, err = w.claimForCall(m.ID, false); w.incoming != nil || err != nil {
			return done, err
		}
	}
	return result, nil
}

func (w *waiting) peerState(ctx context.Context, q *pending) peers.State {
	peer := w.mesh.Registry.Recall(q.peer.ID)
	if peer == nil && statedir.Exists(w.mesh.boxOf(q.peer).Inbox()) {
		return peers.Unknown
	} else if peer == nil {
		return peers.Stopped
	}
	if q.peer = peer; peer.Stopped() {
		// Its stop may have been cut short before it sent our question back.
		_, _ = w.mesh.boxOf(peer).Close(ctx, mailbox.ReasonStopped, 0)
	} else if peer.Kind == peers.Shell && q.looked {
		// A shell is never away, but its listener may have died with our question.
		w.mesh.memberOf(peer).recover()
	}
	q.looked = true
	return w.mesh.Registry.State(peer)
}

// finish claims a question's answer, or says why there is none.
func (w *waiting) finish(ctx context.Context, q *pending) error {
	// A peer that was given up on may have answered while others were waited for. A single question has been interrupted for good.
	if q.outcome == nil && (w.incoming == nil || len(w.questions) > 1) {
		q.outcome = w.box.Outcome(q.ID)
	}
	switch {
	case q.outcome != nil:
		return w.conclude(ctx, q)
	case q.failure != nil:
	case w.incoming != nil:
		q.failure = fault.New(Interrupted, "no answer from %s yet", q.peer.Name).WithHint("%s", stillOpenHint(q.Message))
	default:
		q.failure = fault.New(fault.Timeout, "no answer from %s within %s: %s", q.peer.Name, text.Duration(w.Timeout), w.situation(ctx, q)).
			WithHint("%s%s%s", stillOpenHint(q.Message), w.mesh.forkHint(q.peer), w.mesh.remoteHint(q.peer))
	}
	return nil
}

func (w *waiting) conclude(ctx context.Context, q *pending) error {
	if err := w.box.Collect(ctx, q.Message, q.outcome); err != nil {
		return err
	}
	if q.outcome.Type == mailbox.Returned || q.outcome.Metadata.Error != "" {
		w.consume(q.outcome)
		q.failure = failureOf(q.peer, q.outcome)
		return nil
	}
	// Its sender, or another wait, may hold the answer for a moment. If that lasts, the answer is returned unclaimed.
	for began := time.Now(); ctx.Err() == nil; filelock.Nap(time.Millisecond + time.Since(began)/8) {
		var err error
		if q.answer, err = w.claimForCall(q.outcome.ID, true); q.answer != nil || err != nil {
			return err
		} else if w.box.StateOf(ctx, q.outcome) != mailbox.Queued || time.Since(began) > recordTimeout {
			q.answer = w.recall(q.outcome)
			return nil
		}
	}
	return ctx.Err()
}

func failureOf(peer *peers.Session, outcome *mailbox.Message) error {
	switch {
	case outcome.Type != mailbox.Returned:
		quoted := strings.ReplaceAll("\n"+text.Head(outcome.Content, 4000), "\n", "\n  | ")
		return fault.New(PeerFailed, "%s could not answer. In its own words:%s", peer.Name, quoted).WithHint("Ask again once that is put right.")
	case outcome.Metadata.Reason == mailbox.ReasonReaderDied:
		return fault.New(Undeliverable, "the question came back: the reader of %s died each time that it got it", peer.Label()).WithHint("Find out why that session crashes, then ask again.")
	case outcome.Metadata.Reason == mailbox.ReasonFileLost:
		return fault.New(Undeliverable, "the question came back: an attachment did not reach the host of %s", peer.Label()).WithHint("Send it again.")
	}
	return hasStopped(peer)
}
