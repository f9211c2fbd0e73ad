package modelapi

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

// dialect is one vendor's form of requests and replies.
type dialect struct {
	parse func(from *http.Request, body []byte) (Request, error)
	write func(reply Reply, w http.ResponseWriter, model string)
}

// dialectOf goes by a request's path.
func dialectOf(path string) (dialect, bool) {
	switch {
	case path == "/v1/messages":
		return dialect{parseRequest, Reply.write}, true
	case path == "/responses":
		return dialect{parseResponses, writeResponses}, true
	case path == "/chat/completions":
		return dialect{parseChat, writeChat}, true
	case strings.HasSuffix(path, ":streamGenerateContent"):
		return dialect{parseGemini, writeGemini}, true
	case strings.HasSuffix(path, ":generateContent"):
		return dialect{parseGemini, writeGeminiWhole}, true
	}
	return dialect{}, false
}

// history fills a Request in from a conversation's messages, oldest first.
type history struct {
	Request

	all, fresh, users []string
	toolOf            map[string]string
}

func newHistory(from *http.Request, body []byte) *history {
	return &history{Request: Request{Received: time.Now(), Body: body, Done: from.Context().Done()}, toolOf: map[string]string{}}
}

func (h *history) said(role, text string) {
	h.all = append(h.all, text)
	switch role {
	case "assistant", "model":
		h.fresh, h.Results, h.LastTool = nil, nil, ""
		return
	case "user":
		h.users = append(h.users, text)
	}
	h.fresh = append(h.fresh, text)
}

func (h *history) called(id, tool string) {
	h.fresh, h.Results = nil, nil
	h.toolOf[id], h.LastTool = tool, tool
}

func (h *history) returned(id, text string) {
	h.all, h.Results = append(h.all, text), append(h.Results, ToolResult{Tool: h.toolOf[id], Text: text})
}

func (h *history) request() Request {
	h.Text, h.NewText, h.UserText = strings.Join(h.all, "\n"), strings.Join(h.fresh, "\n"), strings.Join(h.users, "\n")
	return h.Request
}

// writeEvents sends a stream of unnamed events.
func writeEvents(w http.ResponseWriter, events ...string) {
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprint(w, "data: "+strings.Join(events, "\n\ndata: ")+"\n\n") // a client may hang up
}

// arguments is a call's input as JSON.
func (c ToolCall) arguments() string {
	if input := marshal(c.Input); input != "null" {
		return input
	}
	return "{}"
}
