package mesh

import (
	"context"
	"strings"
	"time"

	"session-bridge/internal/agent"
	"session-bridge/internal/statedir"
	"session-bridge/internal/trace"
	"session-bridge/internal/wake"
)

// This file serves clients whose turns only a prompt can begin or extend. A peer's words must not pass for the user's,
// so that prompt is agent.Marker, and the hook that runs for it adds the text.

// extendTurn keeps a turn going for the mail that would wake another agent's client.
func (r *record) extendTurn(event *agent.Event, reply *agent.Reply) error {
	r.step(wake.WaiterStarted{Waiter: ownKey()})
	mail, err := r.offer(wake.ByWake, r.Kind.Agent().Limits().WakeText)
	if len(mail.ids) > 0 || reply.KeepGoing != "" {
		reply.KeepGoing = agent.Marker
		r.step(wake.Prompted{NoTranscript: true})
		r.step(wake.TurnExtended{Said: statedir.Digest(event.LastWords)})
	}
	return err
}

// noticeDroppedPrompt has the mail of a failed prompt come again. A marker's request that has failed makes the event a TurnFailed.
func (r *record) noticeDroppedPrompt(event *agent.Event) {
	if !r.Kind.Agent().Limits().DropsFailedPrompts {
		return
	}
	if event.Kind == agent.TurnEnding && r.SaidBeforeMarker == statedir.Digest(event.LastWords) {
		event.Kind, event.LastWords = agent.TurnFailed, ""
	}
	if event.Kind == agent.TurnFailed {
		r.step(wake.PromptDropped{})
	}
}

// taskTimeout is how long the hook for a spawned client's first prompt waits for its task.
const taskTimeout = 10 * time.Second

// awaitTask is for a marker that begins a turn of a client which can't be woken. That has just been spawned, and its
// task is sent once it has a session.
func (me *Member) awaitTask(ctx context.Context) {
	if !neverWakes(me.Session) || me.wakeState().InTurn() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, taskTimeout)
	defer cancel()
	trace.Dropped("waiting for a task", me.mesh.await(ctx, false, func(bool) (progress, error) {
		if me.box.Pending() > 0 {
			return done, nil
		}
		return nothing, nil
	}, me.box.Inbox()))
}

// explainMarker adds the mail that the marker was sent for, and the questions that the model must be reminded of.
// It returns the ids of that mail.
func (r *record) explainMarker(event *agent.Event, reply *agent.Reply) (ids []string) {
	for _, offer := range r.Offers {
		if offer.Route != wake.ByWake || offer.Stage == wake.Lost {
			continue
		}
		delivery, err := r.claim(offer.ID)
		if delivery != nil {
			text := delivery.Brief(r.Kind.Agent().Limits().WakeText - Overhead)
			if err = delivery.claim.Offered(); err == nil {
				ids, reply.Context = append(ids, offer.ID), append(reply.Context, text)
			}
		}
		trace.Dropped("adding mail to a marker", err, "message", offer.ID)
	}
	var reminded []string
	for _, id := range r.openQuestions() {
		if r.Questions[id] == wake.Reminded {
			reminded = append(reminded, id)
		}
	}
	if len(reminded) > 0 {
		reply.Context = append(reply.Context, reminder(false)+r.listQuestions(reminded))
	}
	// The activity tells by the prompt whether a turn is for a peer.
	event.Prompt += "\n" + strings.Join(reply.Context, "\n")
	return ids
}
