package jobs

import (
	"context"
	"time"

	"session-bridge/internal/claudecode"
	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
	"session-bridge/internal/watch"
)

// Options configure a Service.
type Options struct {
	Dir statedir.Dir
	// Environ is the environment that jobs inherit, less what marks a session.
	// BRIDGE_CLAUDE in it names the client, which is otherwise found on PATH.
	Environ []string
	// Runner is the command that calls Run, given the state folder and a job's id as further arguments.
	Runner []string
	// MaxRunning is how many jobs run at once on this machine.
	MaxRunning int
	// Keep is how long a finished job is kept.
	Keep    time.Duration
	Watcher *watch.Watcher
}

// Service starts, reads and ends jobs. It keeps nothing in memory, and is safe for concurrent use.
type Service struct {
	store      store
	env        claudecode.Environ
	runner     []string
	maxRunning int
	keep       time.Duration
	watcher    *watch.Watcher
}

// New makes a Service, and touches nothing.
func New(o Options) *Service {
	return &Service{
		store:      store{o.Dir},
		env:        claudecode.Environ(o.Environ).Detached(),
		runner:     o.Runner,
		maxRunning: o.MaxRunning,
		keep:       o.Keep,
		watcher:    o.Watcher,
	}
}

// Status returns a job with its current state.
func (s *Service) Status(id string) (Status, error) {
	r, err := s.store.current(id)
	if err != nil {
		return Status{}, err
	}
	return r.Status, nil
}

// List returns the jobs that are kept, oldest first.
func (s *Service) List() []Job {
	s.Prune()
	return s.store.all()
}

// Running describes, in a line each, those of the jobs with these ids that have not finished.
func (s *Service) Running(ids []string) (lines []string) {
	for _, id := range ids {
		if status, err := s.Status(id); err == nil && !status.Job.State.Finished() {
			lines = append(lines, id+" ("+string(status.Job.State)+"): "+status.Job.Summary)
		}
	}
	return lines
}

// Prune deletes the finished jobs that have been kept long enough.
func (s *Service) Prune() { s.store.prune(time.Now().Add(-s.keep)) }

// Wait returns a job's status once it has finished or ctx has ended; the job
// goes on either way. It gives seen, if not nil, each status that it reads.
func (s *Service) Wait(ctx context.Context, id string, seen func(Status)) (Status, error) {
	if status, err := s.Status(id); err != nil || status.Job.State.Finished() && seen == nil {
		return status, err
	}
	changes := s.watcher.Subscribe(s.store.path(id))
	defer changes.Close()
	for {
		status, err := s.Status(id)
		if err == nil && seen != nil {
			seen(status)
		}
		if err != nil || status.Job.State.Finished() || ctx.Err() != nil {
			return status, err
		}
		select {
		case <-changes.C:
		case <-ctx.Done():
		}
	}
}

// Cancel ends a queued or running job, and waits until its processes are gone.
// The runner does the ending, so no recorded pid is ever signalled.
func (s *Service) Cancel(ctx context.Context, id string) (Status, error) {
	status, err := s.Status(id)
	if err != nil {
		return status, err
	}
	if status.Job.State.Finished() {
		return status, fault.New(JobFinished, "%s has already finished: %s", id, status.Job.State).
			WithHint("Read its result, or forget it.")
	}
	if err := statedir.Touch(s.store.path(id, cancelFile)); err != nil {
		return status, s.store.dir.Explain(err)
	}
	if status, err = s.Wait(ctx, id, nil); err == nil && !status.Job.State.Finished() {
		err = fault.New(JobNotFinished, "%s has been told to stop, and has not yet", id).WithHint("Look at its status again shortly.")
	}
	return status, err
}

// Forget deletes a finished job's record, prompt and output. Claude Code's own transcript stays.
func (s *Service) Forget(id string) error {
	r, err := s.store.current(id)
	switch {
	case fault.Is(err, JobNotFound):
		return err
	case err == nil && !r.Job.State.Finished(), err != nil && s.store.hasRunner(id):
		return fault.New(JobNotFinished, "%s has not finished", id).WithHint("Cancel it first, or wait for it.")
	}
	return s.store.remove(id)
}
