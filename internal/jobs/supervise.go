package jobs

import (
	"context"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"session-bridge/internal/claudecode"
	"session-bridge/internal/proc"
	"session-bridge/internal/text"
)

// MaxOutput caps what a job may print, on stdout and stderr together.
const MaxOutput = 32 << 20

// resultGrace is how long Claude Code may take to exit after its result.
const resultGrace = 3 * time.Second

// supervise runs Claude Code to its end, or stops it, and leaves no process behind.
func (r *runner) supervise(ctx context.Context, in claudecode.Headless) outcome {
	printed := &outputLimit{stop: r.stop}
	claude, err := r.startClaude(in, printed)
	if err != nil {
		return runnerFailed("start Claude Code", err)
	}
	defer claude.Stdout.Close()
	r.saveProgress()

	exitOverdue := time.NewTimer(resultGrace)
	exitOverdue.Stop()
	var reader sync.WaitGroup
	reader.Go(func() { r.readEvents(io.TeeReader(claude.Stdout, printed), exitOverdue) })
	select {
	case <-claude.Exited():
	case <-exitOverdue.C:
	case <-ctx.Done():
	}
	exitedAlone := !claude.Running()
	// On SIGTERM Claude Code saves its transcript and stops its own commands.
	exit := claude.Terminate(proc.Grace)
	reader.Wait()
	r.noteStrayOutput([]byte(claude.Stderr()))

	switch {
	case printed.total.Load() > MaxOutput:
		return outputLimited()
	case r.writeErr != nil:
		return runnerFailed("keep the job's output", r.writeErr)
	case r.ending == nil && exitedAlone:
		return withoutResult(exit, r.lastStrayOutput())
	case r.ending == nil:
		return causeOr(ctx, withoutResult(proc.Exit{}, r.lastStrayOutput()))
	case r.ending.state != Succeeded:
		// Being stopped can itself make Claude Code report an error.
		return causeOr(ctx, *r.ending)
	case !exitedAlone:
		r.warn("Claude Code gave its result but did not exit, and was stopped.")
	case !exit.Success():
		r.warn("Claude Code gave its result, and then %s.", describeExit(exit))
	}
	return *r.ending
}

func (r *runner) startClaude(in claudecode.Headless, stderr io.Writer) (*proc.Child, error) {
	// The folder may have gone while the job was queued, and exec would blame the program.
	if _, err := realFolder(in.Folder); err != nil {
		return nil, err
	}
	prompt, err := os.Open(r.store.path(r.Job.ID, promptFile))
	if err != nil {
		return nil, err
	}
	defer prompt.Close()
	claude := r.program().Command(in)
	claude.Stdin, claude.Stderr = prompt, stderr
	// The group is not enough, since Claude Code gives each shell command a session of its own.
	return proc.Start(claude, proc.Options{Pipes: true, Descendants: true})
}

// readEvents runs the exitOverdue timer from each result until Claude Code goes on, if it does.
func (r *runner) readEvents(stdout io.Reader, exitOverdue *time.Timer) {
	checkRegistry := sync.OnceFunc(func() { r.registry().check(r.Job.ClaudeSessionID) })
	for line := range text.Lines(stdout, MaxOutput) {
		r.update(func() {
			before := r.ending
			if r.observe(line); r.Job.ClaudeSessionID != "" && r.Job.ForkOf == "" {
				checkRegistry()
			}
			switch {
			case r.writeErr != nil:
				exitOverdue.Reset(0)
			case r.ending == nil:
				exitOverdue.Stop()
			case r.ending != before:
				exitOverdue.Reset(resultGrace)
			}
		})
	}
}

// outputLimit counts what is written to it. Past MaxOutput it fails, and stops the job.
type outputLimit struct {
	total atomic.Int64
	stop  context.CancelCauseFunc
}

func (l *outputLimit) Write(p []byte) (int, error) {
	if l.total.Add(int64(len(p))) > MaxOutput {
		l.stop(outputLimited())
		return 0, io.EOF
	}
	return len(p), nil
}
