package jobs

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/filelock"
	"session-bridge/internal/proc"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// The files in a job's folder.
const (
	recordFile  = "job.json"
	promptFile  = "prompt.txt"
	resultFile  = "result.txt"
	partialFile = "partial.txt" // all that the model has said so far
	cancelFile  = "cancel"
	runnerLog   = "runner.log" // empty unless the runner crashes
)

const idPrefix = "job-"

// record is a job as it is stored: its status, and what only this package needs.
type record struct {
	Status
	Claude     string `json:"claude"`
	ConfigDir  string `json:"claude_config_dir"`
	MaxRunning int    `json:"max_running"`
	CursorKey  string `json:"cursor_key"`
	// Asker is the process that waits for a fork, which is of no use without it.
	Asker *proc.ID `json:"asker,omitempty"`
	// HasResult says that resultFile is whole.
	HasResult bool `json:"has_result"`
}

// store is the jobs' part of the state folder.
type store struct{ dir statedir.Dir }

func (s store) path(parts ...string) string {
	return s.dir.Jobs(parts...)
}

// locks is the one file that holds the locks of jobs, slots and conversations.
func (s store) locks() string { return s.path("locks") }

func newID() string { return idPrefix + strings.ToLower(rand.Text()[:8]) }

func isID(id string) bool {
	rest, ok := strings.CutPrefix(id, idPrefix)
	return ok && len(rest) == 8 && isWord(rest, "")
}

func (s store) ids() []string {
	return slices.DeleteFunc(statedir.Names(s.path()), func(name string) bool { return !isID(name) })
}

func (s store) save(r *record) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if r.Job.State.Finished() {
		return s.dir.WriteDurably(s.path(r.Job.ID, recordFile), data)
	}
	return s.dir.Write(s.path(r.Job.ID, recordFile), data)
}

// load reads a record as it was last written.
func (s store) load(id string) (*record, error) {
	var r record
	err := os.ErrNotExist
	if isID(id) {
		err = statedir.ReadJSON(s.path(id, recordFile), &r)
	}
	switch {
	case statedir.Missing(err):
		return nil, fault.New(JobNotFound, "there is no job %.60q", id).
			WithHint("%s`bridge job list` shows the jobs that are kept.", text.DidYouMean(id, s.ids()))
	case err != nil || r.Job.ID != id:
		return nil, fault.New(fault.Failed, "the record %s is damaged", s.path(id, recordFile)).
			WithHint("What the job wrote lies beside it. `bridge job forget %s` deletes it all.", id)
	}
	return &r, nil
}

// current is load, with a job that has lost its runner shown as such.
func (s store) current(id string) (*record, error) {
	r, err := s.load(id)
	if err != nil || r.Job.State.Finished() || s.hasRunner(id) {
		return r, err
	}
	// With the lock, no runner that is late to start can revive the job. Without
	// it, as in a read-only folder, the answer is the same but is not recorded.
	lock, lockErr := filelock.Try(s.locks(), id)
	defer lock.Release()
	if r, err = s.load(id); err != nil || r.Job.State.Finished() || errors.Is(lockErr, filelock.ErrHeld) {
		return r, err
	}
	r.Job.finish(runnerLost("the job's runner was killed, or the machine restarted"))
	// The loss may be found days later, so the job counts as ended when it was last saved.
	if info, err := os.Stat(s.path(id, recordFile)); err == nil {
		r.Job.FinishedAt = info.ModTime().UTC().Truncate(time.Millisecond)
	}
	if lockErr == nil {
		_ = s.save(r) // the next reader tries again
	}
	return r, nil
}

// hasRunner reports whether the job's runner lives. If that can't be told, it reports true.
func (s store) hasRunner(id string) bool {
	held, err := filelock.Probe(s.locks(), id)
	return held[0] || err != nil
}

// all returns the readable jobs, oldest first.
func (s store) all() []Job {
	jobs := []Job{}
	for _, id := range s.ids() {
		if r, err := s.current(id); err == nil {
			jobs = append(jobs, r.Job)
		}
	}
	slices.SortFunc(jobs, func(a, b Job) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return jobs
}

func (s store) hasConversation(id string) bool {
	return slices.ContainsFunc(s.all(), func(job Job) bool { return job.ClaudeSessionID == id })
}

// remove deletes the record first, so that nobody reads a job with half its files.
func (s store) remove(id string) error {
	if err := os.RemoveAll(s.path(id, recordFile)); err != nil {
		return s.dir.Explain(err)
	}
	return s.dir.Explain(os.RemoveAll(s.path(id)))
}

// prune removes jobs without a runner whose record was last replaced before the cutoff.
func (s store) prune(cutoff time.Time) {
	for _, id := range s.ids() {
		if info, err := os.Lstat(s.path(id)); err == nil && info.ModTime().Before(cutoff) && !s.hasRunner(id) {
			_ = s.remove(id) // the next pruning tries again
		}
	}
}
