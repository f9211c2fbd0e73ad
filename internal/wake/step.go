package wake

import "time"

// Event is something that has happened to a client or its mail. The types in this package are all that there are.
type Event interface {
	apply(*step)
}

// Actions are what the caller of Step must do before it stores the new state.
type Actions struct {
	// Offer lists the messages to give to the client, oldest first. Offered reports those that could be claimed.
	Offer []string
	// Nudge asks that the wake tell the model to call a tool.
	Nudge bool
	// Held says why other messages are not offered.
	Held []Held
	// Deliver lists the messages that the model has.
	Deliver []string
	// Remind lists the questions that the model must be reminded of before its turn ends.
	Remind []string
	// Tell lists the messages whose senders, if they wait for an answer, must hear that none is on its way.
	Tell []Notice
	// Show lists the messages of which the user is to see a line.
	Show []string
	// ShowPause asks that the user be told that waking has paused.
	ShowPause bool
	// Dismiss ends the waiter.
	Dismiss bool
	// Verdict answers CallFound.
	Verdict Verdict
}

// Held is a message that is not offered now.
type Held struct {
	ID  string
	Why HoldReason
}

// HoldReason is why a message is not offered, in words for the trace.
type HoldReason string

// The reasons.
const (
	SilentType      HoldReason = "it is quiet, or its type wakes nobody"
	UninvitedHost   HoldReason = "it comes from another host, from a peer that this session has not asked or connected to"
	OtherReader     HoldReason = "a blocked call takes it"
	AlreadyOffered  HoldReason = "it has been offered"
	AwaitsUser      HoldReason = "the client refused or lost it, so it comes with the user's next prompt"
	WakingPaused    HoldReason = "waking is paused until the user's next prompt"
	WakingOff       HoldReason = "wakesPerHour is 0"
	Gathering       HoldReason = "more notes may follow"
	ModelIsInListen HoldReason = "the model is between two listens"
)

// Notice is word to an asker that no answer is on its way.
type Notice struct {
	ID  string
	Why Silence
}

// Silence is why no answer is on its way. It is a notice's metadata.reason.
type Silence string

// The silences.
const (
	EndedTurn     Silence = "turn_ended"
	FailedTurn    Silence = "turn_failed"
	Interrupted   Silence = "interrupted"
	ClearedMemory Silence = "cleared"
	RefusedWake   Silence = "wake_refused"
	FailedWake    Silence = "wake_failed"
	LostWake      Silence = "wake_lost"
)

// step is one call of Step at work.
type step struct {
	State
	Actions
	now time.Time
}

// Step returns the state after an event, and what to do about it. It leaves its arguments as they are.
func Step(state State, event Event, now time.Time) (State, Actions) {
	s := step{State: state.clone(), now: now}
	event.apply(&s)
	return s.State, s.Actions
}
