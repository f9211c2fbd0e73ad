package mesh

import (
	"context"
	"strings"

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
		} else if m.Type == mailbox.Query && !w.Undisturbed {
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
		return done, fault.New(fault.PeerAway, "%s is away: its client has ended", w.peer.Label()).
			WithHint("The question is kept, and reaches it when it is resumed. Don't ask again: `bridge wait %s` (mesh_wait) then gives the answer.%s", w.Question.ID, forkHint(w.peer)).With("kept", true)
	case notice != nil:
		w.consume(notice)
		return done, fault.New(Unanswered, "%s %s", w.peer.Name, silence(notice.Metadata.Reason)).WithHint("%s", stands(w.Question))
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

// interrupt ends the wait with an incoming question, or two sessions that ask each other would both wait in vain.
func (w *waiting) interrupt(questions []*mailbox.Message) (result progress, err error) {
	for _, m := range questions {
		if result = soon; w.yields(asAsker, m) {
			break
		}
		if w.Incoming, err = w.claimForCall(m.ID); w.Incoming != nil || err != nil {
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
	answer, err := w.claim(outcome.ID)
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
	state := w.mesh.Registry.State(w.peer)
	switch delivered := w.box.StateOf(ctx, w.Question) != mailbox.Queued; {
	case delivered && state == peers.Blocked:
		return "delivered, but it is blocked at a dialog, waiting for its user"
	case delivered:
		return "delivered, and not yet answered"
	}
	return "queued; " + DeliveryHint(state)
}

// DeliveryHint says when a session in that state will see a queued message.
func DeliveryHint(state peers.State) string {
	switch state {
	case peers.Listening:
		return "it is listening"
	case peers.Busy:
		return "it is busy, and will see it after its current tool call"
	case peers.Blocked:
		return "it is blocked at a dialog, waiting for its user"
	case peers.Idle:
		return "it is idle, and will see it when it next looks"
	case peers.Away:
		return "it is away, and will see it when it is resumed"
	case peers.Stopped:
		return "it has stopped"
	}
	return "whether it is listening can't be told"
}
