package run

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	editortools "session-bridge/internal/tools/editor"
	"session-bridge/internal/tools/window"
	"session-bridge/internal/workbench"
)

// testPage is how many bytes of names and messages a result holds.
const testPage = 12000

type testArguments struct {
	File    string         `json:"file,omitempty" jsonschema:"A file or a folder. Default: the workspace"`
	Timeout window.Seconds `json:"timeoutSeconds,omitempty" min:"1" max:"3600" default:"120" jsonschema:"Return after this long. The run goes on"`
}

func runTests(ctx context.Context, w *workbench.Window, in testArguments) (testRun, error) {
	answer, run, err := window.Watching(ctx, w, func() (workbench.TestRun, error) { return w.RunTests(ctx, in.File, in.Timeout.Duration()) })
	return paged(answer, run, 0), err
}

type resultArguments struct {
	Wait window.Seconds `json:"waitSeconds,omitempty" min:"0" max:"3600" jsonschema:"Wait this long for a run that test_run started"`
	editortools.Paging
}

func testResults(ctx context.Context, w *workbench.Window, in resultArguments) (testRun, error) {
	run, err := w.TestResults(ctx, in.Wait.Duration())
	return paged(window.From(w), run, in.Offset), err
}

type testRun struct {
	window.Answer
	workbench.TestRun
	// Counts has the number of tests in each state, on all pages.
	Counts     map[string]int `json:"counts"`
	NextOffset int            `json:"nextOffset,omitempty"`
}

func paged(answer window.Answer, run workbench.TestRun, offset int) testRun {
	page := testRun{Answer: answer, TestRun: run, Counts: map[string]int{}}
	for _, test := range run.Tests {
		page.Counts[test.State]++
	}
	page.Tests = run.Tests[min(offset, len(run.Tests)):]
	size := 0
	for i, test := range page.Tests {
		if size += len(test.Name) + len(test.File) + len(test.Message); size > testPage && i > 0 {
			page.Tests, page.NextOffset = page.Tests[:i], offset+i
			break
		}
	}
	return page
}

func (run testRun) Text() string {
	r := run.Report()
	if run.Running {
		r.Line("The tests are still running. test_results with waitSeconds waits for them.")
		r.Files("If they have not begun, VS Code may yet save", run.Unsaved)
		return r.String()
	}
	var counts []string
	for _, state := range slices.Sorted(maps.Keys(run.Counts)) {
		counts = append(counts, fmt.Sprintf("%d %s", run.Counts[state], state))
	}
	if len(counts) == 0 {
		counts = []string{"no test reported a state"}
	}
	r.Line("The run ended at %s: %s.", run.CompletedAt.Local().Format(time.DateTime), strings.Join(counts, ", "))
	if !run.HasMessages && slices.ContainsFunc(run.Tests, workbench.Test.Failed) {
		r.Line("This VS Code gives states but no failure messages. For those, run the test command with terminal_run.")
	}
	for _, test := range run.Tests {
		place := r.Rel(test.File)
		if test.Line > 0 {
			place += fmt.Sprintf(":%d", test.Line)
		}
		r.Line("%s %s │ %s", test.State, test.Name, place)
		if test.Message != "" {
			r.Block(test.Message)
		}
	}
	if run.NextOffset > 0 {
		r.Line("Cut here. test_results with offset=%d gives more.", run.NextOffset)
	}
	return r.String()
}
