package jobs

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
)

// event is one line of Claude Code's output, as far as a job needs it.
type event struct {
	Type      string `json:"type"`
	Subtype   string `json:"subtype"`
	SessionID string `json:"session_id"`

	// system/init
	APIKeySource string `json:"apiKeySource"`

	// system/api_retry; Error also explains a cloud session's OK.
	Attempt     int      `json:"attempt"`
	MaxRetries  int      `json:"max_retries"`
	ErrorStatus int      `json:"error_status"`
	Error       longText `json:"error"`

	// assistant and user
	Message struct {
		ID      string  `json:"id"`
		Model   string  `json:"model"`
		Content []block `json:"content"`
	} `json:"message"`
	IsAPIError bool `json:"is_api_error_message"`

	// result
	IsError        bool       `json:"is_error"`
	Result         longText   `json:"result"`
	Errors         []longText `json:"errors"`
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
		Input toolInput `json:"tool_input"`
	} `json:"permission_denials"`

	// OK is set only in the one line that a cloud session gives.
	OK *bool `json:"ok"`
}

// block is a text, a tool call or a tool's result.
type block struct {
	Type    string    `json:"type"`
	Text    longText  `json:"text"`
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Input   toolInput `json:"input"`
	CallID  string    `json:"tool_use_id"`
	IsError bool      `json:"is_error"`
	Content longText  `json:"content"`
}

// toolInput holds the arguments that say what a call is about.
type toolInput struct {
	File     longText `json:"file_path"`
	Notebook longText `json:"notebook_path"`
	Command  longText `json:"command"`
	Pattern  longText `json:"pattern"`
}

func (in toolInput) subject() longText {
	for _, value := range []longText{in.File, in.Notebook, in.Command} {
		if len(value) > 0 {
			return value
		}
	}
	return in.Pattern
}

// parseEvent reads a line. A field of an unexpected type is left empty, so that
// a newer client's output still works.
func parseEvent(line []byte) (e event, ok bool) {
	err := json.Unmarshal(line, &e)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	return e, err == nil || mistyped
}

// eachLine gives handle each line, which is valid only during the call. A line
// is held once, however long: the buffer's pages cost memory only when used.
func eachLine(source io.Reader, longest int, handle func(line []byte)) {
	reader := bufio.NewReaderSize(source, 64<<10)
	var long []byte
	for {
		line, err := reader.ReadSlice('\n')
		if full := errors.Is(err, bufio.ErrBufferFull); full || len(long) > 0 {
			if long == nil {
				long = make([]byte, 0, longest)
			}
			if long = append(long, line...); full {
				continue
			}
			line, long = long, long[:0]
		}
		if len(line) > 0 {
			handle(line)
		}
		if err != nil {
			return
		}
	}
}
