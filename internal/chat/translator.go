package chat

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"session-bridge/internal/claudecode"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// translator turns the messages of one turn into Events.
type translator struct {
	folder string
	emit   func(Event)
	// writes has the file of each call of the client's own edit tools.
	writes map[string]string
	// hasText says that the turn has had text, and streamed that the current block has.
	hasText, streamed bool
}

func (n *translator) translate(m *claudecode.StreamMessage) {
	switch {
	case m.Type == "system" && m.Subtype == "init":
		n.start(m)
	case m.Type == "system" && m.Subtype == "api_retry":
		reason := cmp.Or(http.StatusText(m.ErrorStatus), "no usable answer")
		n.emit(Event{Type: Working, Text: fmt.Sprintf("The API failed (%s). Retry %d of %d", reason, m.Attempt, m.MaxRetries)})
	case m.Type == "stream_event" && m.Subagent == "":
		if m.Event.Type == "content_block_start" {
			n.streamed = false
		}
		n.emitText(m.Event.Delta.Text)
	case m.Type == "assistant" && !m.IsAPIError:
		n.onAssistant(m)
	case m.Type == "user":
		n.noteEdits(m)
	}
}

func (n *translator) start(m *claudecode.StreamMessage) {
	n.emit(Event{Type: Started, Text: m.SessionID})
	for _, server := range m.Servers {
		if server.Name == "bridge" && server.Status == "failed" {
			n.emit(Event{Type: Noted, Text: "The bridge tools did not start. Run Bridge: Doctor."})
		}
	}
}

func (n *translator) emitText(piece string) {
	if piece == "" {
		return
	}
	if n.hasText && !n.streamed {
		piece = "\n\n" + piece
	}
	n.hasText, n.streamed = true, true
	n.emit(Event{Type: Said, Text: piece})
}

// onAssistant takes a finished block. Its text has come in pieces, unless the client made it up or could not stream.
func (n *translator) onAssistant(m *claudecode.StreamMessage) {
	for _, b := range m.Message.Content {
		if b.Type == "text" && m.Subagent == "" {
			if !n.streamed {
				n.emitText(b.Text.String())
			}
			n.streamed = false
		}
		if b.Type != "tool_use" {
			continue
		}
		subject := b.Input.Subject().String()
		if slices.Contains(claudecode.EditTools(), b.Name) {
			n.writes[b.ID] = subject
		}
		call := strings.TrimPrefix(b.Name, toolPrefix) + " " + strings.TrimPrefix(subject, n.folder+"/")
		n.emit(Event{Type: Working, Text: text.Excerpt(strings.TrimSpace(call), 120)})
	}
}

func (n *translator) noteEdits(m *claudecode.StreamMessage) {
	var files []string
	_ = json.Unmarshal(m.ToolResult.Meta[EditedKey], &files) // Most results have none.
	for _, b := range m.Message.Content {
		if file := n.writes[b.CallID]; file != "" && !b.IsError {
			files = append(files, file)
		}
	}
	for _, file := range files {
		if !filepath.IsAbs(file) {
			file = filepath.Join(n.folder, file)
		}
		n.emit(Event{Type: Edited, Text: file})
	}
}

// explainFailure returns nil for a good result.
func explainFailure(result *claudecode.StreamMessage) *fault.Error {
	failure, words := result.Failure()
	said := text.Excerpt(words.String(), 1000)
	switch failure {
	case claudecode.NoFailure:
		return nil
	case claudecode.NotSignedIn, claudecode.CredentialRefused:
		return fault.New(fault.Denied, "%s", said).
			WithHint("Run `claude auth login` in a terminal, then send the message again.")
	case claudecode.ConversationNotFound:
		return fault.New(fault.NotFound, "%s", said).WithHint("Start a new chat.")
	}
	return fault.New(fault.Failed, "%s", said).WithHint("Send the message again, or run Bridge: Doctor.")
}
