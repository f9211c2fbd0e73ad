package meshtools

import (
	"encoding/json"
	"fmt"
	"strings"

	"session-bridge/internal/fault"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/mesh"
	"session-bridge/internal/text"
)

// This file has the result of a question to several peers.

// polledAnswer is one peer's entry in the JSON. It has either content or error.
type polledAnswer struct {
	SessionID string `json:"sessionId"`
	Name      string `json:"name"`
	// MessageID is the question's, which `wait` takes.
	MessageID   string               `json:"messageId"`
	Content     *string              `json:"content,omitempty"`
	AnswerID    string               `json:"answerId,omitempty"`
	Attachments []mailbox.Attachment `json:"attachments,omitempty"`
	Error       *fault.Error         `json:"error,omitempty"`
}

func pollJSON(poll *mesh.Poll) ([]byte, error) {
	result := struct {
		Answers  []polledAnswer `json:"answers"`
		Incoming *mesh.Delivery `json:"incoming,omitempty"`
	}{Incoming: poll.Incoming}
	for _, response := range poll.Responses {
		entry := polledAnswer{SessionID: response.Peer.ID, Name: response.Peer.Name, MessageID: response.QuestionID, Error: response.Err}
		if answer := response.Answer; answer != nil {
			entry.Content, entry.AnswerID, entry.Attachments = &answer.Content, answer.ID, answer.Attachments
		}
		result.Answers = append(result.Answers, entry)
	}
	return json.Marshal(result)
}

// pollText fences every answer, so that none can pass for another peer's. Each gets an equal share of the result.
func pollText(poll *mesh.Poll) string {
	const framing = 250
	budget := textBudget/(len(poll.Responses)+1) - framing
	var parts []string
	for _, response := range poll.Responses {
		switch {
		case response.Answer != nil:
			parts = append(parts, response.Answer.AsOneOfSeveral(budget))
		case response.QuestionID == "":
			parts = append(parts, text.ForModel(fmt.Sprintf("Not asked: %s.", response.Err.Message)))
		default:
			parts = append(parts, text.ForModel(fmt.Sprintf("%s: %s (question %s).", response.Err.Code, text.Excerpt(response.Err.Message, max(budget, framing)), response.QuestionID)))
		}
	}
	if !allAnswered(poll) {
		parts = append(parts, "A question stands unless its peer has stopped or failed, and a late answer is kept. Don't ask again: mesh_wait takes a question's id.")
	}
	if poll.Incoming != nil {
		parts = append(parts, "The wait has ended early, since a question came in.\n"+poll.Incoming.ForModel(budget))
	}
	return strings.Join(parts, "\n\n")
}

func allAnswered(poll *mesh.Poll) bool {
	for _, response := range poll.Responses {
		if response.Answer == nil {
			return false
		}
	}
	return true
}
