package claude

import (
	"encoding/json"

	"session-bridge/internal/jobs"
)

// JobStatus is a job's status alone.
type JobStatus struct{ jobs.Status }

// Report is a job's status, with a page of its output once it has finished.
type Report struct {
	jobs.Status
	*Output
	// WillWake says that the end of the job wakes the caller, who need not poll.
	WillWake bool `json:"wakes_you_at_its_end,omitempty"`
}

// Output is a page of what a finished job returned.
type Output struct {
	Result     string `json:"result"`
	NextCursor string `json:"next_cursor,omitempty"`
	// Partial says that the job gave no result, and this is what it said on the way.
	Partial bool `json:"partial,omitempty"`
	// Bytes is the size of all pages together.
	Bytes int64 `json:"result_bytes"`
}

// Health is the result of claude_health.
type Health struct{ jobs.Health }

// Forgotten is the result of claude_job_forget.
type Forgotten struct {
	JobID     string `json:"job_id"`
	Forgotten bool   `json:"forgotten"`
}

// Text is the JSON, for clients that don't read structured results.
func (s JobStatus) Text() string { return asJSON(s) }

// Text is the JSON, for clients that don't read structured results.
func (r Report) Text() string { return asJSON(r) }

// Text is the JSON, for clients that don't read structured results.
func (h Health) Text() string { return asJSON(h) }

// Text is the JSON, for clients that don't read structured results.
func (f Forgotten) Text() string { return asJSON(f) }

func asJSON(result any) string {
	encoded, _ := json.MarshalIndent(result, "", " ") // these types always have a JSON form
	return string(encoded)
}
