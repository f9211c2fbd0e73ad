package wake

import (
	"maps"
	"slices"
	"time"

	"session-bridge/internal/agent"
)

// This file has the events of the client's turns.

const (
	// flushTime is how long a client may take to write a prompt to its transcript.
	flushTime = 500 * time.Millisecond
	// idleFor is how long a client's status must say idle before the turn counts as over. It says so for a moment
	// between a turn and a queued prompt.
	idleFor = time.Second
	// lostAfter is how long an idle client may take to act on a wake.
	lostAfter = 2 * time.Second
	// slowestHook is how long a client lets a hook run.
	slowestHook = 15 * time.Second
)

func (s *step) enter(turn agent.Activity) {
	if s.Turn, s.Since, s.DialogWhileIdle = turn, s.now, false; turn == agent.Idle {
		s.InLoop = false
	}
}

// Began is the start of a conversation in the client.
type Began struct {
	// Forgotten are the unanswered questions that the model has lost with its last conversation.
	Forgotten []string
}

func (e Began) apply(s *step) {
	s.enter(agent.Idle)
	s.ResultUnderway = false
	for i := range s.Offers {
		if s.Offers[i].Stage == Accepted {
			s.Offers[i].Stage = Lost
		}
	}
	s.giveUp(ClearedMemory, e.Forgotten...)
}

// Prompted is a prompt that the client is about to give its model, unless another hook refuses it.
type Prompted struct {
	ByUser bool
	// Watched says that the client publishes a status, so that a lost wake will be noticed.
	Watched bool
	// NoTranscript says that there is no transcript to read.
	NoTranscript bool
	// Open are the questions that the model has, and has not answered.
	Open []string
}

func (e Prompted) apply(s *step) {
	if s.Turn == agent.Blocked && e.Watched {
		// A tool that the user had allowed would have finished first.
		s.giveUp(Interrupted, e.Open...)
	}
	s.enter(agent.Busy)
	s.ResultUnderway = false
	if e.ByUser {
		s.Wakes, s.QuietWakes, s.Paused, s.PauseTold, s.InLoop = nil, 0, false, false, false
		s.SaidBeforeMarker = ""
	}
	for i := range s.Offers {
		switch offer := &s.Offers[i]; {
		case offer.Stage == Sent && e.ByUser && !e.Watched:
			offer.Stage = Lost
		case offer.Stage != Accepted || offer.Route == AfterTool:
		case e.ByUser && (e.NoTranscript || s.now.Sub(offer.At) > flushTime):
			// Its prompt led to no turn.
			offer.Stage = Lost
		case !e.NoTranscript:
			// A turn would now be this prompt's, and prove nothing of the earlier one.
			offer.TurnProves = false
		}
	}
}

// ModelRan is proof that the model has been asked in this turn: it calls a tool, or the turn ends.
type ModelRan struct {
	// NoTranscript says that there is no transcript to read, so that nothing better will be known.
	NoTranscript bool
}

func (e ModelRan) apply(s *step) {
	for _, offer := range slices.Clone(s.Offers) {
		if offer.Stage == Accepted && (offer.TurnProves || e.NoTranscript) {
			s.deliver(offer.ID)
		}
	}
}

// ToolFinished is the end of one of the model's tool calls.
type ToolFinished struct{}

func (ToolFinished) apply(s *step) {
	s.enter(agent.Busy)
	s.QuietWakes, s.ResultUnderway = 0, false
}

// DialogOpened is a dialog that waits for the user.
type DialogOpened struct{ BySubagent bool }

func (e DialogOpened) apply(s *step) {
	whileIdle := e.BySubagent && (s.DialogWhileIdle || !s.InTurn())
	s.enter(agent.Blocked)
	s.DialogWhileIdle = whileIdle
}

// SubagentRan is the end of a subagent's tool call. If its dialog had blocked the client, that has closed.
type SubagentRan struct{}

func (SubagentRan) apply(s *step) {
	if s.Turn == agent.Blocked && s.DialogWhileIdle {
		s.enter(agent.Idle)
	} else if s.Turn == agent.Blocked {
		s.enter(agent.Busy)
	}
}

