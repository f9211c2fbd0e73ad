package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"

	"session-bridge/internal/fault"
	"session-bridge/internal/jobs"
	"session-bridge/internal/text"
	"session-bridge/internal/tools/claude"
)

// followJob shows a job's progress on stderr until it ends: each step on a line
// that stays, and on a terminal a last line that keeps the time.
func followJob(ctx context.Context, s *shell, id string) (jobs.Status, error) {
	if s.json {
		return waitForJob(ctx, s, id, nil)
	}
	screen, shown := s.screen(s.stderr), 0
	clear := s.showProgress()
	defer clear()
	return waitForJob(ctx, s, id, func(status jobs.Status) {
		steps, saying := status.Since(shown), ""
		// The model's latest words may turn out to be the result, which is printed in full.
		if last := len(steps) - 1; last >= 0 && strings.HasPrefix(steps[last], jobs.SaysPrefix) {
			steps, saying = steps[:last], " · "+steps[last]
			status.ProgressCount--
		}
		shown = status.ProgressCount
		for _, step := range steps {
			clear()
			fmt.Fprintln(s.stderr, screen.paint(faint, "  "+text.Line(step)))
		}
		if s.progress != nil {
			s.progress(jobHeadline(status.Job) + saying)
		}
	})
}

// followJobAsJSON prints each new status of a job on a line, until it ends.
func followJobAsJSON(ctx context.Context, s *shell, id string) error {
	var last []byte
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	_, err := waitForJob(ctx, s, id, func(status jobs.Status) {
		if line := jsonLine(status); !bytes.Equal(line, last) {
			last = line
			if _, err := s.stdout.Write(line); err != nil {
				stop()
			}
		}
	})
	return err
}

// waitForJob fails if ctx ends before the job does.
func waitForJob(ctx context.Context, s *shell, id string, seen func(jobs.Status)) (jobs.Status, error) {
	a, err := s.openFor(ctx, "claude_job_status")
	if err != nil {
		return jobs.Status{}, err
	}
	status, err := a.Jobs().Wait(ctx, id, seen)
	// Dropping the watch straight after its event is quick, and later on it is not.
	a.Watcher.Drop()
	if err == nil && !status.Job.State.Finished() {
		err = fault.New(fault.Cancelled, "%s goes on without this command", id).
			WithHint("`bridge job result %s --wait` waits for it, and `bridge job cancel %s` stops it.", id, id).With("job", status.Job)
	}
	return status, err
}

// printJobResult prints every page of a finished job's output, and fails as the job did.
func printJobResult(ctx context.Context, s *shell, id string) error {
	var whole strings.Builder
	var out io.Writer = &whole
	// Only a pipe or a file gets the bytes as they are, page by page.
	if !s.json && !s.screen(s.stdout).terminal {
		out = s.stdout
	}
	var report claude.Report
	for in := (claude.ResultInput{JobID: id}); report.Output == nil || in.Cursor != ""; in.Cursor = report.NextCursor {
		var err error
		if report, err = callAs[claude.Report](ctx, s, "claude_job_result", in); err != nil {
			return err
		}
		if _, err := io.WriteString(out, report.Result); err != nil {
			return err
		}
	}
	report.Result = whole.String()
	job := report.Job
	if !s.json || job.Error == nil {
		if err := s.print(report, report.Result); err != nil {
			return err
		}
	}
	if !s.json {
		fmt.Fprint(s.stderr, s.screen(s.stderr).jobFooter(job))
	}
	if job.Error == nil {
		return nil
	}
	code := s.report(job.Error.With("job", job).With("result", report.Result))
	if job.State == jobs.TimedOut {
		code = 3
	}
	return exitStatus(code)
}
