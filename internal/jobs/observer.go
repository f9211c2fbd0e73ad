package jobs

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"session-bridge/internal/claudecode"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// SaysPrefix starts a line of progress that quotes the model.
const SaysPrefix = "says: "

const (
	progressWidth = 160
	deniedKept    = 20
	// excerptBytes is how much of an error text or of stderr is kept.
	excerptBytes = 1000
)

// observer turns Claude Code's output into a job's status and its text files.
// It is not safe for concurrent use.
type observer struct {
	*record
	store  store
	redact redactor
	// keyless names the credential in use if Claude Code reports no API key.
	keyless string

	// ending is set by a result, and cleared if Claude Code goes on after it.
	ending *outcome
	// strayOutput is the end of what Claude Code printed outside its events.
	strayOutput string
	// writeErr is the first failure to keep the output.
	writeErr error

	lastMessage string
	calls       map[string]string // what each tool call did, by its id
}

func (o *observer) noteStrayOutput(said []byte) {
	// Twice as much is held, so that a credential is whole when it is redacted.
	o.strayOutput = text.Tail(o.strayOutput+string(said[max(0, len(said)-2*excerptBytes):]), 2*excerptBytes)
}

func (o *observer) lastStrayOutput() string {
	return oneLine(text.Tail(o.redact.Replace(o.strayOutput), excerptBytes), excerptBytes)
}

func (o *observer) observe(line []byte) {
	e := claudecode.ParseStreamLine(line)
	switch {
	case e == nil:
		o.noteStrayOutput(line)
	case e.OK != nil && o.Job.Session.Mode == CloudAttach:
		o.onCloudReply(e, line)
	case e.Type == "system" && e.Subtype == "init":
		o.onStart(e)
	case e.Type == "system" && e.Subtype == "api_retry":
		o.onRetry(e)
	case e.Type == "assistant" && !e.IsAPIError:
		o.onAssistant(e)
	case e.Type == "user":
		o.onToolResults(e)
	case e.Type == "result":
		o.onResult(e)
	}
}

func (o *observer) onStart(e *claudecode.StreamMessage) {
	o.noteSession(e.SessionID)
	o.Job.AuthSource = o.redact.line(e.APIKeySource, 60)
	if e.APIKeySource == "none" {
		o.Job.AuthSource = o.keyless
	}
}

func (o *observer) noteSession(id string) {
	if isWord(id, "_-") {
		o.Job.ClaudeSessionID = id
	}
}

func (o *observer) onRetry(e *claudecode.StreamMessage) {
	o.Job.Retry = &Retry{Attempt: e.Attempt, MaxRetries: e.MaxRetries, Status: e.ErrorStatus, Error: o.redact.brief(e.Error, 60)}
	o.note(o.Job.Retry.String())
}

// String says what went wrong, and how many attempts are left.
func (r Retry) String() string {
	cause := "no response"
	if r.Status != 0 {
		cause = fmt.Sprintf("%d %s", r.Status, r.Error)
	}
	return fmt.Sprintf("API retry %d of %d: %s", r.Attempt, r.MaxRetries, cause)
}

func (o *observer) onAssistant(e *claudecode.StreamMessage) {
	o.ending, o.HasResult, o.Job.Retry = nil, false, nil
	// One turn comes as an event for each of its blocks.
	if e.Message.ID == "" || e.Message.ID != o.lastMessage {
		o.lastMessage = e.Message.ID
		o.Job.Turns++
	}
	if model := strings.TrimSuffix(e.Message.Model, "[1m]"); isWord(model, "_-.:/@") {
		o.Job.ModelUsed = model
	}
	for _, b := range e.Message.Content {
		switch {
		case b.Type == "tool_use":
			o.calls[b.ID] = o.describeCall(b.Name, b.Input)
			o.note(o.calls[b.ID])
		case b.Type == "text" && len(b.Text) > 0:
			o.note(SaysPrefix + o.redact.brief(b.Text, progressWidth))
			o.keep(partialFile, os.O_APPEND, func(file *os.File) error {
				err := o.redact.Copy(file, b.Text)
				_, endErr := io.WriteString(file, "\n")
				return cmp.Or(err, endErr)
			})
		}
	}
}

func (o *observer) describeCall(tool string, input claudecode.CallInput) string {
	subject := strings.TrimPrefix(o.redact.Replace(input.Subject().Head(excerptBytes)), o.Job.Workspace+"/")
	return oneLine(tool+" "+subject, progressWidth)
}

func (o *observer) onToolResults(e *claudecode.StreamMessage) {
	for _, b := range e.Message.Content {
		if b.Type != "tool_result" || !b.IsError {
			continue
		}
		said := strings.NewReplacer("<tool_use_error>", "", "</tool_use_error>", "").Replace(b.Content.Head(excerptBytes))
		o.note("failed: " + o.redact.line(said, progressWidth))
		// The result's list of denials leaves out tools that the job does not have.
		if strings.Contains(said, "No such tool available") {
			o.deny(o.calls[b.CallID])
		}
	}
}

func (o *observer) deny(call string) {
	if call != "" && len(o.Job.DeniedTools) < deniedKept && !slices.Contains(o.Job.DeniedTools, call) {
		o.Job.DeniedTools = append(o.Job.DeniedTools, call)
	}
}

func (o *observer) onResult(e *claudecode.StreamMessage) {
	if e.StartupFailure == "" {
		o.noteSession(e.SessionID)
	}
	o.Job.Turns = cmp.Or(e.Turns, o.Job.Turns)
	if e.RunUsage == nil {
		o.Job.CostUSD = e.TotalCost
	}
	for _, usage := range e.RunUsage {
		o.Job.CostUSD = math.Round((o.Job.CostUSD+usage.Cost)*1e8) / 1e8
	}
	for _, denial := range e.Denials {
		o.deny(o.describeCall(denial.Tool, denial.Input))
	}
	if failure, said := e.Failure(); failure != claudecode.NoFailure {
		err := explainFailure(failure, e.APIErrorStatus, o.redact.brief(said, excerptBytes), o.Job)
		o.ending, o.HasResult = &outcome{Failed, err}, false
		return
	}
	o.succeed(e.Result)
}

// onCloudReply keeps the whole reply as the result when it holds no text.
func (o *observer) onCloudReply(e *claudecode.StreamMessage, line []byte) {
	o.noteSession(e.SessionID)
	switch {
	case !*e.OK:
		o.ending = &outcome{Failed, cloudFailure(o.redact.brief(e.Error, excerptBytes))}
	case len(e.Result) > 0:
		o.succeed(e.Result)
	default:
		quoted, _ := json.Marshal(string(line)) // a string always has a JSON form
		o.succeed(quoted[1 : len(quoted)-1])
	}
}

func (o *observer) succeed(result claudecode.LongText) {
	o.keep(resultFile, os.O_TRUNC, func(file *os.File) error { return errors.Join(o.redact.Copy(file, result), file.Sync()) })
	o.ending, o.HasResult = &outcome{state: Succeeded}, o.writeErr == nil
}

func (o *observer) keep(name string, flag int, write func(*os.File) error) {
	file, err := statedir.Create(o.store.path(o.Job.ID, name), flag)
	if err == nil {
		err = errors.Join(write(file), file.Close())
	}
	o.writeErr = cmp.Or(o.writeErr, err)
}
