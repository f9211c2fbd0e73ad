package workbench

import (
	"cmp"
	"context"
	"slices"
	"time"

	"session-bridge/internal/fault"
)

// Test is one test's state in a run: passed, failed, errored, skipped, queued or running.
type Test struct {
	Name       string  `json:"name"`
	File       string  `json:"file,omitempty"`
	Line       int     `json:"line,omitempty"`
	State      string  `json:"state"`
	DurationMS float64 `json:"durationMs,omitempty"`
	Message    string  `json:"message,omitempty"`
}

// Failed reports whether the test failed or could not run.
func (t Test) Failed() bool { return t.State == "failed" || t.State == "errored" }

// TestRun is a run in the Test Explorer.
type TestRun struct {
	Running     bool      `json:"running"`
	CompletedAt time.Time `json:"completedAt,omitzero"`
	// Tests has the failed ones first.
	Tests []Test `json:"tests"`
	// HasMessages is false where VS Code gives only states.
	HasMessages bool `json:"hasMessages"`
}

const useTerminal = "Run the project's test command with terminal_run."

// RunTests runs the tests in a file or folder, or with "" all. They go on after the wait.
func (w *Window) RunTests(ctx context.Context, file string, wait time.Duration) (TestRun, error) {
	path, err := w.existing(cmp.Or(file, w.sharedFolder()), false)
	if err != nil {
		return TestRun{}, err
	}
	none := fault.New(fault.NotFound, "the Test Explorer gave no results: no extension has found tests there, or this editor does not report them").WithHint(useTerminal)
	return w.testRun(ctx, "tests/run", object{"path": path, "waitMs": wait.Milliseconds()}, none)
}

// TestResults returns the latest run, after waiting for one that has not ended.
func (w *Window) TestResults(ctx context.Context, wait time.Duration) (TestRun, error) {
	none := fault.New(fault.NotFound, "no test run is known; VS Code tells of the user's own only where its proposed testObserver API is enabled").WithHint("Call test_run.")
	return w.testRun(ctx, "tests/results", object{"waitMs": wait.Milliseconds()}, none)
}

func (w *Window) testRun(ctx context.Context, method string, params object, none error) (TestRun, error) {
	run, err := ask[*TestRun](ctx, w.code, method, params)
	if err != nil || run == nil {
		return TestRun{}, cmp.Or(hinted(err, useTerminal), none)
	}
	run.Tests = slices.Concat(filter(run.Tests, Test.Failed), filter(run.Tests, func(t Test) bool { return !t.Failed() }))
	if run.Tests == nil {
		run.Tests = []Test{}
	}
	return *run, nil
}
