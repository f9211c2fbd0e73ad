package chat

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// message is one line of the client's output, as far as a chat needs it.
type message struct {
	Type, Subtype string
	SessionID     string `json:"session_id"`
	// Subagent is set in what a subagent says and does.
	Subagent string `json:"parent_tool_use_id"`

	// system/init and system/api_retry
	Servers     []struct{ Name, Status string } `json:"mcp_servers"`
	Attempt     int
	MaxRetries  int `json:"max_retries"`
	ErrorStatus int `json:"error_status"`

	// stream_event
	Event struct {
		Type  string
		Delta struct{ Text string }
	}

	// assistant and user
	Message    struct{ Content []block }
	ToolResult struct {
		Meta map[string]json.RawMessage `json:"_meta"`
	} `json:"tool_use_result"`
	IsAPIError bool `json:"is_api_error_message"`

	// control_request
	RequestID string `json:"request_id"`
	Request   struct {
		Subtype string
		Tool    string `json:"tool_name"`
		Input   json.RawMessage
	}

	// result
	IsError        bool `json:"is_error"`
	Result         string
	Errors         []string
	APIErrorStatus int    `json:"api_error_status"`
	StartupFailure string `json:"startup_failure_reason"`
}

// block is a text, a tool call or a tool's result.
type block struct {
	Type, Text, ID, Name string
	Input                struct {
		File, Command, URL string
		Path               string `json:"file_path"`
		Notebook           string `json:"notebook_path"`
	}
	CallID  string `json:"tool_use_id"`
	IsError bool   `json:"is_error"`
}

// narrator turns the messages of one turn into Events.
type narrator struct {
	folder string
	emit   func(Event)
	// writes has the file of each call of the client's own edit tools.
	writes map[string]string
	// spoke says that the turn has had text, and streamed that the current block has.
	spoke, streamed bool
}

func (n *narrator) tell(m *message) {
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
		n.say(m.Event.Delta.Text)
	case m.Type == "assistant" && !m.IsAPIError:
		n.hear(m)
	case m.Type == "user":
		n.noteEdits(m)
	}
}

func (n *narrator) start(m *message) {
	n.emit(Event{Type: Started, Text: m.SessionID})
	for _, server := range m.Servers {
		if server.Name == "bridge" && server.Status == "failed" {
			n.emit(Event{Type: Noted, Text: "The bridge tools did not start. Run Bridge: Doctor."})
		}
	}
}

func (n *narrator) say(piece string) {
	if piece == "" {
		return
	}
	if n.spoke && !n.streamed {
		piece = "\n\n" + piece
	}
	n.spoke, n.streamed = true, true
	n.emit(Event{Type: Said, Text: piece})
}

// hear takes a finished block. Its text has come in pieces, unless the client made it up or could not stream.
func (n *narrator) hear(m *message) {
	for _, b := range m.Message.Content {
		if b.Type == "text" && m.Subagent == "" {
			if !n.streamed {
				n.say(b.Text)
			}
			n.streamed = false
		}
		if b.Type != "tool_use" {
			continue
		}
		file := cmp.Or(b.Input.Path, b.Input.Notebook)
		if b.Name == "Edit" || b.Name == "Write" || b.Name == "NotebookEdit" {
			n.writes[b.ID] = file
		}
		subject := strings.TrimPrefix(cmp.Or(file, b.Input.File, b.Input.Command, b.Input.URL), n.folder+"/")
		n.emit(Event{Type: Working, Text: text.Excerpt(strings.TrimSpace(strings.TrimPrefix(b.Name, toolPrefix)+" "+subject), 120)})
	}
}

func (n *narrator) noteEdits(m *message) {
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

// failure explains a result, or returns nil for a good one.
func (m *message) failure() *fault.Error {
	if !m.IsError {
		return nil
	}
	said := text.Excerpt(cmp.Or(m.Result, strings.Join(m.Errors, "; "), "Claude Code failed and gave no reason"), 1000)
	if m.APIErrorStatus == http.StatusUnauthorized || strings.Contains(said, "/login") {
		return fault.New(fault.Denied, "%s", said).WithHint("Run `claude auth login` in a terminal, then send the message again.")
	}
	if m.StartupFailure == "resume_target_not_found" {
		return fault.New(fault.NotFound, "%s", said).WithHint("Start a new chat.")
	}
	return fault.New(fault.Failed, "%s", said).WithHint("Send the message again, or run Bridge: Doctor.")
}
