// Package hooks answers Claude Code's hook events. A hook never blocks the
// user's work by failing: what goes wrong is at most a line on stderr.
package hooks

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"session-bridge/internal/app"
	"session-bridge/internal/claudecode"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// Event is what Claude Code writes to a hook's stdin.
type Event struct {
	Name         string `json:"hook_event_name"`
	Conversation string `json:"session_id"`
	Folder       string `json:"cwd"`
	// AgentID is set in a subagent.
	AgentID string `json:"agent_id"`
	// Source is why SessionStart fired, and Reason why SessionEnd did.
	Source         string          `json:"source"`
	Reason         string          `json:"reason"`
	Prompt         string          `json:"prompt"`
	ToolName       string          `json:"tool_name"`
	ToolUseID      string          `json:"tool_use_id"`
	ToolInput      json.RawMessage `json:"tool_input"`
	StopHookActive bool            `json:"stop_hook_active"`
}

// ParseEvent reads one event.
func ParseEvent(data []byte) (*Event, error) {
	var event Event
	if err := json.Unmarshal(text.FromFile(data), &event); err != nil || event.Name == "" {
		return nil, fault.New(fault.InvalidArgument, "stdin holds no hook event").WithHint("Claude Code runs this command; it is not for typing.")
	}
	return &event, nil
}

// Woken reports whether a prompt is the client's own notice, and not the user's.
func (e *Event) Woken() bool { return strings.HasPrefix(e.Prompt, "<task-notification>") }

// Reply collects what the handlers of one event have to say.
type Reply struct {
	// Context is added to what the model reads. The client takes 10,000 characters in all.
	Context []string
	// Notices are shown to the user.
	Notices []string

	decision, reason string
	blocked          string
	written          []func(ok bool)
}

// Allow runs the tool call without a dialog, unless it was denied.
func (r *Reply) Allow(reason string) { r.decide("allow", reason) }

// Deny refuses the tool call. The model reads the reason.
func (r *Reply) Deny(reason string) { r.decide("deny", reason) }

func (r *Reply) decide(decision, reason string) {
	if r.decision != "deny" {
		r.decision, r.reason = decision, reason
	}
}

// Handle answers an event on stdout. With nothing to say it writes nothing.
func Handle(ctx context.Context, a *app.App, event *Event, stdout io.Writer) error {
	var reply Reply
	if notice := claudecode.VersionNotice(a.Getenv); notice != "" && event.Name == "SessionStart" {
		reply.Notices = append(reply.Notices, notice)
	}
	approve(a, event, &reply)
	editorHooks(ctx, a, event, &reply)
	meshErr := meshHooks(ctx, a, event, &reply)
	err := reply.write(event, stdout)
	for _, written := range reply.written {
		written(err == nil)
	}
	return errors.Join(err, meshErr)
}

func (r *Reply) write(event *Event, stdout io.Writer) error {
	output, specific := map[string]any{}, map[string]string{}
	if len(r.Context) > 0 {
		specific["additionalContext"] = strings.Join(r.Context, "\n\n")
	}
	if r.decision != "" {
		specific["permissionDecision"], specific["permissionDecisionReason"] = r.decision, r.reason
	}
	if len(specific) > 0 {
		specific["hookEventName"] = event.Name
		output["hookSpecificOutput"] = specific
	}
	if r.blocked != "" {
		output["decision"], output["reason"] = "block", r.blocked
	}
	if len(r.Notices) > 0 {
		output["systemMessage"] = strings.Join(r.Notices, "\n")
	}
	if len(output) == 0 {
		return nil
	}
	return json.NewEncoder(stdout).Encode(output)
}
