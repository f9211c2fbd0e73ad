package run

import (
	"context"
	"fmt"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
	"session-bridge/internal/tool"
	editortools "session-bridge/internal/tools/editor"
	"session-bridge/internal/tools/window"
	"session-bridge/internal/workbench"
)

type commandArguments struct {
	Command string `json:"command" min:"1" max:"16000" jsonschema:"For the user's shell. It may have several lines"`
	Cwd     string `json:"cwd,omitempty" jsonschema:"A folder in the workspace. Default: the session's"`
	Waiting
}

func runCommand(ctx context.Context, w *workbench.Window, in commandArguments) (outcome, error) {
	return begin(ctx, w, in.Waiting, false, func(wait workbench.Wait) (workbench.Outcome, error) {
		return w.RunCommand(ctx, in.Command, in.Cwd, wait)
	})
}

type stopArguments struct {
	ID string `json:"id" min:"1" jsonschema:"From terminal_run, task_run or terminal_history"`
}

func stop(ctx context.Context, w *workbench.Window, in stopArguments) (outcome, error) {
	stopped, err := w.StopRun(ctx, in.ID)
	return outcome{Answer: window.From(w), Outcome: stopped}, err
}

type historyArguments struct {
	ID    string         `json:"id,omitempty" jsonschema:"One command or task. Default: list them"`
	After *int           `json:"after,omitempty" min:"0" jsonschema:"The cursor from the last call, for only what is newer. With id, 0 reads from the start; the default is the end"`
	Wait  window.Seconds `json:"waitSeconds,omitempty" min:"0" max:"3600" jsonschema:"With id: wait this long for its end, or for until"`
	Until string         `json:"until,omitempty" jsonschema:"With id: a regular expression for the output after the cursor"`
}

func history(ctx context.Context, w *workbench.Window, in historyArguments) (tool.Result, error) {
	if in.ID != "" {
		wait, err := workbench.NewWait(in.Wait.Duration(), in.Until)
		if err != nil {
			return nil, err
		}
		read, err := w.AwaitRun(ctx, in.ID, in.After, wait)
		return outcome{Answer: window.From(w), Outcome: read, sought: in.Until != "", after: in.After}, err
	}
	if in.Wait != 0 || in.Until != "" {
		return nil, fault.New(fault.InvalidArgument, "waitSeconds and until need an id").WithHint("Leave them out to list the ids.")
	}
	if in.After == nil {
		in.After = new(0)
	}
	found, err := w.History(ctx, *in.After)
	return runs{window.From(w), found}, err
}

type outcome struct {
	window.Answer
	workbench.Outcome
	// sought says that there was a pattern, and after where the output was to start.
	sought bool
	after  *int
}

func (o outcome) Text() string {
	r := o.Report()
	r.Line("%s %s.", o.ID, status(o.Run))
	if o.Matched {
		r.Line("The output matched until.")
	} else if o.sought {
		r.Line("The output has not matched until.")
	}
	if skipped := o.From; o.after == nil && skipped > 0 {
		r.Line("This is the end of %d characters. terminal_history with id and after=0 reads all that is kept.", o.Length)
	} else if o.after != nil && skipped > *o.after {
		r.Line("%d characters after the cursor are no longer kept.", skipped-*o.after)
	}
	output(r, o.Run)
	if o.To < o.Length {
		r.Line("Cut here. after=%d gives more.", o.To)
	} else if o.Running {
		r.Line("terminal_history with id=%s and after=%d reads on, and terminal_stop ends it.", o.ID, o.To)
	}
	return r.String()
}

func status(run workbench.Run) string {
	took := text.Duration(max((time.Duration(run.DurationMS) * time.Millisecond).Round(100*time.Millisecond), 100*time.Millisecond))
	switch {
	case run.Running:
		return "is still running after " + took
	case run.Stopped:
		return "was stopped after " + took
	case run.ExitCode == nil:
		return "ended without an exit code after " + took
	}
	return fmt.Sprintf("exited with code %d after %s", *run.ExitCode, took)
}

func output(r *editortools.Report, run workbench.Run) {
	if run.Note != "" {
		r.Line("%s", run.Note)
	}
	switch {
	case run.Captured == "none" && !run.Running:
		r.Line("Output was not captured: VS Code reported none, as happens with a very quick command. The user can still see it.")
	case run.Output == "" && run.Running:
		r.Line("No output yet.")
	case run.Output == "":
		r.Line("No output.")
	case run.Captured == "partial":
		r.Line("The start of the output may not have been captured.")
		fallthrough
	default:
		r.Block(run.Output)
	}
}

type runs struct {
	window.Answer
	workbench.History
}

func (h runs) Text() string {
	r := h.Report()
	if len(h.Runs) == 0 {
		r.Line("No commands. Only those since the window opened are known, in shells with VS Code's shell integration.")
	} else if h.Older > 0 {
		r.Line("%s left out.", text.Count(h.Older, "older command"))
	}
	for _, run := range h.Runs {
		r.Line("%s %s %s by %s: %s", run.ID, run.StartedAt.Local().Format(time.TimeOnly), run.Kind, run.By, text.Excerpt(run.Command, 300))
		r.Line("It %s.%s", status(run), window.Mark(run.From > 0, " Its last lines (id gives more):"))
		output(r, run)
	}
	r.Line("For newer ones pass after=%d.", h.Cursor)
	return r.String()
}
