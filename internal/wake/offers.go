package wake

import (
	"slices"
	"time"

	"session-bridge/internal/agent"
)

// This file has the events that move mail towards the model.

const (
	// nudgeMargin is how many wakes before the agent's own limit a wake begins to ask for a tool call.
	nudgeMargin = 2
	// longestLoopGap bounds the wait for a model's next listen, in case its turn has ended unseen.
	longestLoopGap = time.Minute
	// restartTime is how long a client is given to start its MCP server again.
	restartTime = 500 * time.Millisecond
	// gatherTime is how long a note waits for others to share its wake, and longestGathering how long a stream of them can put that off.
	gatherTime       = 150 * time.Millisecond
	longestGathering = time.Second
	// mostUnshown bounds the lines that pile up for the user.
	mostUnshown = 20
)

// WaiterStarted is a process that has got the client's waiter lock. It replaces the last one.
type WaiterStarted struct{ Waiter string }

func (e WaiterStarted) apply(s *step) { s.Waiter = e.Waiter }

// ServerStopped is an MCP server that its client has ended in good order.
type ServerStopped struct{}

func (ServerStopped) apply(s *step) { s.ServerStopped = s.now }

// ServerMissing comes from a waiter that its client waits for when it ends. A stopped server is the only sign of that end.
type ServerMissing struct{}

func (ServerMissing) apply(s *step) {
	s.Dismiss = !s.ServerStopped.IsZero() && s.now.Sub(s.ServerStopped) >= restartTime
}

// Mail is a message in the inbox.
type Mail struct {
	ID string
	// Hold is set if the message's type, its sender or another reader stands in the way.
	Hold HoldReason
	// NoteSince is when a note was written. It is zero for mail that somebody is waiting on.
	NoteSince time.Time
}

// MailFound is a look at the inbox by the waiter or a hook.
type MailFound struct {
	Route Route
	Mail  []Mail
	// Waiter is the process that looks, for ByWake.
	Waiter string
	// WakesPerHour is the setting, and QuietWakes the agent's limit.
	WakesPerHour, QuietWakes int
}

func (e MailFound) apply(s *step) {
	if e.Route == ByWake && e.Waiter != s.Waiter {
		s.Dismiss = true
		return
	}
	for _, mail := range e.Mail {
		if why := e.holds(s, mail); why != "" {
			s.Held = append(s.Held, Held{mail.ID, why})
		} else {
			s.Offer = append(s.Offer, mail.ID)
		}
	}
	if e.Route == ByWake && e.gathers(s) {
		for _, id := range s.Offer {
			s.Held = append(s.Held, Held{id, Gathering})
		}
		s.Offer = nil
	}
	s.Nudge = e.Route == ByWake && len(s.Offer) > 0 && e.QuietWakes > 0 && s.QuietWakes >= e.QuietWakes-nudgeMargin
}

// gathers reports whether a wake should wait a moment, so that notes which arrive together cost one turn.
func (e MailFound) gathers(s *step) bool {
	// The prompt of a wake that is on its way will bring them.
	more := slices.ContainsFunc(s.Offers, func(offer Offer) bool { return offer.Stage == Sent && offer.Route == ByWake })
	for _, mail := range e.Mail {
		if !slices.Contains(s.Offer, mail.ID) {
			continue
		}
		age := s.now.Sub(mail.NoteSince)
		if age < 0 || age >= longestGathering {
			return false
		}
		more = more || age < gatherTime
	}
	return more
}

func (e MailFound) holds(s *step, mail Mail) HoldReason {
	offer := s.offer(mail.ID)
	switch waking := e.Route == ByWake; {
	case mail.Hold == OtherReader, mail.Hold != "" && waking:
		return mail.Hold
	case offer != nil && offer.Stage == Stalled && e.Route != WithUsersPrompt:
		return AwaitsUser
	case offer != nil && (offer.Stage == Sent || offer.Stage == Accepted):
		return AlreadyOffered
	case s.Paused:
		return WakingPaused
	case waking && e.WakesPerHour == 0:
		return WakingOff
	case waking && s.InLoop && s.now.Sub(s.Since) < longestLoopGap:
		return ModelIsInListen
	}
	return ""
}

// Offered is mail that is about to be written to the client.
type Offered struct {
	Route        Route
	IDs          []string
	WakesPerHour int
}

func (e Offered) apply(s *step) {
	for _, id := range e.IDs {
		earlier := s.offer(id)
		offer := Offer{ID: id, Stage: Sent, Route: e.Route, At: s.now, Retried: earlier != nil}
		s.dropOffer(id)
		s.Offers = append(s.Offers, offer)
	}
	if e.Route == ByWake && len(e.IDs) > 0 {
		s.Waiter = ""
		s.QuietWakes++
		s.countWake(e.WakesPerHour)
	}
}

// countWake keeps agents from keeping each other busy for ever.
func (s *step) countWake(perHour int) {
	s.Wakes = append(slices.DeleteFunc(s.Wakes, func(at time.Time) bool { return s.now.Sub(at) > time.Hour }), s.now)
	s.Paused = s.Paused || len(s.Wakes) >= perHour
}

// Taken is offered mail that the client has put into a prompt or a tool's result.
type Taken struct {
	IDs []string
	// From is where the transcript ends.
	From agent.Position
	// MidTurn says that the mail is in a prompt that came during a turn. That turn goes on even if the prompt is refused.
	MidTurn bool
}

func (e Taken) apply(s *step) {
	for _, id := range e.IDs {
		if offer := s.offer(id); offer != nil {
			offer.Stage, offer.At, offer.From, offer.TurnProves = Accepted, s.now, e.From, !e.MidTurn
		}
	}
}

// Proven is mail that the conversation's transcript holds.
type Proven struct{ IDs []string }

func (e Proven) apply(s *step) {
	for _, id := range e.IDs {
		if s.offer(id) == nil {
			continue
		}
		s.deliver(id)
		if !s.InTurn() {
			// The turn that had it is over, and ended before this was known.
			s.giveUp(EndedTurn, id)
		}
	}
}

func (s *step) deliver(id string) {
	s.dropOffer(id)
	delete(s.Questions, id)
	s.Refused, s.Failed, s.Deliver = false, false, append(s.Deliver, id)
}

// Gone is offered mail that has left the inbox in another way: it was answered, read by a script, or sent back.
type Gone struct{ IDs []string }

func (e Gone) apply(s *step) {
	for _, id := range e.IDs {
		s.dropOffer(id)
	}
}

// Exchanged is a message that the model has sent or got, and that its user should see.
type Exchanged struct{ ID string }

func (e Exchanged) apply(s *step) {
	if !slices.Contains(s.Unshown, e.ID) {
		s.Unshown = append(s.Unshown, e.ID)
		s.Unshown = s.Unshown[max(0, len(s.Unshown)-mostUnshown):]
	}
}

// Reporting is a hook that can show the user something.
type Reporting struct{}

func (Reporting) apply(s *step) {
	s.Show, s.Unshown = s.Unshown, nil
	s.ShowPause, s.PauseTold = s.Paused && !s.PauseTold, s.Paused
}
