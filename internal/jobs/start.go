package jobs

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"math"
	"os"
	"strings"
	"time"

	"session-bridge/internal/claudecode"
	"session-bridge/internal/fault"
	"session-bridge/internal/filelock"
	"session-bridge/internal/statedir"
)

// Task is work to start. Zero values mean the defaults.
type Task struct {
	Terms
	Prompt string
	// Timeout counts from when the job leaves the queue.
	Timeout time.Duration
}

// Start checks a task and hands it to a new runner.
func (s *Service) Start(ctx context.Context, task Task) (Status, error) {
	return s.startChecked(ctx, task, &record{ConfigDir: s.env.ConfigDir()})
}

// Continue starts a job in the conversation of a finished one, on the same terms.
func (s *Service) Continue(ctx context.Context, id, prompt string, timeout time.Duration) (Status, error) {
	earlier, err := s.store.current(id)
	if err != nil {
		return Status{}, err
	}
	job := earlier.Job
	switch {
	case !job.State.Finished():
		return Status{}, notFinished(job)
	case job.ForkOf != "":
		return Status{}, fault.New(NotResumable, "%s was a fork, whose conversation is not kept", id).WithHint("Consult the peer again.")
	case job.Session.Mode != CloudAttach && job.ClaudeSessionID != "":
		job.Session = Session{Mode: Resume, ID: job.ClaudeSessionID}
	case job.Session.Mode == NewSession:
		return Status{}, fault.New(NotResumable, "%s ended before it had a conversation", id).WithHint("Start a new task.")
	}
	next := &record{ConfigDir: earlier.ConfigDir}
	next.Job.Continues = id
	return s.startChecked(ctx, Task{Terms: job.Terms, Prompt: prompt, Timeout: timeout}, next)
}

func notFinished(job Job) error {
	return fault.New(JobNotFinished, "%s is still %s", job.ID, job.State).
		WithHint("Wait for it (`bridge job result %s --wait`, or claude_job_status), or cancel it.", job.ID)
}

func (s *Service) startChecked(ctx context.Context, task Task, r *record) (_ Status, err error) {
	if err := cmp.Or(task.normalize(s.store.hasConversation), CheckPrompt(task.Prompt)); err != nil {
		return Status{}, err
	}
	if task.Workspace, err = projectFolder(task.Workspace, s.env); err != nil {
		return Status{}, err
	}
	if task.Session.Mode == CloudAttach {
		r.Job.Warnings = []string{"A cloud session keeps its own permissions and model: access, model, effort and max_turns don't bind it."}
	}
	r.Job.Summary = s.summarise(task.Prompt)
	return s.start(ctx, task, r)
}

func (s *Service) summarise(prompt string) string {
	return oneLine(s.env.Redactor().Replace(prompt), 80)
}

// start completes a record from a task whose terms are normalized, and launches its runner.
func (s *Service) start(ctx context.Context, task Task, r *record) (Status, error) {
	claude, err := claudecode.Find(s.env)
	if err != nil {
		return Status{}, err
	}
	r.Claude, r.MaxRunning, r.CursorKey, r.Progress = claude.Path, s.maxRunning, rand.Text(), []string{}
	job := &r.Job
	job.ID, job.State, job.Terms, job.CreatedAt = newID(), Queued, task.Terms, now()
	job.TimeoutSeconds = int(math.Ceil(cmp.Or(task.Timeout, DefaultTimeout).Seconds()))

	if err := s.store.dir.Init(); err != nil {
		return Status{}, err
	}
	if err := os.MkdirAll(s.store.path(job.ID), statedir.DirMode); err != nil {
		return Status{}, s.store.dir.Explain(err)
	}
	if err := s.launch(ctx, r, task.Prompt); err != nil {
		return Status{}, errors.Join(s.store.dir.Explain(err), s.store.remove(job.ID))
	}
	s.Prune()
	return s.Status(job.ID)
}

// launch shares the job's lock until the runner does, so that the job never looks orphaned.
func (s *Service) launch(ctx context.Context, r *record, prompt string) error {
	lock, err := filelock.Share(s.store.locks(), r.Job.ID)
	if err != nil {
		return err
	}
	defer lock.Release()
	return s.detachRunner(r, func() error {
		if r.Job.Access == Write {
			if err := checkWorktree(ctx, r.Job.Workspace, s.env); err != nil {
				return err
			}
		}
		return s.enqueue(r, prompt)
	})
}

// enqueue writes the record last, since that makes the job exist.
func (s *Service) enqueue(r *record, prompt string) error {
	// Claude Code takes a leading slash for a command, even with commands turned off.
	if strings.HasPrefix(prompt, "/") {
		prompt = " " + prompt
	}
	if err := os.WriteFile(s.store.path(r.Job.ID, promptFile), []byte(prompt), statedir.FileMode); err != nil {
		return err
	}
	if err := s.store.queueOf(r).join(); err != nil {
		return err
	}
	return s.store.save(r)
}
