package mesh

import (
	"cmp"
	"context"
	"strings"
	"time"

	"session-bridge/internal/activity"
	"session-bridge/internal/fault"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// waiting is one wait for one answer.
type waiting struct {
	*Member
	WaitOptions
	Exchange

	peer  *peers.Session
	shown string
	// looked is set after the first look at the peer, which is on the path of every round trip.
	looked bool
	// blockedSince is when the peer became blocked, or zero while it is not.
	blockedSince time.Time
}

func (w *waiting) look(ctx context.Context, round bool) (progress, error) {
	// The peer's state is read before the mail, so that an answer sent just before it went still counts.
	var state peers.State
	if round {
		if err := w.stillHere(); err != nil {
			return done, err
		}
		w.recover()
		state = w.peerState(ctx)
	}
	var questions []*mailbox.Message
	var notice *mailbox.Message
	for m := range w.box.Waiting() {
		if w.handleControl(m) {
			continue
		} else if m.Type.Traits().NeedsAnswer && !w.Undisturbed {
			questions = append(questions, m)
		} else if m.Type == mailbox.Unanswered && m.Concerns() == w.Question.ID && m.From == w.Question.To {
			notice = m
		}
	}
	if outcome := w.box.Outcome(w.Question.ID); outcome != nil {
		return w.conclude(ctx, outcome)
	}
	switch {
	case state == peers.Stopped:
		return done, hasStopped(w.peer)
	case state == peers.Away:
		return done, w.mesh.withLivePeers(fault.New(fault.PeerAway, "%s is away: its client has ended", w.peer.Label()).
			WithHint("The question is kept, and reaches it when it is resumed. Don't ask again: `bridge wait %s` (mesh_wait) then gives the answer.%s", w.Question.ID, w.mesh.forkHint(w.peer)).With("kept", true))
	case notice != nil:
		w.consume(notice)
		return done, fault.New(Unanswered, "%s %s", w.peer.Name, silence(notice.Metadata.Reason)).WithHint("%s", stands(w.Question))
	case round && w.blockedTooLong(state):
		return done, fault.New(PeerBlocked, "%s can't answer now: %s", w.peer.Name, w.situation(ctx)).
			WithHint("Tell the user, who may not know that it needs them. %s", stands(w.Question))
	case round && w.box.StateOf(ctx, w.Question) == mailbox.Undeliverable && w.box.Outcome(w.Question.ID) == nil:
		return done, fault.New(Undeliverable, "the question is no longer in the inbox of %s", w.peer.Label()).WithHint("Ask again. `bridge doctor` lists files that were set aside.")
	}
	if round && w.Progress != nil {
		if situation := w.situation(ctx); situation != w.shown {
			w.shown = situation
			w.Progress("Waiting for " + w.peer.Name + ": " + situation)
		}
	}
	return w.interrupt(questions)
}

func (w *waiting) blockedTooLong(state peers.State) bool {
	if state != peers.Blocked {
		w.blockedSince = time.Time{}
		return false
	}
	if w.blockedSince.IsZero() {
		// A dialog may have been open for a while. When a client was suspended is not known.
		if w.blockedSince = time.Now(); w.peer.Kind.Traits().Local {
			if view := w.mesh.view(w.peer, ""); view.Need == activity.Dialog {
				w.blockedSince = view.Since
			}
		}
	}
	return w.UnlessBlocked && time.Since(w.blockedSince) >= BlockedPatience
}

// interrupt ends the wait with an incoming question, or two sessions that ask each other would both wait in vain.
func (w *waiting) interrupt(questions []*mailbox.Message) (result progress, err error) {
	for _, m := range questions {
		if result = soon; w.yields(asAsker, m) {
			break
		}
		if w.Incoming, err = w.claimForCall(m.ID, false); w.Incoming != nil || err != nil {
			return done, err
		}
	}
	return result, nil
}

func (w *waiting) peerState(ctx context.Context) peers.State {
	peer := w.mesh.Registry.Recall(w.peer.ID)
	if peer == nil && statedir.Exists(w.mesh.boxOf(w.peer).Inbox()) {
		return peers.Unknown
	} else if peer == nil {
		return peers.Stopped
	}
	if w.peer = peer; peer.Stopped() {
		// Its stop may have been cut short before it sent our question back.
		_, _ = w.mesh.boxOf(peer).Close(ctx, mailbox.ReasonStopped)
	} else if peer.Kind == peers.Shell && w.looked {
		// A shell is never away, but its listener may have died with our question.
		(&Member{peer, w.mesh, w.mesh.boxOf(peer)}).recover()
	}
	w.looked = true
	return w.mesh.Registry.State(peer)
}

func (w *waiting) conclude(ctx context.Context, outcome *mailbox.Message) (progress, error) {
	if err := w.box.Collect(ctx, w.Question, outcome); err != nil {
		return done, err
	}
	if outcome.Type == mailbox.Returned || outcome.Metadata.Error != "" {
		w.consume(outcome)
		return done, w.failure(outcome)
	}
	answer, err := w.claimForCall(outcome.ID, true)
	if answer == nil && err == nil {
		if w.box.StateOf(ctx, outcome) == mailbox.Queued {
			return soon, nil // Its sender, or another wait, holds it for a moment.
		}
		answer = w.recall(outcome)
	}
	w.Answer = answer
	return done, err
}

func (w *waiting) failure(outcome *mailbox.Message) error {
	switch {
	case outcome.Type != mailbox.Returned:
		quoted := strings.ReplaceAll("\n"+text.Head(outcome.Content, 4000), "\n", "\n  | ")
		return fault.New(PeerFailed, "%s could not answer. In its own words:%s", w.peer.Name, quoted).WithHint("Ask again once that is put right.")
	case outcome.Metadata.Reason == mailbox.ReasonReaderDied:
		return fault.New(Undeliverable, "the question came back: the reader of %s died each time that it got it", w.peer.Label()).WithHint("Find out why that session crashes, then ask again.")
	}
	return hasStopped(w.peer)
}

// situation says in a few words why there is no answer yet.
func (w *waiting) situation(ctx context.Context) string {
	switch delivered := w.box.StateOf(ctx, w.Question) != mailbox.Queued; {
	case delivered && w.mesh.Registry.State(w.peer) == peers.Blocked:
		return "delivered, but " + w.mesh.deliveryHint(w.peer)
	case delivered:
		return "delivered, and not yet answered"
	}
	return "queued; " + w.mesh.deliveryHint(w.peer)
}

var deliveryHints = map[peers.State]string{
	peers.Listening: "it is listening",
	peers.Busy:      "it is busy, and will see it after its current tool call",
	peers.Blocked:   "it is blocked at a dialog, waiting for its user",
	peers.Idle:      "it is idle, and will see it when it next looks",
	peers.Away:      "it is away, and will see it when it is resumed",
	peers.Stopped:   "it has stopped",
}

// deliveryHint says when a session will see a queued message.
func (m *Mesh) deliveryHint(session *peers.Session) string {
	state, reason := m.stateAndReason(session)
	if reason != "" && reason != peers.AtDialog {
		return "it is " + string(state) + ": " + reason
	}
	return cmp.Or(deliveryHints[state], "whether it is listening can't be told")
}
