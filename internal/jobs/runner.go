package jobs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"session-bridge/internal/claudecode"
	"session-bridge/internal/filelock"
	"session-bridge/internal/proc"
	"session-bridge/internal/statedir"
)

// pollInterval is how often a runner saves progress and looks for the cancel file.
const pollInterval = 100 * time.Millisecond

// runner takes one job from the queue to its end.
type runner struct {
	env claudecode.Environ
	// stop ends the job early. Its cause is an outcome.
	stop context.CancelCauseFunc

	// mu guards the observer, with its record, and unsaved.
	mu sync.Mutex
	observer
	unsaved bool
}

// Run is the whole life of a job's runner. It must be all that its process
// does, since it reaps every child.
func Run(dir statedir.Dir, id string, env []string) error {
	awaitPreparation()
	store := store{dir}
	if _, err := store.load(id); err != nil {
		return err
	}
	owner, err := filelock.Share(store.locks(), id)
	if err != nil {
		return err
	}
	defer owner.Release()
	r, err := store.load(id)
	if err != nil {
		return err
	}
	if r.Job.State != Queued {
		return fmt.Errorf("%s is %s", id, r.Job.State)
	}
	announceReady()
	// By default garbage may grow as large as the line buffer, which would double the peak.
	debug.SetGCPercent(20)

	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	run := &runner{env: env, stop: stop}
	run.observer = observer{
		record: r, store: store, calls: map[string]string{},
		redact: redactor{run.env.Redactor()}, keyless: run.env.KeylessSource(),
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	go run.monitor(ctx, signals)
	return run.finish(run.run(ctx))
}

// monitor saves progress, and stops the job when it is cancelled or this process gets a signal to stop.
func (r *runner) monitor(ctx context.Context, signals <-chan os.Signal) {
	tick := time.NewTicker(pollInterval)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case got := <-signals:
			r.stop(runnerLost("the job's runner got the signal: " + got.String()))
		case <-tick.C:
			// With its record deleted, nobody could read or cancel the job any more.
			if statedir.Exists(r.store.path(r.Job.ID, cancelFile)) || r.recordDeleted() || r.askerEnded() {
				r.stop(cancelled())
			}
			r.saveProgress()
		}
	}
}

func (r *runner) askerEnded() bool { return r.Asker != nil && r.Asker.Life() == proc.Ended }

func (r *runner) recordDeleted() bool {
	_, err := os.Lstat(r.store.path(r.Job.ID, recordFile))
	return statedir.Missing(err)
}

func (r *runner) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	r.unsaved = true
}

func (r *runner) saveProgress() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.unsaved && !r.recordDeleted() {
		r.unsaved = r.store.save(r.record) != nil
	}
}

// run frees the job's slot and conversation before it returns, so that whoever
// sees the job finished finds them free.
func (r *runner) run(ctx context.Context) outcome {
	slot, err := r.store.queueOf(r.record).awaitSlot(ctx, sync.OnceFunc(func() {
		r.update(func() { r.note(fmt.Sprintf("queued: jobs run %d at a time", r.MaxRunning)) })
	}))
	if err != nil {
		return causeOr(ctx, runnerFailed("wait in the queue", err))
	}
	defer slot.Release()
	r.update(func() { r.Job.State, r.Job.StartedAt = Running, now() })
	limit := time.Duration(r.Job.TimeoutSeconds) * time.Second
	defer time.AfterFunc(limit, func() { r.stop(timedOut(limit)) }).Stop()

	asCopy := false
	if r.Job.Session.Mode == Resume && r.Job.ForkOf == "" {
		claim, why := r.claimConversation(ctx)
		defer claim.Release()
		if asCopy = claim == nil; asCopy {
			r.warn("%s, so this job goes on in a copy of it, with a new claude_session_id.", why)
		}
	}
	self, err := os.Executable()
	if err != nil {
		return runnerFailed("find bridge's own program", err)
	}
	if ctx.Err() != nil {
		return causeOr(ctx, cancelled())
	}
	run := invocation(r.Job, r.env, self, asCopy)
	if _, err := realFolder(run.Folder); err != nil && r.Job.ForkOf != "" {
		run = r.withoutFolder(run)
	}
	return r.supervise(ctx, run)
}

func (r *runner) program() claudecode.Program { return claudecode.Program{Path: r.Claude, Env: r.env} }

func (r *runner) warn(format string, args ...any) {
	r.update(func() { r.Job.Warnings = append(r.Job.Warnings, fmt.Sprintf(format, args...)) })
}

func (r *runner) finish(end outcome) error {
	if asked := strings.TrimSuffix(r.Job.Model, "[1m]"); slices.Contains(ModelAliases(), asked) &&
		strings.Contains(r.Job.ModelUsed, "claude-") && !strings.Contains(r.Job.ModelUsed, asked) {
		r.warn("Claude Code answered with %s in place of %s. A full model ID prevents that.", r.Job.ModelUsed, asked)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unsaved = false
	r.Job.finish(end)
	if r.recordDeleted() {
		return nil
	}
	return r.store.save(r.record)
}

// causeOr returns the outcome that ended ctx, if one did.
func causeOr(ctx context.Context, otherwise outcome) outcome {
	if cause, ok := errors.AsType[outcome](context.Cause(ctx)); ok {
		return cause
	}
	return otherwise
}
