package mcpserver

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	"session-bridge/internal/tool"
)

// MaxName bounds a message's id, method and tool name, which answers repeat.
const MaxName = 256

// envelope is the part of a client's message that is read before mcp-go sees it.
type envelope struct {
	ID     json.RawMessage `json:"id"`
	Method mcp.MCPMethod   `json:"method"`
	Params struct {
		Name      string          `json:"name"`
		RequestID json.RawMessage `json:"requestId"`
	} `json:"params"`
}

// readEnvelope leaves a field empty if it is malformed, since mcp-go reports that.
func readEnvelope(message []byte) (e envelope) {
	_ = json.Unmarshal(message, &e)
	return e
}

func (e envelope) isToolCall() bool { return e.Method == mcp.MethodToolsCall && e.ID != nil }

// refusal answers a message with an overlong name. It is nil for any other.
func (e envelope) refusal() mcp.JSONRPCMessage {
	if max(len(e.ID), len(e.Method), len(e.Params.Name)) <= MaxName {
		return nil
	}
	why := fmt.Sprintf("too_large: an id, a method and a tool's name take at most %d bytes each", MaxName)
	return protocolError(e.ID, mcp.INVALID_REQUEST, why)
}

// protocolError has a null id if the given one is missing or unfit.
func protocolError(rawID []byte, code int, message string) mcp.JSONRPCMessage {
	var id mcp.RequestId
	if len(rawID) <= MaxName {
		_ = json.Unmarshal(rawID, &id)
	}
	return mcp.NewJSONRPCError(id, code, message, nil)
}

var tooLarge = fmt.Sprintf("too_large: the request is larger than %d MiB. Put the text in a file, and name that file.",
	tool.MaxRequest>>20)

// edgeID matches an id that comes before or after a message's params. Clients differ in that.
var edgeID = sync.OnceValue(func() *regexp.Regexp {
	const id, other = `\s*"id"\s*:\s*(-?\d+|"(?:[^"\\]|\\.)*")\s*`, `\s*"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*`
	return regexp.MustCompile(`^\s*\{(?:` + other + `,)*` + id + `,|,` + id + `(?:,` + other + `)*\}\s*$`)
})

// idAtEdges finds the id in the two ends of a message that is too large to keep, or gives nil.
func idAtEdges(ends []byte) []byte {
	if match := edgeID().FindSubmatch(ends); match != nil {
		return slices.Concat(match[1], match[2])
	}
	return nil
}
