package claude

import (
	"time"

	"session-bridge/internal/jobs"
)

// TaskInput is the arguments of claude_task.
type TaskInput struct {
	Workspace string    `json:"workspace" jsonschema:"Absolute path of the folder to work in"`
	Prompt    string    `json:"prompt" min:"1" max:"100000" jsonschema:"The whole task: the job knows nothing of this conversation"`
	Access    string    `json:"access,omitempty" enum:"inspect,write" default:"inspect" jsonschema:"inspect reads and searches. write also edits, needs a git worktree, and is only for a change that the user asked for"`
	Model     string    `json:"model,omitempty" jsonschema:"An alias from claude_health, or a full Claude model ID"`
	Effort    string    `json:"effort,omitempty" enum:"low,medium,high,xhigh,max" jsonschema:"Unset, Claude Code's default"`
	MaxTurns  int       `json:"max_turns,omitempty" min:"1" max:"100" default:"20" jsonschema:"The job fails after this many model turns"`
	Session   Session   `json:"session,omitzero" jsonschema:"The conversation to work in; a new one by default"`
	Execution Execution `json:"execution,omitzero" jsonschema:"How long to wait, and how long the job may run"`
}

// Session picks a job's conversation.
type Session struct {
	Mode        string `json:"mode" enum:"new,resume,cloud_create,cloud_attach" jsonschema:"cloud_create is always refused"`
	SessionID   string `json:"session_id,omitempty" jsonschema:"For resume: a claude_session_id"`
	Description string `json:"description,omitempty" jsonschema:"For cloud_create"`
	Target      string `json:"target,omitempty" jsonschema:"For cloud_attach: the cloud session's id or URL"`
}

// Execution says how long the call waits, and how long the job may run.
type Execution struct {
	Mode           string `json:"mode,omitempty" enum:"auto,sync,async" default:"auto" jsonschema:"auto waits up to wait_seconds, sync until the job ends, async not at all"`
	WaitSeconds    *int   `json:"wait_seconds,omitempty" min:"0" max:"45" default:"45"`
	TimeoutSeconds int    `json:"timeout_seconds,omitempty" min:"30" max:"7200" default:"1800" jsonschema:"The job is stopped after running this long"`
}

// ContinueInput is the arguments of claude_job_continue.
type ContinueInput struct {
	JobID     string    `json:"job_id" jsonschema:"A job's id, as claude_task gave it"`
	Prompt    string    `json:"prompt" min:"1" max:"100000" jsonschema:"The follow-up"`
	Execution Execution `json:"execution,omitzero" jsonschema:"How long to wait, and how long the job may run"`
}

// JobInput names a job.
type JobInput struct {
	JobID string `json:"job_id" jsonschema:"A job's id, as claude_task gave it"`
}

// ResultInput is the arguments of claude_job_result.
type ResultInput struct {
	JobID  string `json:"job_id" jsonschema:"A job's id, as claude_task gave it"`
	Cursor string `json:"cursor,omitempty" jsonschema:"The next_cursor of the page before"`
}

func (in TaskInput) task() jobs.Task {
	return jobs.Task{
		Terms: jobs.Terms{
			Workspace: in.Workspace, Access: jobs.Access(in.Access), Model: in.Model, Effort: in.Effort, MaxTurns: in.MaxTurns,
			Session: jobs.Session{Mode: jobs.SessionMode(in.Session.Mode), ID: in.Session.SessionID, Target: in.Session.Target},
		},
		Prompt: in.Prompt, Timeout: in.Execution.timeout(),
	}
}

// defaultWait ends a call before the 60 s at which many MCP clients give up.
const defaultWait = 45 * time.Second

func (e Execution) wait() (wait time.Duration, bounded bool) {
	switch {
	case e.Mode == "sync":
		return 0, false
	case e.Mode == "async":
		return 0, true
	case e.WaitSeconds == nil:
		return defaultWait, true
	}
	return time.Duration(*e.WaitSeconds) * time.Second, true
}

func (e Execution) timeout() time.Duration { return time.Duration(e.TimeoutSeconds) * time.Second }
