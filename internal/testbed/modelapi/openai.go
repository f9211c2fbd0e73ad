package modelapi

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strings"
)

// This file has OpenAI's Responses API, which Codex uses, and its Chat Completions, which OpenCode uses.

// allText joins the texts of blocks of any type.
func (c content) allText() string {
	texts := make([]string, len(c))
	for i, b := range c {
		texts[i] = b.Text
	}
	return strings.Join(texts, "\n")
}

// qualified names a tool in a namespace as hooks do, such as mcp__bridge__mesh_ask.
func qualified(namespace, name string) string { return strings.TrimPrefix(namespace+"__"+name, "__") }

type responsesTool struct {
	Type, Name, Description string
	Tools                   []responsesTool
}

func parseResponses(from *http.Request, body []byte) (Request, error) {
	var wire struct {
		Model, Instructions string
		Text                struct{ Format any }
		Tools               []responsesTool
		Input               []struct {
			Type, Role, Name, Namespace string
			CallID                      string `json:"call_id"`
			Content, Output             content
			Tools                       []responsesTool
		}
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return Request{}, err
	}
	h := newHistory(from, body)
	h.SessionID, h.Model, h.all = from.Header.Get("thread-id"), wire.Model, []string{wire.Instructions}
	for _, item := range wire.Input {
		wire.Tools = append(wire.Tools, item.Tools...)
		switch {
		case strings.HasSuffix(item.Type, "_output"):
			h.returned(item.CallID, item.Output.allText())
		case strings.HasSuffix(item.Type, "_call"):
			h.called(item.CallID, qualified(item.Namespace, item.Name))
		default:
			h.said(item.Role, item.Content.allText())
		}
	}
	// A request for a title asks for a format, and counts as one without tools.
	if wire.Text.Format != nil {
		return h.request(), nil
	}
	for _, tool := range wire.Tools {
		if h.all = append(h.all, tool.Description); tool.Tools == nil {
			h.Tools = append(h.Tools, cmp.Or(tool.Name, tool.Type))
		}
		for _, inner := range tool.Tools {
			h.Tools = append(h.Tools, qualified(tool.Name, inner.Name))
		}
	}
	return h.request(), nil
}

// writeResponses makes a call whose Input is a string a call of a free-form tool, such as apply_patch.
func writeResponses(reply Reply, w http.ResponseWriter, _ string) {
	var events []string
	add := func(item object) {
		events = append(events, marshal(object{"type": "response.output_item.done", "item": item}))
	}
	if reply.Text != "" || len(reply.Calls) == 0 {
		add(object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": reply.Text}}})
	}
	for _, call := range reply.Calls {
		item := object{"call_id": "call_" + rand.Text(), "name": call.Name}
		if i := strings.LastIndex(call.Name, "__"); i >= 0 {
			item["namespace"], item["name"] = call.Name[:i], call.Name[i+2:]
		}
		if input, freeForm := call.Input.(string); freeForm {
			item["type"], item["input"] = "custom_tool_call", input
		} else {
			item["type"], item["arguments"] = "function_call", call.arguments()
		}
		add(item)
	}
	writeEvents(w, append(events, marshal(object{"type": "response.completed", "response": object{"id": "resp_" + rand.Text()}}))...)
}

func parseChat(from *http.Request, body []byte) (Request, error) {
	type named struct {
		ID       string
		Function struct{ Name string }
	}
	var wire struct {
		Model    string
		Tools    []named
		Messages []struct {
			Role    string
			Content content
			Calls   []named `json:"tool_calls"`
			CallID  string  `json:"tool_call_id"`
		}
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return Request{}, err
	}
	h := newHistory(from, body)
	h.SessionID, h.Model = from.Header.Get("x-session-affinity"), wire.Model
	for _, tool := range wire.Tools {
		h.Tools = append(h.Tools, tool.Function.Name)
	}
	for _, message := range wire.Messages {
		if message.Role == "tool" {
			h.returned(message.CallID, message.Content.allText())
			continue
		}
		h.said(message.Role, message.Content.allText())
		for _, call := range message.Calls {
			h.called(call.ID, call.Function.Name)
		}
	}
	return h.request(), nil
}

func writeChat(reply Reply, w http.ResponseWriter, _ string) {
	delta, finish := object{"role": "assistant", "content": reply.Text}, "stop"
	var calls []object
	for i, call := range reply.Calls {
		calls = append(calls, object{
			"index": i, "id": "call_" + rand.Text(), "type": "function", "function": object{"name": call.Name, "arguments": call.arguments()},
		})
		delta["tool_calls"], finish = calls, "tool_calls"
	}
	writeEvents(w, marshal(object{"id": rand.Text(), "choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}}), "[DONE]")
}
