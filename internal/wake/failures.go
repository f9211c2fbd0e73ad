package wake

import "session-bridge/internal/agent"

// This file has the events of clients that say when a turn is cut short, or a wake has failed.

// WakeFailed is a wake that has begun no turn. Its mail comes with the user's next prompt.
type WakeFailed struct{}

func (WakeFailed) apply(s *step) {
	for i := range s.Offers {
		if offer := &s.Offers[i]; (offer.Route == ByWake || offer.Route == WithWakesPrompt) && offer.Stage != Stalled {
			if offer.Stage == Accepted {
				s.enter(agent.Idle)
			}
			offer.Stage, s.Refused, s.Failed = Stalled, true, true
			s.giveUp(FailedWake, offer.ID)
		}
	}
}

// TurnInterrupted is a turn that the user has ended.
type TurnInterrupted struct{ Open []string }

func (e TurnInterrupted) apply(s *step) {
	s.enter(agent.Idle)
	s.ResultUnderway = false
	s.giveUp(Interrupted, e.Open...)
}
