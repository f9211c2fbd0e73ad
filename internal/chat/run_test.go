package chat

import (
	"encoding/json"
	"io"
	"slices"
	"testing"

	"session-bridge/internal/claudecode"
)

func TestATurnThatThePanelDidNotAskForEndsNone(t *testing.T) {
	var shown []EventType
	c := &conversation{Options: Options{Plain: true}, client: json.NewEncoder(io.Discard), emit: func(e Event) { shown = append(shown, e.Type) }}
	c.handleRequest(t.Context(), &Request{Prompt: "hello"})
	c.handleMessage(&claudecode.StreamMessage{Type: "result"})
	c.handleMessage(&claudecode.StreamMessage{Type: "result"})
	if !slices.Equal(shown, []EventType{Done}) {
		t.Errorf("one request gave %v", shown)
	}
}
