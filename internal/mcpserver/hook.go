package mcpserver

import (
	"context"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"session-bridge/internal/agent"
	"session-bridge/internal/fault"
	"session-bridge/internal/hooks"
	"session-bridge/internal/text"
)

// hookTool takes the hook events that come with every tool call, which spares each of them a process.
// It is not listed, so the client offers it to no model.
const hookTool = "hook"

// hideHookTool is the server option that keeps hookTool out of the list. A tool filter would also refuse its calls.
func hideHookTool() server.ServerOption {
	callbacks := &server.Hooks{}
	callbacks.AddAfterListTools(func(_ context.Context, _ any, _ *mcp.ListToolsRequest, result *mcp.ListToolsResult) {
		result.Tools = slices.DeleteFunc(slices.Clone(result.Tools), func(t mcp.Tool) bool { return t.Name == hookTool })
	})
	return server.WithHooks(callbacks)
}

// answerHook takes an event as its arguments, and gives what a hook would print as its text.
func (s *Server) answerHook(ctx context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	if ctx = s.withCall(ctx, call); agent.CallOf(ctx).Thread != "" {
		// A follower introduces a thread in this way, so that the server answers peers' calls for it.
		s.app.MeshFor(ctx)
		return mcp.NewToolResultText(""), nil
	}
	event, err := s.app.Agent().ParseEvent(call.Params.RawArguments, s.app.Getenv)
	if err != nil {
		return mcp.NewToolResultError(text.Line(fault.From(err).Message)), nil
	} else if event.Kind != agent.ToolStarting && event.Kind != agent.ToolFinished {
		return mcp.NewToolResultError("only the events of tool calls are answered here"), nil
	}
	// As with a hook's process, a failure must not cost the reply, which may hold a verdict. The trace has it.
	var printed strings.Builder
	_ = hooks.Handle(ctx, s.app, event, &printed)
	return mcp.NewToolResultText(printed.String()), nil
}
