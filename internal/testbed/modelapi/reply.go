package modelapi

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
)

// Reply is the model's turn: text and tool calls, or an HTTP error.
type Reply struct {
	Text  string
	Calls []ToolCall
	// Status, if set, makes the reply an API error whose message is Text.
	Status int
}

// ToolCall asks the client to run a tool. Input is marshalled to JSON.
type ToolCall struct {
	Name  string
	Input any
}

// Say ends the turn with text.
func Say(text string) Reply { return Reply{Text: text} }

// Call runs one tool.
func Call(name string, input map[string]any) Reply {
	return Reply{Calls: []ToolCall{{Name: name, Input: input}}}
}

// Fail answers with an HTTP error. The client retries most of them;
// CLAUDE_CODE_MAX_RETRIES in its environment says how often.
func Fail(status int, message string) Reply { return Reply{Status: status, Text: message} }

type object = map[string]any

func (r Reply) write(w http.ResponseWriter, model string) {
	var stream bytes.Buffer
	event := func(kind string, fields object) {
		fields["type"] = kind
		fmt.Fprintf(&stream, "event: %s\ndata: %s\n\n", kind, marshal(fields))
	}
	index := 0
	contentBlock := func(start, delta object) {
		event("content_block_start", object{"index": index, "content_block": start})
		event("content_block_delta", object{"index": index, "delta": delta})
		event("content_block_stop", object{"index": index})
		index++
	}

	event("message_start", object{"message": object{
		"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": model,
		"content": []any{}, "stop_reason": nil, "usage": object{"input_tokens": 100, "output_tokens": 1},
	}})
	if r.Text != "" || len(r.Calls) == 0 {
		contentBlock(object{"type": "text", "text": ""}, object{"type": "text_delta", "text": r.Text})
	}
	stop := "end_turn"
	for _, call := range r.Calls {
		contentBlock(object{"type": "tool_use", "id": "toolu_" + rand.Text(), "name": call.Name, "input": object{}},
			object{"type": "input_json_delta", "partial_json": call.arguments()})
		stop = "tool_use"
	}
	event("message_delta", object{"delta": object{"stop_reason": stop}, "usage": object{"output_tokens": 20}})
	event("message_stop", object{})

	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = stream.WriteTo(w) // a client may hang up
}

func writeError(w http.ResponseWriter, status int, message string) {
	kind := "api_error"
	switch status {
	case http.StatusBadRequest:
		kind = "invalid_request_error"
	case http.StatusUnauthorized:
		kind = "authentication_error"
	case http.StatusTooManyRequests:
		kind = "rate_limit_error"
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = fmt.Fprint(w, marshal(object{"type": "error", "error": object{"type": kind, "message": message}}))
}

// marshal panics on a value that has no JSON form, which is a mistake in a script.
func marshal(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}
