package debug

import (
	"fmt"
	"strings"

	editortools "session-bridge/internal/tools/editor"
	"session-bridge/internal/tools/window"
	"session-bridge/internal/workbench"
)

type breakpointList struct {
	window.Answer
	workbench.Breakpoints
}

func (list breakpointList) Text() string {
	r := list.Report()
	if len(list.Breakpoints.Breakpoints) == 0 {
		r.Line("No breakpoints.")
	}
	for _, b := range list.Breakpoints.Breakpoints {
		line := fmt.Sprintf("%s:%d", r.Rel(b.File), b.Line) + window.Mark(b.Condition != "", " if "+b.Condition) +
			window.Mark(b.HitCondition != "", " at hit "+b.HitCondition) + window.Mark(b.LogMessage != "", " logs "+b.LogMessage)
		switch {
		case !b.Enabled:
			line += " [disabled]"
		case b.Bound != nil && *b.Bound:
			line += " [bound]"
		case b.Bound != nil:
			line += " [unbound: its code is not loaded, or no source map leads to this file]"
		}
		r.Line("%s", line)
	}
	if list.Browser != "" {
		r.Line("%s", list.Browser)
	}
	return r.String()
}

type state struct {
	window.Answer
	workbench.DebugState
}

func (s state) Text() string {
	r := s.Report()
	switch s.State {
	case "stopped":
		writeStop(r, s.Stop)
	case "running":
		r.Line("Running. debug_state with waitSeconds waits for a stop.")
	case "ended":
		r.Line("The debug run has ended.")
		if s.ExitCode != nil {
			r.Line("Its exit code was %d.", *s.ExitCode)
		}
		if s.Output != "" {
			r.Block(s.Output)
		}
	default:
		r.Line("No debug session runs.")
	}
	if len(s.Sessions) > 0 {
		r.Line("Sessions:")
	}
	for _, each := range s.Sessions {
		r.Line("  %s%s %s (%s)%s", window.Mark(each.Child, "  "), each.ID, each.Name, each.Type, window.Mark(each.Stopped, " [stopped]"))
	}
	return r.String()
}

func writeStop(r *editortools.Report, stop *workbench.Stop) {
	r.Line("Stopped: %s", strings.TrimSpace(stop.Reason+" "+stop.Detail))
	for i, frame := range stop.Stack {
		if i > 0 && strings.HasPrefix(frame.File, "<node_internals>") {
			continue
		}
		line := fmt.Sprintf("  #%d %s", i, frame.Name)
		if frame.File != "" {
			line += fmt.Sprintf(" %s:%d", r.Rel(frame.File), frame.Line)
		}
		if i == 0 && stop.Source != "" {
			line += " │ " + stop.Source
		}
		r.Line("%s", line)
	}
	writeScopes(r, stop.Scopes)
}

func writeScopes(r *editortools.Report, all []workbench.Scope) {
	var unread []string
	for _, scope := range all {
		if scope.Variables == nil {
			unread = append(unread, scope.Name+ref(scope.Reference))
			continue
		}
		if scope.Name != "" {
			r.Line("%s", scope.Name)
		} else if len(scope.Variables) == 0 {
			r.Line("No members. A ref lasts only until the program moves.")
		}
		for _, v := range scope.Variables {
			r.Line("  %s = %s%s", v.Name, v.Value, ref(v.Reference))
		}
		if scope.NextOffset > 0 {
			r.Line("  Cut here. debug_variables with reference=%d and offset=%d gives more.", scope.Reference, scope.NextOffset)
		}
	}
	if len(unread) > 0 {
		r.Line("Wider scopes: %s", strings.Join(unread, ", "))
	}
}

func ref(reference int) string {
	if reference == 0 {
		return ""
	}
	return fmt.Sprintf(" [ref %d]", reference)
}

type scopes struct {
	window.Answer
	Scopes []workbench.Scope `json:"scopes"`
}

func (s scopes) Text() string {
	r := s.Report()
	writeScopes(r, s.Scopes)
	return r.String()
}

type value struct {
	window.Answer
	workbench.Variable
}

func (v value) Text() string {
	r := v.Report()
	r.Block(v.Value)
	if v.Reference != 0 {
		r.Line("debug_variables with reference=%d gives its members.", v.Reference)
	}
	return r.String()
}
