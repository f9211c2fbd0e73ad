package wake

import (
	"testing"
	"time"

	"session-bridge/internal/agent"
)

func TestMailOfAFailedWakeIsNotDeliveredByTheNextTurn(t *testing.T) {
	state := State{Turn: agent.Busy, Offers: []Offer{{ID: "question", Route: ByWake, Stage: Accepted}, {ID: "note", Route: WithWakesPrompt, Stage: Accepted}}}
	state, _ = Step(state, WakeFailed{}, time.Now())
	if state.InTurn() || !state.Failed {
		t.Errorf("got %+v", state)
	}
	if _, actions := Step(state, ModelRan{NoTranscript: true}, time.Now()); len(actions.Deliver) > 0 {
		t.Errorf("%v is delivered, though no model has seen it", actions.Deliver)
	}
}
