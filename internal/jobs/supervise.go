package jobs

import (
	"context"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"
)

// MaxOutput caps what a job may print, on stdout and stderr together.
const MaxOutput = 32 << 20

const (
	// resultGrace is how long Claude Code may take to exit after its result.
	resultGrace = 3 * time.Second
	// drainGrace is how long a process that we can't end may keep the output open.
	drainGrace = time.Second
)

// supervise runs Claude Code to its end, or stops it, and leaves no process behind.
func (r *runner) supervise(ctx context.Context, in invocation) outcome {
	family, stdout, stderr, err := r.startClaude(in)
	if err != nil {
		return runnerFailed("start Claude Code", err)
	}
	defer stdout.Close()
	defer stderr.Close()
	r.saveProgress()

	lingering := time.NewTimer(resultGrace)
	lingering.Stop()
	var printed atomic.Int64
	var readers sync.WaitGroup
	readers.Go(func() { r.readEvents(&capped{stdout, &printed, r.stop}, lingering) })
	readers.Go(func() {
		eachLine(&capped{stderr, &printed, r.stop}, MaxOutput, func(line []byte) { r.update(func() { r.remark(line) }) })
	})

	select {
	case <-family.exited:
	case <-lingering.C:
	case <-ctx.Done():
	}
	exitedAlone := isClosed(family.exited)
	family.end()
	_ = stdout.SetReadDeadline(time.Now().Add(drainGrace))
	_ = stderr.SetReadDeadline(time.Now().Add(drainGrace))
	readers.Wait()

	switch {
	case printed.Load() > MaxOutput:
		return outputLimited()
	case r.writeErr != nil:
		return runnerFailed("keep the job's output", r.writeErr)
	case r.ending == nil && exitedAlone:
		return withoutResult(family.status, r.lastRemarks())
	case r.ending == nil:
		return causeOr(ctx, withoutResult(0, r.lastRemarks()))
	case r.ending.state != Succeeded:
		// Being stopped can itself make Claude Code report an error.
		return causeOr(ctx, *r.ending)
	case !exitedAlone:
		r.warn("Claude Code gave its result but did not exit, and was stopped.")
	case family.status != 0:
		r.warn("Claude Code gave its result, and then %s.", describeExit(family.status))
	}
	return *r.ending
}

func (r *runner) startClaude(in invocation) (_ *family, stdout, stderr *os.File, err error) {
	// The folder may have gone while the job was queued, and exec would blame the program.
	if _, err := realFolder(r.Job.Workspace); err != nil {
		return nil, nil, nil, err
	}
	prompt, err := os.Open(r.store.path(r.Job.ID, promptFile))
	if err != nil {
		return nil, nil, nil, err
	}
	defer prompt.Close()
	stdout, outEnd, err := os.Pipe()
	if err != nil {
		return nil, nil, nil, err
	}
	defer outEnd.Close()
	stderr, errEnd, err := os.Pipe()
	if err != nil {
		return nil, nil, nil, err
	}
	defer errEnd.Close()
	claude := exec.Command(r.Claude, in.args...)
	claude.Dir, claude.Env = r.Job.Workspace, in.env
	claude.Stdin, claude.Stdout, claude.Stderr = prompt, outEnd, errEnd
	family, err := startFamily(claude)
	return family, stdout, stderr, err
}

// readEvents runs the lingering timer from each result until Claude Code goes on, if it does.
func (r *runner) readEvents(stdout io.Reader, lingering *time.Timer) {
	checkRegistry := sync.OnceFunc(func() { r.registry().check(r.Job.ClaudeSessionID) })
	eachLine(stdout, MaxOutput, func(line []byte) {
		r.update(func() {
			before := r.ending
			if r.observe(line); r.Job.ClaudeSessionID != "" && r.Job.ForkOf == "" {
				checkRegistry()
			}
			switch {
			case r.writeErr != nil:
				lingering.Reset(0)
			case r.ending == nil:
				lingering.Stop()
			case r.ending != before:
				lingering.Reset(resultGrace)
			}
		})
	})
}

// capped ends a stream, and stops the job, once the streams that share total have passed MaxOutput.
type capped struct {
	source io.Reader
	total  *atomic.Int64
	stop   context.CancelCauseFunc
}

func (c *capped) Read(p []byte) (int, error) {
	n, err := c.source.Read(p)
	if c.total.Add(int64(n)) > MaxOutput {
		c.stop(outputLimited())
		return 0, io.EOF
	}
	return n, err
}
