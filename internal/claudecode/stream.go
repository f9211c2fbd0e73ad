package claudecode

import (
	"encoding/json"
	"errors"
)

// StreamMessage is one line of a headless client's output. Its LongText fields point into that line.
type StreamMessage struct {
	Type      string `json:"type"`
	Subtype   string `json:"subtype"`
	SessionID string `json:"session_id"`
	// Subagent is set in what a subagent says and does.
	Subagent string `json:"parent_tool_use_id"`

	// These are set in system/init.
	APIKeySource string                          `json:"apiKeySource"`
	Servers      []struct{ Name, Status string } `json:"mcp_servers"`

	// These are set in system/api_retry. Error also says why a cloud session refused.
	Attempt     int      `json:"attempt"`
	MaxRetries  int      `json:"max_retries"`
	ErrorStatus int      `json:"error_status"`
	Error       LongText `json:"error"`

	// Event is set in stream_event, which carries a piece of a reply.
	Event struct {
		Type  string
		Delta struct{ Text string }
	} `json:"event"`

	// These are set in assistant and user.
	Message struct {
		ID, Model string
		Content   []ContentBlock
	} `json:"message"`
	ToolResult struct {
		Meta map[string]json.RawMessage `json:"_meta"`
	} `json:"tool_use_result"`
	IsAPIError bool `json:"is_api_error_message"`

	// These are set in control_request, with which the client asks its host.
	RequestID string `json:"request_id"`
	Request   struct {
		Subtype string
		Tool    string `json:"tool_name"`
		Input   json.RawMessage
	} `json:"request"`

	// These are set in result.
	IsError        bool       `json:"is_error"`
	Result         LongText   `json:"result"`
	Errors         []LongText `json:"errors"`
	TerminalReason string     `json:"terminal_reason"`
	StartupFailure string     `json:"startup_failure_reason"`
	APIErrorStatus int        `json:"api_error_status"`
	Turns          int        `json:"num_turns"`
	// TotalCost includes earlier runs of a resumed conversation, and RunUsage does not.
	TotalCost float64 `json:"total_cost_usd"`
	RunUsage  map[string]struct {
		Cost float64 `json:"costUSD"`
	} `json:"model_usage_since_last_result"`
	Denials []struct {
		Tool  string    `json:"tool_name"`
		Input CallInput `json:"tool_input"`
	} `json:"permission_denials"`

	// OK is set only in the one line that a cloud session gives.
	OK *bool `json:"ok"`
}

// ContentBlock is a text, a tool call or a tool's result.
type ContentBlock struct {
	Type, ID, Name string
	Text, Content  LongText
	Input          CallInput
	CallID         string `json:"tool_use_id"`
	IsError        bool   `json:"is_error"`
}

// CallInput holds the arguments that say what a tool call is about.
type CallInput struct {
	Path                        LongText `json:"file_path"`
	Notebook                    LongText `json:"notebook_path"`
	File, Command, URL, Pattern LongText
}

// Subject is the file, command, URL or pattern of the call.
func (in CallInput) Subject() LongText {
	for _, value := range []LongText{in.Path, in.Notebook, in.File, in.Command, in.URL} {
		if len(value) > 0 {
			return value
		}
	}
	return in.Pattern
}

// ParseStreamLine returns nil for a line that is not JSON.
func ParseStreamLine(line []byte) *StreamMessage { return decodeLoosely[StreamMessage](line) }

func decodeLoosely[T any](line []byte) *T {
	value := new(T)
	err := json.Unmarshal(line, value)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !mistyped {
		return nil
	}
	return value
}
