package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"session-bridge/internal/approval"
	"session-bridge/internal/config"
	"session-bridge/internal/fault"
	"session-bridge/internal/tool"
)

const (
	approvalID    = "approval"
	rememberField = "remember"
	confirmField  = "allow"
)

// consent gets the user's approval of one call.
type consent struct {
	server *Server
	call   *mcp.CallToolRequest
	// question is the result that makes the client ask its user, and then call again.
	question *mcp.CallToolResult
}

func (c *consent) approve(ctx context.Context, t *tool.Tool, arguments json.RawMessage) error {
	a, caller := c.server.app, clientOf(ctx)
	// A client that approves calls may do so by a rule, so for some only its dialog counts.
	needsPerson := t.AsksPerson(arguments)
	// A setting of "ask" is not in the list by which some clients ask, and their own rules may lift the dialog.
	permission, _ := t.Permission(a.Settings())
	needsDialog := needsPerson || (c.server.limits.FixedApprovals && permission == config.Ask)
	if a.ClientApproves && !needsDialog {
		return nil
	}
	// A dialog may be reported only after our form has gone out. The answer to the form is then the later word.
	if needsDialog && a.MeshFor(ctx).UserWasAsked(t.Name, string(arguments)) && c.formAnswer() == nil {
		return nil
	}
	ask := a.AskInEditor
	switch {
	case a.EditorApproves, !caller.showsForms():
	case caller.stateless:
		ask = c.elicitByResult
	default:
		ask = c.elicitByRequest
	}
	question := approval.Question{Client: cmp.Or(caller.name, "an MCP client"), Session: caller.session, Tool: t.Name, Arguments: arguments}
	question.EachTime = needsPerson
	return a.Approvals().Pass(ctx, question, func(ctx context.Context, q approval.Question) (approval.Answer, error) {
		q.Effect = t.Preview(ctx, arguments)
		return ask(ctx, q)
	})
}

func (c *consent) elicitByRequest(ctx context.Context, q approval.Question) (approval.Answer, error) {
	result, err := c.server.mcp.RequestElicitation(ctx, mcp.ElicitationRequest{
		Request: mcp.Request{Method: string(mcp.MethodElicitationCreate)}, Params: form(q),
	})
	if err != nil {
		return approval.Refused, fault.New(fault.Denied, "the client could not ask for approval of %s: %w", q.Tool, err).
			WithHint("Nothing was run. The user can start the server with --approvals editor, to be asked there.")
	}
	return answerOf(q, result), nil
}

// elicitByResult serves the stateless protocol, in which a server sends no requests.
func (c *consent) elicitByResult(_ context.Context, q approval.Question) (approval.Answer, error) {
	if result := c.formAnswer(); result != nil {
		return answerOf(q, result), nil
	}
	c.question = server.NewInputRequestBuilder(q.Tool).Elicit(approvalID, form(q)).ToolResult()
	return approval.Refused, tool.ErrAsking
}

// formAnswer is nil unless the client has repeated the call with its user's answer.
func (c *consent) formAnswer() *mcp.ElicitationResult {
	return server.ElicitationResponse(c.call.Params.InputResponses, approvalID)
}

func form(q approval.Question) mcp.ElicitationParams {
	schema := map[string]any{"type": "object", "properties": map[string]any{
		rememberField: map[string]any{"type": "boolean", "title": "Allow for this session", "default": false},
	}}
	if q.EachTime {
		// A client that is set to approve everything accepts a form by itself, unless there is something to fill in.
		schema["properties"] = map[string]any{confirmField: map[string]any{"type": "boolean", "title": "Allow this"}}
		schema["required"] = []string{confirmField}
	}
	return mcp.ElicitationParams{Message: q.Title() + "\n" + q.Detail(), RequestedSchema: schema}
}

func answerOf(q approval.Question, result *mcp.ElicitationResult) approval.Answer {
	if result == nil || result.Action != mcp.ElicitationResponseActionAccept {
		return approval.Refused
	}
	switch fields, _ := result.Content.(map[string]any); {
	case q.EachTime && fields[confirmField] != true:
		return approval.Refused
	case fields[rememberField] == true:
		return approval.ForSession
	}
	return approval.Once
}

// client is what a request shows of its sender, in either generation of the protocol.
type client struct {
	name, session string
	stateless     bool
	elicitation   *mcp.ElicitationCapability
}

func clientOf(ctx context.Context) (found client) {
	if info := server.RequestProtocolInfoFromContext(ctx); info != nil && info.Modern {
		found.stateless = true
		if info.ClientInfo != nil {
			found.name, found.session = info.ClientInfo.Name, info.ClientInfo.Name
		}
		if info.ClientCapabilities != nil {
			found.elicitation = info.ClientCapabilities.Elicitation
		}
	} else if session, ok := server.ClientSessionFromContext(ctx).(server.SessionWithClientInfo); ok {
		found = client{name: session.GetClientInfo().Name, session: session.SessionID(), elicitation: session.GetClientCapabilities().Elicitation}
	}
	return found
}

// showsForms is false for a client that can only open a URL. One that names no mode has forms.
func (c client) showsForms() bool {
	return c.elicitation != nil && (c.elicitation.Form != nil || c.elicitation.URL == nil)
}
