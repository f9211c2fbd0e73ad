// Package wake decides when a client is woken, what its model is shown, and when mail counts as delivered.
//
// All of that is one pure function, Step, over one State for each client. Hooks, the waiter and blocking calls feed it
// events, and carry out the Actions that it returns. It reads no file and no clock. docs/architecture.md has a diagram.
package wake

import (
	"maps"
	"slices"
	"time"

	"session-bridge/internal/agent"
)

// State is what bridge remembers about one client.
type State struct {
	// Turn is what the client was last known to be doing, and Since is the time of its last hook. "" counts as idle.
	Turn  agent.Activity `json:"turn,omitempty"`
	Since time.Time      `json:"since,omitzero"`
	// DialogWhileIdle says that a subagent in the background has opened the dialog between two turns.
	DialogWhileIdle bool `json:"dialogWhileIdle,omitempty"`
	// Waiter names the one process that may wake the client.
	Waiter string `json:"waiter,omitempty"`
	// ServerStopped is when the client last stopped its MCP server.
	ServerStopped time.Time `json:"serverStopped,omitzero"`
	// Offers are the messages that have been given to the client, and that the model is not yet known to have.
	Offers []Offer `json:"offers,omitempty"`
	// Refused says that the client turned its last wake down.
	Refused bool `json:"refused,omitempty"`
	// Failed says that the client itself did, and not one of its hooks.
	Failed bool `json:"failed,omitempty"`

	// Wakes are the times of the last hour's wakes since the user's last prompt.
	Wakes []time.Time `json:"wakes,omitempty"`
	// Paused is set when those reach their limit. Only the user's prompt lifts it.
	Paused    bool `json:"paused,omitempty"`
	PauseTold bool `json:"pauseTold,omitempty"`
	// QuietWakes counts the wakes since the model's last tool call.
	QuietWakes int `json:"quietWakes,omitempty"`

	// InLoop says that the model has got mail from a listen in this turn, and is expected to listen again.
	InLoop bool `json:"inLoop,omitempty"`
	// ResultUnderway says that a blocking call has returned a question. The client may have moved that call to the
	// background, and then the model gets the result only after the turn in hand.
	ResultUnderway bool `json:"resultUnderway,omitempty"`
	// SaidBeforeMarker is a digest of the model's words at the time when a marker last kept this turn going.
	SaidBeforeMarker string `json:"saidBeforeMarker,omitempty"`
	// Questions holds how far each unanswered question has been followed up.
	Questions map[string]FollowUp `json:"questions,omitempty"`
	// Unshown are the messages, in and out, of which the user has yet to see a line.
	Unshown []string `json:"unshown,omitempty"`
}

// Offer is a message that has been given to the client. It stays in the inbox until the model is known to have it.
type Offer struct {
	ID    string    `json:"id"`
	Stage Stage     `json:"stage"`
	Route Route     `json:"route"`
	At    time.Time `json:"at"`
	// From is where the transcript ended when the client accepted the offer.
	From agent.Position `json:"from,omitzero"`
	// TurnProves says that the turn can't go on without the model having the message.
	TurnProves bool `json:"sure,omitempty"`
	// Retried says that the offer has been lost once.
	Retried bool `json:"retried,omitempty"`
	// Announced says that a blocking call has told the model that the message is on its way.
	Announced bool `json:"announced,omitempty"`
}

// Stage is how far an offer has come.
type Stage string

// The stages.
const (
	// Sent means written, or about to be written, to the client.
	Sent Stage = "sent"
	// Accepted means that the client has it in a prompt or a tool's result. Another hook may still refuse that.
	Accepted Stage = "accepted"
	// Lost means that the client has dropped it. It is offered again.
	Lost Stage = "lost"
	// Stalled means that waking for it again would be of no use. It comes with the user's next prompt.
	Stalled Stage = "stalled"
)

// Route is a way by which mail reaches a model without its asking.
type Route string

// The routes.
const (
	ByWake Route = "wake"
	// WithUsersPrompt and WithWakesPrompt add mail to a prompt, and AfterTool to a tool's result.
	WithUsersPrompt Route = "user's prompt"
	WithWakesPrompt Route = "wake's prompt"
	AfterTool       Route = "tool result"
)

// FollowUp is what has been done about a question that the model has not answered.
type FollowUp string

// The follow-ups, in order.
const (
	// Deferred means that a reminder was put off, since the model was waiting for an answer of its own.
	Deferred FollowUp = "deferred"
	Reminded FollowUp = "reminded"
	// AskerTold means that the asker knows that no answer is on its way.
	AskerTold FollowUp = "asker told"
)

// Wakeable reports whether a waiter would wake the client for a new message, as far as is known.
func (s State) Wakeable() bool { return !s.Paused && !s.Refused }

// InTurn reports whether the client was last known to be at work or at a dialog.
func (s State) InTurn() bool { return s.Turn == agent.Busy || s.Turn == agent.Blocked }

// offer returns the offer of a message for changing, or nil.
func (s *State) offer(id string) *Offer {
	if i := slices.IndexFunc(s.Offers, func(o Offer) bool { return o.ID == id }); i >= 0 {
		return &s.Offers[i]
	}
	return nil
}

func (s *State) dropOffer(id string) {
	s.Offers = slices.DeleteFunc(s.Offers, func(o Offer) bool { return o.ID == id })
}

func (s State) clone() State {
	s.Offers, s.Wakes, s.Unshown = slices.Clone(s.Offers), slices.Clone(s.Wakes), slices.Clone(s.Unshown)
	s.Questions = maps.Clone(s.Questions)
	return s
}
