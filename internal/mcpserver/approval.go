package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
	"session-bridge/internal/tool"
)

const approvalID = "approval"

// approval gets the user's consent to one call.
type approval struct {
	server *Server
	call   *mcp.CallToolRequest
	// question is the result that makes the client ask its user, and then call again.
	question *mcp.CallToolResult
}

func (a *approval) approve(ctx context.Context, t *tool.Tool, arguments json.RawMessage) error {
	if a.server.app.ClientApproves {
		return nil
	}
	if !canElicit(ctx) {
		return tool.ErrNobodyToAsk
	}
	switch answer := server.ElicitationResponse(a.call.Params.InputResponses, approvalID); {
	case answer == nil:
		a.question = server.NewInputRequestBuilder(t.Name).Elicit(approvalID, mcp.ElicitationParams{
			Message:         fmt.Sprintf("Allow %s?\n%s", t.Name, text.Excerpt(string(arguments), 2000)),
			RequestedSchema: map[string]any{"type": "object", "properties": map[string]any{}},
		}).ToolResult()
		return tool.ErrAsking
	case answer.Action != mcp.ElicitationResponseActionAccept:
		return fault.New(fault.Denied, "the user did not approve %s", t.Name).WithHint("Nothing was run. Ask the user how to go on.")
	}
	return nil
}

func canElicit(ctx context.Context) bool {
	if info := server.RequestProtocolInfoFromContext(ctx); info != nil && info.Modern {
		return info.ClientCapabilities != nil && info.ClientCapabilities.Elicitation != nil
	}
	session, ok := server.ClientSessionFromContext(ctx).(server.SessionWithClientInfo)
	return ok && session.GetClientCapabilities().Elicitation != nil
}
