// Package window holds what the families run, debug and vscode share: each of their tools needs a VS Code window.
package window

import (
	"context"
	"time"

	"session-bridge/internal/editor"
	"session-bridge/internal/tool"
	editortools "session-bridge/internal/tools/editor"
	"session-bridge/internal/workbench"
)

// Tool declares a tool whose handler is given the window.
func Tool[In any, Out tool.Result](bench *workbench.Bench, spec tool.Spec, handle func(context.Context, *workbench.Window, In) (Out, error)) *tool.Tool {
	return tool.New(spec, func(ctx context.Context, _ *tool.Call, in In) (out Out, err error) {
		w, err := bench.Open(ctx, spec.Name)
		if err != nil {
			return out, err
		}
		defer w.Close()
		return handle(ctx, w, in)
	})
}

// Seconds is an argument that says how long to wait.
type Seconds float64

// Duration converts it.
func (s Seconds) Duration() time.Duration { return time.Duration(float64(s) * float64(time.Second)) }

// LongestCall is the Timeout of a tool that waits: the most that can be asked for, with time to start and to answer.
const LongestCall = time.Hour + 2*time.Minute

// Answer is the part of a result that says who answered, and what became of the user's unsaved work.
type Answer struct {
	editor.Origin
	workbench.Saves
}

// From is the Answer of a call that saves nothing.
func From(w *workbench.Window) Answer { return Answer{Origin: w.Origin()} }

// Watching runs work, before which VS Code may save files.
func Watching[T any](ctx context.Context, w *workbench.Window, work func() (T, error)) (answer Answer, result T, err error) {
	answer = From(w)
	answer.Saves, err = w.WatchingSaves(ctx, func() (err error) {
		result, err = work()
		return err
	})
	return answer, result, err
}

// Report starts a result's text with the unsaved work, which no cut may hide.
func (a Answer) Report() *editortools.Report {
	r := editortools.NewReport(a.Origin)
	r.Files("VS Code saved the user's unsaved changes in", a.Saved)
	r.Files("Unsaved changes, which programs don't see, are in", a.Unsaved)
	return r
}

// Mark is a part of a line that appears only where it applies.
func Mark(applies bool, mark string) string {
	if applies {
		return mark
	}
	return ""
}
