package workbench

import (
	"cmp"
	"context"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
	"session-bridge/internal/workspace"
)

const (
	stackDepth   = 20
	variablePage = 50
	// Sizes in bytes: of a value in a list, of an evaluated one, and of a source file that is read for a line.
	valueExcerpt = 200
	valueLimit   = 10000
	sourceLimit  = 8 << 20
)

// Stop is a stopped program.
type Stop struct {
	Session string  `json:"session"`
	Reason  string  `json:"reason"`
	Detail  string  `json:"detail,omitempty"`
	Stack   []Frame `json:"stack"`
	// Source is the top frame's line, as it is on disk.
	Source string  `json:"source,omitempty"`
	Scopes []Scope `json:"scopes"`
}

// Frame is one call on the stack.
type Frame struct {
	Name string `json:"name"`
	// File is a real path, or the debugger's name for code that has none.
	File string `json:"file,omitempty"`
	Line int    `json:"line"`
}

// Scope is a frame's scope, or an object. Variables is nil unless it was read.
type Scope struct {
	Name      string     `json:"name"`
	Reference int        `json:"reference"`
	Variables []Variable `json:"variables"`
	// NextOffset is where a list that was cut goes on.
	NextOffset int `json:"nextOffset,omitempty"`
}

// Variable is a value. Reference, if not 0, leads to its members until the program moves.
type Variable struct {
	Name      string `json:"name"`
	Value     string `json:"value"`
	Type      string `json:"type,omitempty"`
	Reference int    `json:"reference,omitempty"`
}

type stackFrame struct {
	ID, Line         int
	Name             string
	PresentationHint string
	Source           struct{ Name, Path string }
}

func (w *Window) stack(ctx context.Context, s session, depth int) ([]stackFrame, error) {
	trace, err := request[struct{ StackFrames []stackFrame }](ctx, w, s, "stackTrace", object{"threadId": s.Stop.ThreadID, "startFrame": 0, "levels": depth})
	return trace.StackFrames[:min(depth, len(trace.StackFrames))], err
}

func (w *Window) inspect(ctx context.Context, s session) (*Stop, error) {
	frames, err := w.stack(ctx, s, stackDepth)
	stop := &Stop{Session: s.short(), Reason: s.Stop.Reason, Detail: text.Head(s.Stop.Text, 1000), Stack: []Frame{}, Scopes: []Scope{}}
	if err != nil || len(frames) == 0 {
		return stop, hinted(err, "The program may have moved on. Call debug_state.")
	}
	for _, frame := range frames {
		stop.Stack = append(stop.Stack, Frame{Name: text.Head(frame.Name, valueExcerpt), File: fileOf(cmp.Or(frame.Source.Path, frame.Source.Name)), Line: frame.Line})
	}
	if s.Stop.Reason == "exception" {
		// Not every adapter has this request.
		thrown, _ := request[struct{ ExceptionID, Description string }](ctx, w, s, "exceptionInfo", object{"threadId": s.Stop.ThreadID})
		stop.Detail = cmp.Or(text.Head(strings.TrimSpace(thrown.ExceptionID+" "+thrown.Description), 1000), stop.Detail)
	}
	stop.Source = w.sourceLine(stop.Stack[0])
	stop.Scopes, err = w.scopes(ctx, s, frames[0].ID)
	return stop, err
}

// fileOf undoes the URL that a remote window makes of a path.
func fileOf(source string) string {
	if parsed, err := url.Parse(source); err == nil && (parsed.Scheme == "vscode-remote" || parsed.Scheme == "file") {
		source = parsed.Path
	}
	if filepath.IsAbs(source) {
		return workspace.Real(source)
	}
	return text.Head(source, valueExcerpt)
}

func (w *Window) sourceLine(frame Frame) string {
	if !filepath.IsAbs(frame.File) || !w.space.Allows(frame.File) {
		return ""
	}
	data, _ := statedir.ReadFile(frame.File, sourceLimit)
	if lines := strings.Split(string(data), "\n"); frame.Line >= 1 && frame.Line <= len(lines) {
		return text.Head(strings.TrimSpace(lines[frame.Line-1]), valueExcerpt)
	}
	return ""
}

