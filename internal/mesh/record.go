package mesh

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"time"

	"session-bridge/internal/agent"
	"session-bridge/internal/filelock"
	"session-bridge/internal/statedir"
	"session-bridge/internal/trace"
	"session-bridge/internal/wake"
)

// This file stores a client's wake.State, and carries out the actions that every caller of wake.Step has in common.

// recordTimeout bounds the wait for the record's lock, whose holders only read and write files.
const recordTimeout = 5 * time.Second

// clientFile names a file that belongs to the session's client, and goes with it.
func (me *Member) clientFile(parts ...string) string {
	return filepath.Join(me.mesh.Registry.ClientFolder(me.Client), filepath.Join(parts...))
}

// wakeState reads the client's state for looking only. A missing or damaged record is an empty one.
func (me *Member) wakeState() (state wake.State) {
	if err := statedir.ReadJSON(me.clientFile("wake.json"), &state); err != nil {
		return wake.State{}
	}
	return state
}

// record is a client's state while its lock is held.
type record struct {
	*Member
	wake.State
}

// update runs change on the client's state, and stores the result. change must not write to a pipe or wait for a process.
func (me *Member) update(change func(*record)) error {
	// A call that has been cancelled must still record how it ended.
	ctx, cancel := context.WithTimeout(context.Background(), recordTimeout)
	defer cancel()
	lock, err := filelock.Wait(ctx, me.mesh.Registry.ClientLockFile(me.Client), "record")
	if err != nil {
		return me.mesh.Dir.Explain(err)
	}
	defer lock.Release()
	before := me.wakeState()
	r := &record{me, before}
	r.importOldMarks()
	change(r)
	r.exportOldMarks()
	if r.Turn != before.Turn || !r.Since.Equal(before.Since) {
		trace.Dropped("publishing the activity", me.mesh.Registry.SetActivity(me.Session, r.Turn), "session", me.ID)
	}
	if reflect.DeepEqual(r.State, before) {
		return nil
	}
	return me.mesh.Dir.WriteJSON(me.clientFile("wake.json"), r.State)
}

// tell is update for one event whose caller has no use for its actions, nor a way to report a failure.
func (me *Member) tell(event wake.Event) {
	trace.Dropped("recording an event", me.update(func(r *record) { r.step(event) }), "session", me.ID)
}

// step applies an event. It marks mail as delivered and tells askers, and returns the actions for the caller to do the rest.
func (r *record) step(event wake.Event) wake.Actions {
	before := r.State
	var actions wake.Actions
	r.State, actions = wake.Step(before, event, time.Now())
	if trace.On() {
		r.trace(event, before, actions)
	}
	for _, id := range actions.Deliver {
		delivery, err := r.claim(id)
		if delivery != nil {
			delivery.Delivered()
		}
		trace.Dropped("marking a message as delivered", err, "message", id)
	}
	// The notice is sent before the state is stored, so a crash can repeat it but not lose it.
	for _, notice := range actions.Tell {
		if err := r.sayNoAnswerIsComing(notice); err != nil {
			trace.Dropped("telling an asker", err, "message", notice.ID)
			// The question's follow-up goes back a step, so that the end of a later turn tries again.
			if earlier, followed := before.Questions[notice.ID]; followed {
				r.Questions[notice.ID] = earlier
			} else {
				delete(r.Questions, notice.ID)
			}
		}
	}
	return actions
}

// trace logs a step that has changed something. Mail that is held is logged by offer, once for each reason.
func (r *record) trace(event wake.Event, before wake.State, actions wake.Actions) {
	if actions.Held = nil; reflect.DeepEqual(r.State, before) && reflect.DeepEqual(actions, wake.Actions{}) {
		return
	}
	attributes := []any{"session", r.ID, "event", reflect.TypeOf(event).Name(), "turn", r.Turn}
	for _, offer := range r.Offers {
		attributes = append(attributes, offer.ID, fmt.Sprintf("%s (%s)", offer.Stage, offer.Route))
	}
	for name, value := range map[string]any{"paused": r.Paused, "delivered": actions.Deliver, "reminded": actions.Remind, "askersTold": actions.Tell} {
		if !reflect.ValueOf(value).IsZero() {
			attributes = append(attributes, name, value)
		}
	}
	trace.Log("step", attributes...)
}

// review brings the offers up to date with the inbox and the transcript.
func (r *record) review() {
	var gone []string
	accepted := map[agent.Position][]string{}
	for _, offer := range r.Offers {
		if !r.box.Queued(offer.ID) {
			gone = append(gone, offer.ID)
		} else if offer.Stage != wake.Sent && offer.From.Path != "" {
			accepted[offer.From] = append(accepted[offer.From], offer.ID)
		}
	}
	if len(gone) > 0 {
		r.step(wake.Gone{IDs: gone})
	}
	reader, readable := r.Kind.Agent().(agent.TranscriptReader)
	if !readable {
		return
	}
	for from, ids := range accepted {
		if shown, _ := reader.Shown(from, ids); len(shown) > 0 {
			r.step(wake.Proven{IDs: shown})
		}
	}
}

// transcriptEnd returns where a conversation's transcript ends, and whether its agent can show anything from it.
func (me *Member) transcriptEnd(path string) (end agent.Position, readable bool) {
	if _, known := me.Kind.Agent().(agent.TranscriptReader); !known {
		return agent.Position{}, false
	}
	info, err := os.Stat(path)
	if err != nil {
		// A client writes the file with its first prompt.
		return agent.Position{Path: path}, false
	}
	return agent.Position{Path: path, Offset: info.Size()}, true
}
