// Package mcpserver serves the tools over MCP. It is the only importer of mcp-go.
package mcpserver

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"session-bridge/internal/agent"
	"session-bridge/internal/app"
	"session-bridge/internal/chat"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
	"session-bridge/internal/tool"
)

// Server serves an App's tools over MCP.
type Server struct {
	app   *app.App
	mcp   *server.MCPServer
	calls *calls
	// limits are those of the agent that has started the server, if one has.
	limits agent.Limits
}

// New offers the tools of the named families, or all of them if none is named.
func New(a *app.App, families []string) (*Server, error) {
	postponeCollection()
	offered, err := selectTools(a.Runner().Tools, families)
	if err != nil {
		return nil, err
	}
	s := &Server{app: a, calls: newCalls()}
	if a.Agent() != nil {
		s.limits = a.Agent().Limits()
	}
	s.calls.resultsAreFinal = s.limits.CancelsFinishedCalls
	options := []server.ServerOption{server.WithToolCapabilities(false), server.WithElicitation(), hideHookTool()}
	if !s.limits.OwnInstructions && (len(families) == 0 || slices.Contains(families, "mesh")) {
		options = append(options, server.WithInstructions(app.Instructions))
	}
	s.mcp = server.NewMCPServer("bridge", app.Version, options...)
	var described []server.ServerTool
	for _, t := range offered {
		described = append(described, server.ServerTool{Tool: describe(t), Handler: s.handler(t)})
	}
	if a.Agent() != nil {
		described = append(described, server.ServerTool{Tool: mcp.NewTool(hookTool), Handler: s.answerHook})
	}
	s.mcp.AddTools(described...)
	return s, nil
}

// postponeCollection holds the garbage collector back while the client waits for the tool list.
// The schemas make a few megabytes of garbage, and collecting it takes a quarter of the start.
var postponeCollection = sync.OnceFunc(func() {
	usual := debug.SetGCPercent(-1)
	time.AfterFunc(100*time.Millisecond, func() { debug.SetGCPercent(usual) })
})

func selectTools(all []*tool.Tool, families []string) ([]*tool.Tool, error) {
	var known []string
	var selected []*tool.Tool
	for _, t := range all {
		if !slices.Contains(known, t.Family) {
			known = append(known, t.Family)
		}
		if len(families) == 0 || slices.Contains(families, t.Family) {
			selected = append(selected, t)
		}
	}
	for _, family := range families {
		if !slices.Contains(known, family) {
			return nil, fault.New(fault.Usage, "there is no family of tools named %q", family).
				WithHint("%sThe families are %s.", text.DidYouMean(family, known), strings.Join(known, ", "))
		}
	}
	return selected, nil
}

func describe(t *tool.Tool) mcp.Tool {
	schema, _ := json.Marshal(encodable(t.Schema()))
	described := mcp.NewToolWithRawSchema(t.Name, t.Summary, schema)
	// Plan mode runs a tool only with readOnlyHint, and asking a peer changes nothing of the user's.
	described.Annotations = mcp.ToolAnnotation{ReadOnlyHint: new(!t.NeedsApproval())}
	if t.AlwaysLoad {
		described.Meta = &mcp.Meta{AdditionalFields: map[string]any{"anthropic/alwaysLoad": true}}
	}
	return described
}

func (s *Server) handler(t *tool.Tool) server.ToolHandlerFunc {
	return func(ctx context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		consent := &consent{server: s, call: &call}
		request := tool.Request{Tool: t.Name, Arguments: withinCallLimit(t, call.Params.RawArguments, s.limits.Call), Via: "mcp", Approve: consent.approve}
		ctx = s.withCall(ctx, call)
		request.ToolUseID = agent.CallOf(ctx).ID
		if meta := call.Params.Meta; meta != nil {
			request.Progress = s.progress(ctx, meta.ProgressToken)
		}
		output, err := s.app.Runner().Run(ctx, request)
		if consent.question != nil {
			return consent.question, nil
		}
		if err == nil {
			err = watchOutput(ctx, output)
		}
		if err != nil {
			return failure(t, fault.From(err)), nil
		}
		result := success(t, output)
		if editing, ok := output.Result.(chat.Editing); ok && len(editing.ChangedFiles()) > 0 {
			for _, notice := range s.app.MeshFor(ctx).Edited(ctx, editing.ChangedFiles()) {
				result.Content = append(result.Content, mcp.NewTextContent(notice))
			}
		}
		return result, nil
	}
}

// withCall adds to a context what the agent says about the call.
func (s *Server) withCall(ctx context.Context, call mcp.CallToolRequest) context.Context {
	if reader, ok := s.app.Agent().(agent.CallReader); ok && call.Params.Meta != nil {
		return agent.WithCall(ctx, reader.ReadCall(call.Params.Meta.AdditionalFields))
	}
	return ctx
}

func (s *Server) progress(ctx context.Context, token mcp.ProgressToken) func(string) {
	if token == nil {
		return nil
	}
	var steps atomic.Int64
	return func(message string) {
		_ = s.mcp.SendNotificationToClient(ctx, "notifications/progress", map[string]any{"progressToken": token, "progress": steps.Add(1), "message": text.Line(message)})
	}
}

func success(t *tool.Tool, output *tool.Output) *mcp.CallToolResult {
	result := mcp.NewToolResultText(output.Text())
	for _, image := range output.Images() {
		result.Content = append(result.Content, mcp.NewImageContent(base64.StdEncoding.EncodeToString(image.Data), image.MIMEType))
	}
	if t.Structured {
		result.StructuredContent = output.Result
	}
	if editing, ok := output.Result.(chat.Editing); ok && len(editing.ChangedFiles()) > 0 {
		result.Meta = &mcp.Meta{AdditionalFields: map[string]any{chat.EditedKey: editing.ChangedFiles()}}
	}
	return result
}

func failure(t *tool.Tool, err *fault.Error) *mcp.CallToolResult {
	result := mcp.NewToolResultError(tool.Cap(text.ForModel(err.Text())))
	if t.Failure != nil {
		result.StructuredContent = t.Failure(err)
	}
	return result
}
