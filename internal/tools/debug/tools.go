// Package debug declares the tools for VS Code's own debug sessions.
package debug

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"session-bridge/internal/tool"
	editortools "session-bridge/internal/tools/editor"
	"session-bridge/internal/tools/window"
	"session-bridge/internal/workbench"
)

// Tools declares the debug family.
func Tools(bench *workbench.Bench) []*tool.Tool {
	return []*tool.Tool{
		window.Tool(bench, spec("debug_breakpoints", tool.Write, time.Minute,
			"Add and remove VS Code's breakpoints, and list them all. They also pause a page that browser_launch opens, through its source maps."), breakpoints),
		window.Tool(bench, spec("debug_start", tool.Write, window.LongestCall,
			"Start a debug session in VS Code, and wait for a stop: its reason, stack and locals. The program's output goes to bridge_events."), start),
		window.Tool(bench, spec("debug_control", tool.Write, window.LongestCall, "Step, continue, pause or stop the debugged program, and get where it stops next."), control),
		window.Tool(bench, spec("debug_evaluate", tool.Write, tool.DefaultTimeout, "Evaluate an expression in the debugged program."), evaluate),
		window.Tool(bench, spec("debug_state", tool.Read, window.LongestCall, "VS Code's debug sessions, the user's too, and where one is stopped: reason, stack and locals."), getState),
		window.Tool(bench, spec("debug_variables", tool.Read, tool.DefaultTimeout, "The variables of a stack frame, or the members of an object or scope."), variables),
	}
}

func spec(name string, tier tool.Tier, timeout time.Duration, summary string) tool.Spec {
	s := tool.Spec{Name: name, Family: "debug", Tier: tier, Summary: summary, Timeout: timeout}
	if tier == tool.Read {
		s.Group = tool.GroupDebug
	}
	return s
}

// Which is the argument that picks one of several sessions.
type Which struct {
	Session string `json:"session,omitempty" jsonschema:"An id or name from debug_state. Default: the one that stopped last, else the newest"`
}

type breakpointArguments struct {
	Add []struct {
		File         string `json:"file" min:"1"`
		Line         int    `json:"line" min:"1"`
		Condition    string `json:"condition,omitempty" jsonschema:"Stop only where this expression is true"`
		HitCondition string `json:"hitCondition,omitempty" jsonschema:"Stop only at such a hit, as in >3"`
		LogMessage   string `json:"logMessage,omitempty" jsonschema:"Log this, with {expressions}, and don't stop"`
	} `json:"add,omitempty" max:"100" jsonschema:"Each replaces a breakpoint on its line"`
	Remove []struct {
		File string `json:"file" min:"1"`
		Line int    `json:"line,omitempty" min:"1" jsonschema:"Default: all in the file"`
	} `json:"remove,omitempty" max:"100"`
}

func breakpoints(ctx context.Context, w *workbench.Window, in breakpointArguments) (breakpointList, error) {
	var add, remove []workbench.Breakpoint
	for _, b := range in.Add {
		add = append(add, workbench.Breakpoint{File: b.File, Line: b.Line, Condition: b.Condition, HitCondition: b.HitCondition, LogMessage: b.LogMessage})
	}
	for _, b := range in.Remove {
		remove = append(remove, workbench.Breakpoint{File: b.File, Line: b.Line})
	}
	answer, all, err := window.Watching(ctx, w, func() (workbench.Breakpoints, error) { return w.ChangeBreakpoints(ctx, add, remove) })
	return breakpointList{answer, all}, err
}

type startArguments struct {
	Config      configuration  `json:"config" private:"true" jsonschema:"A name in launch.json, or a configuration such as {\"type\":\"node\",\"program\":\"app.js\"} or {\"type\":\"node-terminal\",\"command\":\"npm test\"}"`
	WaitForStop bool           `json:"waitForStop,omitempty" default:"true" jsonschema:"Wait for a stop or the program's end"`
	Timeout     window.Seconds `json:"timeoutSeconds,omitempty" min:"1" max:"3600" default:"60" jsonschema:"Return after this long. It goes on running"`
}

// configuration is a name or an object.
type configuration struct{ value any }

func (configuration) Schema() *jsonschema.Schema {
	return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "string"}, {Type: "object"}}}
}

func (c *configuration) UnmarshalJSON(data []byte) error {
	err := json.Unmarshal(data, &c.value)
	// A shell's key=value, and some clients, send the object as a string.
	if written, ok := c.value.(string); ok && strings.HasPrefix(written, "{") {
		err = json.Unmarshal([]byte(written), &c.value)
	}
	return err
}

func start(ctx context.Context, w *workbench.Window, in startArguments) (state, error) {
	if !in.WaitForStop {
		in.Timeout = 0
	}
	answer, now, err := window.Watching(ctx, w, func() (workbench.DebugState, error) {
		return w.StartDebugging(ctx, in.Config.value, in.Timeout.Duration())
	})
	return state{answer, now}, err
}

type controlArguments struct {
	Action string `json:"action" enum:"continue,next,stepIn,stepOut,pause,stop"`
	Which
	Timeout window.Seconds `json:"timeoutSeconds,omitempty" min:"0" max:"3600" default:"5" jsonschema:"How long to wait for the next stop"`
}

func control(ctx context.Context, w *workbench.Window, in controlArguments) (state, error) {
	// The end of a session can run a postDebugTask.
	answer, now, err := window.Watching(ctx, w, func() (workbench.DebugState, error) {
		return w.Control(ctx, in.Session, in.Action, in.Timeout.Duration())
	})
	answer.Unsaved = nil
	return state{answer, now}, err
}

type stateArguments struct {
	Which
	Wait window.Seconds `json:"waitSeconds,omitempty" min:"0" max:"3600" jsonschema:"Wait this long for a stop"`
}

func getState(ctx context.Context, w *workbench.Window, in stateArguments) (state, error) {
	now, err := w.DebugState(ctx, in.Session, in.Wait.Duration())
	return state{window.From(w), now}, err
}

// InFrame is the arguments that pick a stack frame.
type InFrame struct {
	Frame int `json:"frame,omitempty" min:"0" max:"10000" jsonschema:"Its number in the stack. Default: 0, the top"`
	Which
}

type variableArguments struct {
	Reference int `json:"reference,omitempty" min:"0" jsonschema:"An object's or a scope's ref. Default: the frame's scopes"`
	editortools.Paging
	InFrame
}

func variables(ctx context.Context, w *workbench.Window, in variableArguments) (scopes, error) {
	found, err := w.Variables(ctx, in.Session, in.Frame, in.Reference, in.Offset)
	return scopes{window.From(w), found}, err
}

type evaluateArguments struct {
	Expression string `json:"expression" min:"1"`
	InFrame
}

func evaluate(ctx context.Context, w *workbench.Window, in evaluateArguments) (value, error) {
	found, err := w.Evaluate(ctx, in.Session, in.Expression, in.Frame)
	return value{window.From(w), found}, err
}
