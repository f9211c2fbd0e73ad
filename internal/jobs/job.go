// Package jobs hands work to headless Claude Code.
//
// Each job is a folder under the state folder, and belongs to a detached runner
// process that outlives whoever started it. The runner shares the job's lock
// for as long as it lives, and only it rewrites the job's record. Any process
// may read a job or create a file that asks for it to be cancelled. An unfinished job whose
// lock is free has lost its runner, and the first reader records that.
package jobs

import (
	"time"

	"session-bridge/internal/fault"
)

// State is where a job stands.
type State string

// A job is queued, then running, and then in one of the other states for good.
const (
	Queued        State = "queued"
	Running       State = "running"
	Succeeded     State = "succeeded"
	Failed        State = "failed"
	Cancelled     State = "cancelled"
	TimedOut      State = "timed_out"
	OutputLimited State = "output_limited"
	Orphaned      State = "orphaned"
)

// Finished reports whether the state is final.
func (s State) Finished() bool { return s != Queued && s != Running }

// The codes of refused calls.
const (
	InvalidArgument    fault.Code = "invalid-argument"
	InvalidWorkspace   fault.Code = "invalid-workspace"
	WriteRequiresGit   fault.Code = "write-requires-git"
	UnsupportedSession fault.Code = "unsupported-session-mode"
	QueueFull          fault.Code = "queue-full"
	JobNotFound        fault.Code = "job-not-found"
	JobNotFinished     fault.Code = "job-not-finished"
	JobFinished        fault.Code = "job-finished"
	NotResumable       fault.Code = "not-resumable"
	InvalidCursor      fault.Code = "invalid-cursor"
)

// The codes in Job.Error.
const (
	AuthFailed      fault.Code = "auth-failed"
	RateLimited     fault.Code = "rate-limited"
	APIError        fault.Code = "api-error"
	MaxTurnsReached fault.Code = "max-turns"
	SessionNotFound fault.Code = "session-not-found"
	CloudFailed     fault.Code = "cloud-failed"
	ClaudeFailed    fault.Code = "claude-failed"
	NoResult        fault.Code = "no-result"
	RunnerFailed    fault.Code = "runner-failed"
	WasCancelled    fault.Code = "cancelled"
	TookTooLong     fault.Code = "timed-out"
	TooMuchOutput   fault.Code = "output-limited"
	RunnerLost      fault.Code = "orphaned"
)

// Job is what callers see of a job.
type Job struct {
	ID    string `json:"id"`
	State State  `json:"state"`
	// Summary is the start of the prompt.
	Summary string `json:"summary"`
	Terms
	TimeoutSeconds int `json:"timeout_seconds"`
	// Continues is the job that this one follows up.
	Continues string `json:"continues,omitempty"`
	// ForkOf is the peer whose conversation answers, for a consultation.
	ForkOf string `json:"fork_of,omitempty"`

	CreatedAt  time.Time `json:"created_at"`
	StartedAt  time.Time `json:"started_at,omitzero"`
	FinishedAt time.Time `json:"finished_at,omitzero"`

	// ClaudeSessionID is the conversation that the job runs in, once Claude Code has named it.
	ClaudeSessionID string `json:"claude_session_id"`
	ModelUsed       string `json:"model_used,omitempty"`
	// AuthSource names where the credential came from, and is never its value.
	AuthSource string `json:"auth_source,omitempty"`
	Turns      int    `json:"turns"`
	// CostUSD is Claude Code's estimate for this job alone, known once it has given its result.
	CostUSD     float64  `json:"cost_usd"`
	DeniedTools []string `json:"denied_tools,omitempty"`
	// Retry is set while Claude Code is retrying the API.
	Retry    *Retry       `json:"api_retry,omitempty"`
	Warnings []string     `json:"warnings,omitempty"`
	Error    *fault.Error `json:"error"`
}

// Retry is Claude Code's latest attempt to get past an API error.
type Retry struct {
	Attempt    int    `json:"attempt"`
	MaxRetries int    `json:"max_retries"`
	Status     int    `json:"error_status"`
	Error      string `json:"error"`
}

// Elapsed is how long the job has run, without its time in the queue.
func (j Job) Elapsed() time.Duration {
	switch {
	case j.StartedAt.IsZero():
		return 0
	case j.FinishedAt.IsZero():
		return time.Since(j.StartedAt)
	}
	return max(0, j.FinishedAt.Sub(j.StartedAt))
}

// Status is a job with the latest lines of its progress, oldest first.
type Status struct {
	Job      Job      `json:"job"`
	Progress []string `json:"progress_tail"`
	// ProgressCount counts all lines so far, so that a follower can tell which are new.
	ProgressCount int `json:"progress_count"`
}

const progressKept = 12

func (s *Status) note(line string) {
	s.Progress = append(s.Progress, line)
	s.Progress = s.Progress[max(0, len(s.Progress)-progressKept):]
	s.ProgressCount++
}

// Since returns the lines of progress that came after the first count, as far as they are kept.
func (s Status) Since(count int) []string {
	return s.Progress[len(s.Progress)-min(len(s.Progress), max(0, s.ProgressCount-count)):]
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }
