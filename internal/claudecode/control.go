package claudecode

import "crypto/rand"

// These are the lines that a host writes to a client that runs as a Dialogue.

// UserMessage starts a turn. The client expands commands and @mentions only in the last text.
func UserMessage(texts ...string) Object {
	var content []Object
	for _, text := range texts {
		content = append(content, Object{"type": "text", "text": text})
	}
	return Object{"type": "user", "message": Object{"role": "user", "content": content}}
}

// Interrupt stops the running turn.
func Interrupt() Object {
	return Object{"type": "control_request", "request_id": rand.Text(), "request": Object{"subtype": "interrupt"}}
}

// Allow answers a permission prompt with yes.
func (m *StreamMessage) Allow() Object {
	return m.respond("success", "response", Object{"behavior": "allow", "updatedInput": m.Request.Input})
}

// Deny answers a permission prompt with no, and a reason for the model.
func (m *StreamMessage) Deny(reason string) Object {
	return m.respond("success", "response", Object{"behavior": "deny", "message": reason})
}

// Reject answers a control request that the host can't serve.
func (m *StreamMessage) Reject(reason string) Object { return m.respond("error", "error", reason) }

func (m *StreamMessage) respond(subtype, key string, value any) Object {
	response := Object{"subtype": subtype, "request_id": m.RequestID, key: value}
	return Object{"type": "control_response", "response": response}
}
