package modelapi

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// Request is what the client sent to the model for one turn.
type Request struct {
	// SessionID is the client's id for the conversation. Gemini CLI sends none.
	SessionID string
	Model     string
	// Tools names the tools on offer.
	Tools []string
	// Text is all that the model can read: the system prompt, and every
	// message and tool result of the conversation.
	Text string
	// NewText is the text since the last assistant message, without tool results.
	// It includes what hooks and the client itself added.
	NewText string
	// UserText is all that has come in the user's role, without tool results.
	UserText string
	// Results are the tool results since the last assistant message.
	Results []ToolResult
	// LastTool is the last tool that the last assistant message called, or "".
	LastTool string
	Received time.Time
	// Body is the request's JSON, for whatever is not parsed above.
	Body []byte
	// Done is closed when the client gives the request up or the test ends.
	Done <-chan struct{}
}

// ToolResult is the outcome of one tool call, as the model sees it.
type ToolResult struct {
	Tool    string
	Text    string
	IsError bool
}

// ResultText joins the texts of Results.
func (r Request) ResultText() string {
	texts := make([]string, len(r.Results))
	for i, result := range r.Results {
		texts[i] = result.Text
	}
	return strings.Join(texts, "\n")
}

// Brings reports whether text is in NewText or in one of Results.
func (r Request) Brings(text string) bool {
	return strings.Contains(r.NewText, text) || strings.Contains(r.ResultText(), text)
}

// String describes the request for a failed test's log.
func (r Request) String() string {
	const shown = 600
	return fmt.Sprintf("session %s after tool %q: new text ends %q, results %.600q",
		r.SessionID, r.LastTool, r.NewText[max(0, len(r.NewText)-shown):], r.ResultText())
}

type block struct {
	Type      string  `json:"type"`
	Text      string  `json:"text"`
	ID        string  `json:"id"`
	Name      string  `json:"name"`
	ToolUseID string  `json:"tool_use_id"`
	IsError   bool    `json:"is_error"`
	Content   content `json:"content"`
}

// content is a list of blocks, which the API also accepts as a plain string.
type content []block

func (c *content) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*c = content{{Type: "text", Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]block)(c))
}

// text joins the text blocks.
func (c content) text() string {
	var texts []string
	for _, b := range c {
		if b.Type == "text" {
			texts = append(texts, b.Text)
		}
	}
	return strings.Join(texts, "\n")
}

func parseRequest(from *http.Request, body []byte) (Request, error) {
	var wire struct {
		Model    string
		System   content
		Tools    []struct{ Name string }
		Messages []struct {
			Role    string
			Content content
		}
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return Request{}, err
	}
	r := Request{
		SessionID: from.Header.Get("X-Claude-Code-Session-Id"),
		Model:     wire.Model,
		Received:  time.Now(),
		Body:      body,
		Done:      from.Context().Done(),
	}
	for _, tool := range wire.Tools {
		r.Tools = append(r.Tools, tool.Name)
	}

	all := []string{wire.System.text()}
	var fresh []string
	toolOf := map[string]string{}
	for _, message := range wire.Messages {
		text := message.Content.text()
		all = append(all, text)
		if message.Role == "assistant" {
			fresh, r.Results, r.LastTool = nil, nil, ""
		} else if text != "" {
			fresh = append(fresh, text)
		}
		if message.Role == "user" {
			r.UserText += "\n" + text
		}
		for _, b := range message.Content {
			switch b.Type {
			case "tool_use":
				toolOf[b.ID], r.LastTool = b.Name, b.Name
			case "tool_result":
				result := ToolResult{Tool: toolOf[b.ToolUseID], Text: b.Content.text(), IsError: b.IsError}
				r.Results = append(r.Results, result)
				all = append(all, result.Text)
			}
		}
	}
	r.Text, r.NewText = strings.Join(all, "\n"), strings.Join(fresh, "\n")
	return r, nil
}
