package modelapi

import (
	"encoding/json"
	"io"
	"net/http"
)

// This file has the Gemini API.

type geminiContent struct {
	Role  string
	Parts []struct {
		Text             string
		FunctionCall     *struct{ Name string }
		FunctionResponse *struct {
			Name     string
			Response struct{ Output, Error string }
		}
	}
}

func parseGemini(from *http.Request, body []byte) (Request, error) {
	var wire struct {
		SystemInstruction geminiContent
		Contents          []geminiContent
		Tools             []struct{ FunctionDeclarations []struct{ Name string } }
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return Request{}, err
	}
	h := newHistory(from, body)
	for _, group := range wire.Tools {
		for _, tool := range group.FunctionDeclarations {
			h.Tools = append(h.Tools, tool.Name)
		}
	}
	wire.SystemInstruction.Role = "system"
	for _, message := range append([]geminiContent{wire.SystemInstruction}, wire.Contents...) {
		for _, part := range message.Parts {
			switch {
			case part.FunctionCall != nil:
				h.called(part.FunctionCall.Name, part.FunctionCall.Name)
			case part.FunctionResponse != nil:
				h.returned(part.FunctionResponse.Name, part.FunctionResponse.Response.Output+part.FunctionResponse.Response.Error)
			default:
				h.said(message.Role, part.Text)
			}
		}
	}
	return h.request(), nil
}

func writeGemini(reply Reply, w http.ResponseWriter, _ string) { writeEvents(w, geminiAnswer(reply)) }

// writeGeminiWhole answers a side request, which the client repeats without a pause if it fails.
func writeGeminiWhole(reply Reply, w http.ResponseWriter, _ string) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, geminiAnswer(reply)) // a client may hang up
}

func geminiAnswer(reply Reply) string {
	var parts []object
	if reply.Text != "" || len(reply.Calls) == 0 {
		parts = append(parts, object{"text": reply.Text})
	}
	for _, call := range reply.Calls {
		parts = append(parts, object{"functionCall": object{"name": call.Name, "args": json.RawMessage(call.arguments())}})
	}
	return marshal(object{"candidates": []object{{"content": object{"role": "model", "parts": parts}, "finishReason": "STOP"}}})
}