// TurnEnding is a model that is about to stop. It is reminded of each question once, and then the asker is told.
type TurnEnding struct {
	// Open are the questions that the model has, and has not answered.
	Open []string
	// Asking says that the model's own question is waiting in the background. It may need that answer first.
	Asking bool
	// Working says that background work goes on, whose end begins another turn.
	Working bool
}

func (e TurnEnding) apply(s *step) {
	maps.DeleteFunc(s.Questions, func(id string, _ FollowUp) bool { return !slices.Contains(e.Open, id) })
	if s.ResultUnderway {
		// The result starts another turn.
		s.ResultUnderway, e.Open = false, nil
	}
	for _, id := range e.Open {
		switch done := s.Questions[id]; {
		case done == "" && e.Asking:
			s.follow(id, Deferred)
		case done == "" || done == Deferred:
			s.follow(id, Reminded)
			s.Remind = append(s.Remind, id)
		case !e.Working:
			s.giveUp(EndedTurn, id)
		}
	}
	if len(s.Remind) > 0 {
		s.enter(agent.Busy)
	} else {
		s.enter(agent.Idle)
	}
}

// TurnFailed is a turn that an error has ended.
type TurnFailed struct{ Open []string }

func (e TurnFailed) apply(s *step) {
	s.enter(agent.Idle)
	s.giveUp(FailedTurn, e.Open...)
}

// TurnExtended is a turn that a marker keeps going. Said is a digest of the model's words so far.
type TurnExtended struct{ Said string }

func (e TurnExtended) apply(s *step) { s.SaidBeforeMarker = e.Said }

// PromptDropped is a prompt that the client has taken out of the conversation again. It keeps tools' results.
type PromptDropped struct{}

func (PromptDropped) apply(s *step) {
	for i := range s.Offers {
		if offer := &s.Offers[i]; offer.Stage == Accepted && offer.Route != AfterTool {
			offer.Stage = Lost
		}
	}
}

// SeenIdle is a client whose own status says that it is idle. No hook runs after Esc, No at a dialog, or a refused prompt.
type SeenIdle struct {
	// At is when the client wrote that.
	At   time.Time
	Open []string
}

func (e SeenIdle) apply(s *step) {
	if !e.counts(s) {
		return
	}
	if s.InTurn() {
		s.Turn, s.InLoop, s.ResultUnderway = agent.Idle, false, false
		s.giveUp(Interrupted, e.Open...)
	}
	for i := range s.Offers {
		switch offer := &s.Offers[i]; {
		case offer.Stage == Accepted && offer.Route == ByWake:
			offer.Stage, s.Refused = Stalled, true
			s.giveUp(RefusedWake, offer.ID)
		case offer.Stage == Accepted:
			offer.Stage = Lost
		case offer.Stage != Sent || s.now.Sub(offer.At) < lostAfter || s.now.Sub(e.At) < lostAfter:
		case offer.Retried && offer.Route == ByWake:
			offer.Stage = Stalled
			s.giveUp(LostWake, offer.ID)
		default:
			offer.Stage = Lost
		}
	}
}

// counts reports whether the status is news about the turn in hand.
func (e SeenIdle) counts(s *step) bool {
	if s.now.Sub(e.At) < idleFor || s.now.Sub(s.Since) < idleFor {
		return false
	} else if !s.InTurn() || !e.At.Before(s.Since) {
		return true
	}
	// A client can refuse a prompt before our hook has run for it. Any other status from before that hook is stale.
	unproven := slices.ContainsFunc(s.Offers, func(offer Offer) bool { return offer.Stage == Accepted })
	return s.now.Sub(s.Since) >= lostAfter && (unproven || s.Since.Sub(e.At) < slowestHook)
}

func (s *step) follow(id string, done FollowUp) {
	if s.Questions == nil {
		s.Questions = map[string]FollowUp{}
	}
	s.Questions[id] = done
}

// giveUp tells each asker once.
func (s *step) giveUp(why Silence, ids ...string) {
	for _, id := range ids {
		if s.Questions[id] != AskerTold {
			s.follow(id, AskerTold)
			s.Tell = append(s.Tell, Notice{id, why})
		}
	}
}
