package mesh

import (
	"os"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
)

// Paused is the code of a listen that the limit on wakes has refused.
const Paused fault.Code = "paused"

// loopGap is how long a model in /bridge listen is given to make its next tool call.
const loopGap = 15 * time.Second

func (me *Member) loopMark() string { return me.clientFile("wakes", "loop") }

// enterLoop begins a model's listen. Such a loop can keep two agents going just as wakes can, so it has their limit.
func (me *Member) enterLoop() error {
	if me.wakes().paused() {
		return fault.New(Paused, "peers have sent this session %d messages in an hour without a prompt from its user, so listening is paused", me.mesh.Settings().WakesPerHour).
			WithHint("Mail is kept. Tell the user and end your turn; their next prompt lifts the pause.")
	}
	return nil
}

// leaveLoop must run while the listen still holds its lock, so that the waiter always finds that or the mark.
func (me *Member) leaveLoop(withMail bool) {
	if !withMail {
		_ = os.Remove(me.loopMark())
		return
	}
	_ = statedir.Touch(me.loopMark())
	if limit := me.mesh.Settings().WakesPerHour; limit > 0 {
		me.wakes().count(limit)
	}
}

// inLoop reports whether the model is going from one listen to the next. A wake now would show it a message that a listen gives it too.
func (me *Member) inLoop() bool {
	return time.Since(statedir.ModTime(me.loopMark())) < loopGap && me.mesh.Registry.InTurn(me.Session)
}

// ToolCalled records that the session's model has called a tool.
func (me *Member) ToolCalled() {
	me.resultsArrived()
	_ = os.Remove(me.wakes().quietPath())
	_ = os.Chtimes(me.loopMark(), time.Time{}, time.Now())
}