// scopes reads a frame's scopes from the innermost to the function's own, and only names the wider ones.
func (w *Window) scopes(ctx context.Context, s session, frame int) ([]Scope, error) {
	type scope struct {
		Name, PresentationHint string
		VariablesReference     int
		Expensive              bool
	}
	found, err := request[struct{ Scopes []scope }](ctx, w, s, "scopes", object{"frameId": frame})
	own := max(slices.IndexFunc(found.Scopes, func(s scope) bool { return strings.HasPrefix(s.Name, "Local") }), 0)
	scopes := []Scope{}
	for i, each := range found.Scopes {
		read := Scope{Reference: each.VariablesReference}
		if (i <= own || each.PresentationHint == "locals") && !each.Expensive && err == nil {
			read, err = w.members(ctx, s, each.VariablesReference, 0)
		}
		read.Name = each.Name
		scopes = append(scopes, read)
	}
	return scopes, err
}

func (w *Window) members(ctx context.Context, s session, reference, offset int) (Scope, error) {
	found, err := request[struct {
		Variables []struct {
			Name, Value, Type  string
			VariablesReference int
			PresentationHint   struct{ Lazy bool }
		}
	}](ctx, w, s, "variables", object{"variablesReference": reference})
	scope := Scope{Reference: reference, Variables: []Variable{}}
	rest := found.Variables[min(offset, len(found.Variables)):]
	if len(rest) > variablePage {
		rest, scope.NextOffset = rest[:variablePage], offset+variablePage
	}
	for _, v := range rest {
		// Expanding a getter would run the program's code, which a read must not.
		if v.PresentationHint.Lazy {
			v.Value, v.VariablesReference = "(a getter: debug_evaluate runs it)", 0
		}
		// js-debug gives a function's whole source.
		if signature, _, long := strings.Cut(v.Value, "\n"); long && strings.HasPrefix(signature, "ƒ ") {
			v.Value = signature + " …"
		}
		scope.Variables = append(scope.Variables, Variable{Name: text.Clip(v.Name, valueExcerpt), Value: text.Clip(v.Value, valueExcerpt), Type: text.Clip(v.Type, valueExcerpt), Reference: v.VariablesReference})
	}
	return scope, err
}

// frameID is the adapter's id for a place in the stack, counted from 0 at the top.
func (w *Window) frameID(ctx context.Context, s session, index int) (int, error) {
	frames, err := w.stack(ctx, s, index+1)
	if err != nil {
		return 0, err
	} else if index >= len(frames) {
		return 0, fault.New(fault.InvalidRange, "the stack has %s", text.Count(len(frames), "frame")).WithHint("Frames count from 0. debug_state lists them.")
	}
	return frames[index].ID, nil
}

// Variables returns the members of a reference from an offset on, or with 0 a frame's scopes.
func (w *Window) Variables(ctx context.Context, name string, frame, reference, offset int) ([]Scope, error) {
	if reference != 0 {
		s, _, err := w.chosen(ctx, name)
		if err != nil {
			return nil, err
		}
		scope, err := w.members(ctx, s, reference, offset)
		return []Scope{scope}, hinted(err, "A reference lasts until the program moves. debug_state gives fresh ones.")
	}
	s, err := w.stoppedSession(ctx, name)
	if err != nil {
		return nil, err
	}
	id, err := w.frameID(ctx, s, frame)
	if err != nil {
		return nil, err
	}
	return w.scopes(ctx, s, id)
}

// Evaluate runs an expression in a frame of a stopped program, or globally in a running one.
func (w *Window) Evaluate(ctx context.Context, name, expression string, frame int) (Variable, error) {
	s, _, err := w.chosen(ctx, name)
	if err != nil {
		return Variable{}, err
	}
	args := object{"expression": expression, "context": "watch"}
	if s.stopped() {
		if args["frameId"], err = w.frameID(ctx, s, frame); err != nil {
			return Variable{}, err
		}
	}
	value, err := request[struct {
		Result, Type       string
		VariablesReference int
	}](ctx, w, s, "evaluate", args)
	return Variable{Value: text.Clip(value.Result, valueLimit), Type: text.Clip(value.Type, valueExcerpt), Reference: value.VariablesReference},
		hinted(err, "debug_variables shows what is in scope.")
}
