package claude

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"session-bridge/internal/claudecode"
	"session-bridge/internal/fault"
	"session-bridge/internal/jobs"
	"session-bridge/internal/text"
	"session-bridge/internal/tool"
)

// ConsultInput is the arguments of claude_consult.
type ConsultInput struct {
	Peer           string `json:"peer" jsonschema:"The session's name or id"`
	Prompt         string `json:"prompt" min:"1" max:"100000" jsonschema:"The question"`
	Conversation   string `json:"conversation,omitempty" jsonschema:"An id from claude_conversations, or its start. Default: the latest with turns"`
	TimeoutSeconds int    `json:"timeoutSeconds,omitempty" min:"1" max:"7200" default:"1800" jsonschema:"Stop the fork after this long"`
}

// Consultation is a fork's answer.
type Consultation struct {
	// Fork is always true: the peer itself has not seen the question.
	Fork   bool   `json:"fork"`
	Peer   string `json:"peer"`
	PeerID string `json:"peerId"`
	// Content is the answer, under the key that it has in a peer's own.
	Content string `json:"content"`
	// NextCursor is set if Content is only the first page of the job's result.
	NextCursor string  `json:"nextCursor,omitempty"`
	JobID      string  `json:"jobId"`
	CostUSD    float64 `json:"costUsd"`
	// Conversation is the one that answered. Superseded says that the peer has moved on from it.
	Conversation claudecode.SavedConversation `json:"conversation,omitzero"`
	Superseded   bool                         `json:"superseded,omitempty"`
	// Conversations are all that can be forked, the latest first.
	Conversations Conversations `json:"conversations"`
	Warnings      []string      `json:"warnings,omitempty"`
}

// Source says which conversation has answered, and with what limits.
func (c Consultation) Source() string {
	source := "It is the conversation " + describe(c.Conversation)
	if c.Superseded {
		source += ", which that session has since left"
	}
	return strings.Join(append([]string{source + "."}, c.Warnings...), " ")
}

// Text fences the answer, as a peer's words.
func (c Consultation) Text() string {
	out := fmt.Sprintf("Answer from a read-only fork of the conversation of %s (%s, $%.2f). "+
		"That session has not seen the question, and has agreed to nothing. %s\n%s",
		c.Peer, c.JobID, c.CostUSD, text.ForModel(c.Source()), text.Fence(c.Content))
	if len(c.Conversations) > 1 {
		out += fmt.Sprintf("\nIt has had %d conversations; claude_conversations lists them.", len(c.Conversations))
	}
	if c.NextCursor != "" {
		out += fmt.Sprintf("\nThere is more: claude_job_result with job_id %s and cursor %s.", c.JobID, c.NextCursor)
	}
	return out
}

// stopLimit bounds the wait for a fork that nobody wants any more.
const stopLimit = 10 * time.Second

func (h handlers) consult(ctx context.Context, call *tool.Call, in ConsultInput) (Consultation, error) {
	peer, saved, err := h.forkable(ctx, in.Peer)
	if err != nil {
		return Consultation{}, err
	}
	service := h.jobs()
	answer := Consultation{Fork: true, Peer: peer.Name, PeerID: peer.ID, Conversations: saved}
	if answer.Conversation, err = saved.choose(in.Conversation); err != nil {
		return Consultation{}, err
	}
	answer.Superseded = answer.Conversation.ID != peer.Conversation()
	question := jobs.Question{
		Peer: peer.Name, Folder: peer.Folder, Conversation: answer.Conversation.ID, ConfigDir: peer.ConfigDir,
		Text: in.Prompt, Timeout: time.Duration(in.TimeoutSeconds) * time.Second,
	}
	if me, err := h.mesh(ctx).Self(ctx); err == nil {
		question.Asker = me.Name
	}
	job, err := runFork(ctx, call, service, question)
	if err != nil {
		return Consultation{}, err
	}
	answer.JobID, answer.CostUSD, answer.Warnings = job.ID, job.CostUSD, job.Warnings
	var pages strings.Builder
	for more := true; more; more = answer.NextCursor != "" && call.FromCLI() {
		_, page, err := service.Page(job.ID, answer.NextCursor)
		if err != nil {
			return Consultation{}, err
		}
		pages.WriteString(page.Text)
		answer.NextCursor = page.Next
	}
	answer.Content = pages.String()
	return answer, nil
}

// runFork returns a fork that has succeeded. Unlike a task, a fork ends when its caller stops waiting.
func runFork(ctx context.Context, call *tool.Call, service *jobs.Service, question jobs.Question) (jobs.Job, error) {
	ctx, cancel := context.WithTimeout(ctx, question.Timeout)
	defer cancel()
	status, err := service.Fork(ctx, question)
	if err == nil {
		status, err = service.Wait(ctx, status.Job.ID, relayProgress(call))
	}
	job := status.Job
	if err != nil || job.State == jobs.Succeeded {
		return job, err
	}
	if !job.State.Finished() {
		stopping, done := context.WithTimeout(context.WithoutCancel(ctx), stopLimit)
		defer done()
		_, _ = service.Cancel(stopping, job.ID) // the job's own timeout is the backstop
	}
	return job, explainFork(job, ctx.Err()).With("jobId", job.ID)
}

// explainFork says why a fork gave no answer. gaveUp is why its caller stopped waiting, if it did.
func explainFork(job jobs.Job, gaveUp error) *fault.Error {
	switch {
	case errors.Is(gaveUp, context.DeadlineExceeded) || job.State == jobs.TimedOut:
		why := ""
		if job.Retry != nil {
			why = " (" + job.Retry.String() + ")"
		}
		return fault.New(fault.Timeout, "the fork of %s did not answer in time%s, and was stopped", job.ForkOf, why).
			WithHint("Give it longer, or ask the session itself.")
	case job.Error == nil:
		return fault.New(fault.Cancelled, "the fork of %s was stopped", job.ForkOf).WithHint("The session itself has seen nothing.")
	case job.Error.Code == jobs.SessionNotFound:
		return nothingToFork(job.ForkOf)
	case job.Error.Code == jobs.AuthFailed:
		return job.Error
	}
	return fault.New(job.Error.Code, "the fork of %s failed: %s", job.ForkOf, job.Error.Message).
		WithHint("Try again, or ask the session itself. The result of %s holds what the fork had said.", job.ID)
}
