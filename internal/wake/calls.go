package wake

// This file has the events of the model's blocking calls: listen, ask and wait.

// Verdict is what a blocking call does with a message.
type Verdict string

// The verdicts.
const (
	// Take returns the message.
	Take Verdict = "take"
	// Announce returns word that the message is on its way, without its text. A wake is about to bring that.
	Announce Verdict = "announce"
	// Leave passes the message over, since the model has it.
	Leave Verdict = "leave"
)

// CallFound is a message that a blocking call has claimed.
type CallFound struct {
	ID string
	// Question says that the message needs an answer, and Awaited that it is the answer that the call waits for.
	Question, Awaited bool
}

func (e CallFound) apply(s *step) {
	switch offer := s.offer(e.ID); {
	case offer != nil && offer.Stage == Sent && !offer.Announced:
		// If the wake never comes, the model calls again, and then gets the text.
		s.Verdict, offer.Announced = Announce, true
	case offer != nil && offer.Stage == Accepted && !e.Awaited:
		s.Verdict = Leave
	default:
		s.Verdict, s.ResultUnderway = Take, s.ResultUnderway || e.Question
		s.dropOffer(e.ID)
		delete(s.Questions, e.ID)
		Exchanged{e.ID}.apply(s)
	}
}

// ListenEnded is the end of a model's listen. A loop of listens can keep two agents going as wakes can, so it has their limit.
type ListenEnded struct {
	WithMail     bool
	WakesPerHour int
}

func (e ListenEnded) apply(s *step) {
	if s.InLoop = e.WithMail && s.InTurn(); s.InLoop {
		s.Since = s.now
	}
	if e.WithMail && e.WakesPerHour > 0 {
		s.countWake(e.WakesPerHour)
	}
}
