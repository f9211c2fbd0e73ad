// Package run declares the tools for VS Code's terminals, tasks and tests.
package run

import (
	"context"

	"session-bridge/internal/tool"
	"session-bridge/internal/tools/window"
	"session-bridge/internal/workbench"
)

// Tools declares the run family.
func Tools(bench *workbench.Bench) []*tool.Tool {
	return []*tool.Tool{
		window.Tool(bench, spec("terminal_run", tool.Write,
			"Run a shell command in a visible VS Code terminal, and get its exit code and the end of its output. For a server, pass until or wait: false; its end is then an event in bridge_events."), runCommand),
		window.Tool(bench, spec("terminal_stop", tool.Write, "End a command or task that bridge started: Ctrl+C, then by force."), stop),
		window.Tool(bench, spec("terminal_history", tool.Read,
			"The commands and tasks that ran in VS Code's terminals, the user's too, with exit codes and last lines. With id, that one's output."), history),
		window.Tool(bench, spec("task_list", tool.Read, "The workspace's tasks: those of tasks.json, and detected npm and tsc ones."), listTasks),
		window.Tool(bench, spec("task_run", tool.Write, "Run a VS Code task, and get its exit code and the end of its output. VS Code saves unsaved files first, and the result names them."), runTask),
		window.Tool(bench, spec("test_run", tool.Write, "Run tests in VS Code's Test Explorer, and get each one's state. VS Code saves unsaved files first, and the result names them."), runTests),
		window.Tool(bench, spec("test_results", tool.Read, "The latest run in VS Code's Test Explorer, failures first."), testResults),
	}
}

func spec(name string, tier tool.Tier, summary string) tool.Spec {
	s := tool.Spec{Name: name, Family: "run", Tier: tier, Summary: summary, Timeout: window.LongestCall}
	if tier == tool.Read {
		s.Group = tool.GroupTerminal
	}
	return s
}

// Waiting is the arguments that say when a call that starts something returns.
type Waiting struct {
	Wait    *bool          `json:"wait,omitempty" jsonschema:"false returns as soon as it has started"`
	Until   string         `json:"until,omitempty" jsonschema:"Return once the output matches this regular expression"`
	Timeout window.Seconds `json:"timeoutSeconds,omitempty" min:"1" max:"3600" default:"60" jsonschema:"Return after this long. It goes on running"`
}

// parsed waits for the end by default, unless there will be none.
func (in Waiting) parsed(endless bool) (workbench.Wait, error) {
	if in.Until == "" && ((in.Wait == nil && endless) || (in.Wait != nil && !*in.Wait)) {
		return workbench.Wait{}, nil
	}
	return workbench.NewWait(in.Timeout.Duration(), in.Until)
}

// begin runs what starts a command or a task.
func begin(ctx context.Context, w *workbench.Window, in Waiting, endless bool, start func(workbench.Wait) (workbench.Outcome, error)) (outcome, error) {
	wait, err := in.parsed(endless)
	if err != nil {
		return outcome{}, err
	}
	answer, ran, err := window.Watching(ctx, w, func() (workbench.Outcome, error) { return start(wait) })
	return outcome{Answer: answer, Outcome: ran, sought: in.Until != ""}, err
}
