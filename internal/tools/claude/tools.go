// Package claude declares the tools that hand work to headless Claude Code.
package claude

import (
	"context"
	"time"

	"session-bridge/internal/activity"
	"session-bridge/internal/fault"
	"session-bridge/internal/jobs"
	"session-bridge/internal/mesh"
	"session-bridge/internal/tool"
)

const family = "claude"

// handlers gets its Service anew for each call, with the settings of that moment.
type handlers struct {
	jobs func() *jobs.Service
	mesh func(context.Context) *mesh.Mesh
}

// Tools declares the tools that start and manage jobs.
func Tools(service func() *jobs.Service, m func(context.Context) *mesh.Mesh) []*tool.Tool {
	h := handlers{service, m}
	return []*tool.Tool{
		tool.New(spec("claude_health", tool.Read, time.Minute,
			"Check that headless Claude Code can run: its version, flags, sign-in and free capacity. Runs no model. Call it before claude_task."),
			h.health),
		tool.New(spec("claude_task", tool.Write, tool.OwnTimeout,
			"Hand a task to a headless Claude Code job, which spends tokens and outlives this call. "+
				"Returns the first page of the result if the job finishes within the wait, and else its id and progress."),
			h.task),
		tool.New(spec("claude_job_status", tool.Read, 0,
			"A job's state, turns, cost, denied tools and latest progress."),
			h.status),
		tool.New(spec("claude_job_result", tool.Read, 0,
			"A page of a finished job's result. Follow next_cursor until it is absent."),
			h.result),
		tool.New(spec("claude_job_continue", tool.Write, tool.OwnTimeout,
			"Start a job that goes on in a finished job's conversation, with the same workspace, access, model, effort and turn limit."),
			h.resume),
		tool.New(spec("claude_job_cancel", tool.Write, 0,
			"Stop a queued or running job and all its processes. Edits that it has made stay."),
			h.cancel),
		tool.New(spec("claude_job_forget", tool.Write, 0,
			"Delete a finished job's record and output. Claude Code's own transcript stays."),
			h.forget),
		tool.New(tool.Spec{
			Name: "claude_consult", Family: family, Tier: tool.Write, Timeout: tool.OwnTimeout,
			Summary: "Answer a question from a read-only fork of a local Claude Code peer's conversation. " +
				"The peer is not disturbed and never sees it. It spends tokens on that whole conversation, so prefer mesh_ask, which reaches a busy peer too.",
		}, h.consult),
		tool.New(tool.Spec{
			Name: "claude_conversations", Family: family, Tier: tool.Read,
			Summary: "List a peer's conversations that claude_consult can fork, the latest first. Runs no model.",
		}, h.conversations),
	}
}

func spec(name string, tier tool.Tier, timeout time.Duration, summary string) tool.Spec {
	return tool.Spec{
		Name: name, Family: family, Tier: tier, Timeout: timeout, Summary: summary, Structured: true,
		Failure: func(err *fault.Error) any { return map[string]any{"error": err} },
	}
}

func (h handlers) health(ctx context.Context, _ *tool.Call, _ struct{}) (Health, error) {
	return Health{h.jobs().Health(ctx)}, nil
}

func (h handlers) task(ctx context.Context, call *tool.Call, in TaskInput) (Report, error) {
	service := h.jobs()
	started, err := service.Start(ctx, in.task())
	if err != nil {
		return Report{}, err
	}
	return h.follow(ctx, call, service, started, in.Execution)
}

func (h handlers) resume(ctx context.Context, call *tool.Call, in ContinueInput) (Report, error) {
	service := h.jobs()
	started, err := service.Continue(ctx, in.JobID, in.Prompt, in.Execution.timeout())
	if err != nil {
		return Report{}, err
	}
	return h.follow(ctx, call, service, started, in.Execution)
}

// follow is await that has the end of a job wake the session, unless this call shows it.
func (h handlers) follow(ctx context.Context, call *tool.Call, service *jobs.Service, started jobs.Status, how Execution) (Report, error) {
	m := h.mesh(ctx)
	m.Note(func(recent *activity.Record) { recent.StartedJob(started.Job.ID) })
	report, err := await(ctx, call, service, started, how)
	if err == nil && !report.Job.State.Finished() {
		report.WillWake = m.WatchJob(context.WithoutCancel(ctx), started.Job.ID)
	}
	return report, err
}

// noteSeen spares the session a wake for a job whose end its model is being shown.
func (h handlers) noteSeen(ctx context.Context, job jobs.Job) {
	if job.ID != "" && job.State.Finished() {
		h.mesh(ctx).UnwatchJob(job.ID)
	}
}

// await waits as long as the caller asked. A call that is given up leaves the job running.
func await(ctx context.Context, call *tool.Call, service *jobs.Service, status jobs.Status, how Execution) (_ Report, err error) {
	if wait, bounded := how.wait(); !bounded || wait > 0 {
		if bounded {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, wait)
			defer cancel()
		}
		if status, err = service.Wait(ctx, status.Job.ID, relayProgress(call)); err != nil {
			return Report{}, err
		}
	}
	if !status.Job.State.Finished() {
		return Report{Status: status}, nil
	}
	return readPage(service, status.Job.ID, "")
}

// relayProgress shows the caller each change in what a job is doing.
func relayProgress(call *tool.Call) func(jobs.Status) {
	shown := ""
	return func(status jobs.Status) {
		line := status.Job.ID + " " + string(status.Job.State)
		if last := len(status.Progress) - 1; last >= 0 {
			line += ": " + status.Progress[last]
		}
		if line != shown && !status.Job.State.Finished() {
			shown = line
			call.Progress(line)
		}
	}
}

func (h handlers) status(ctx context.Context, _ *tool.Call, in JobInput) (JobStatus, error) {
	status, err := h.jobs().Status(in.JobID)
	h.noteSeen(ctx, status.Job)
	return JobStatus{status}, err
}

func (h handlers) result(ctx context.Context, _ *tool.Call, in ResultInput) (Report, error) {
	report, err := readPage(h.jobs(), in.JobID, in.Cursor)
	h.noteSeen(ctx, report.Job)
	return report, err
}

func readPage(service *jobs.Service, id, cursor string) (Report, error) {
	status, page, err := service.Page(id, cursor)
	return Report{Status: status, Output: &Output{Result: page.Text, NextCursor: page.Next, Partial: page.Partial, Bytes: page.Size}}, err
}

func (h handlers) cancel(ctx context.Context, _ *tool.Call, in JobInput) (JobStatus, error) {
	h.mesh(ctx).UnwatchJob(in.JobID)
	status, err := h.jobs().Cancel(ctx, in.JobID)
	return JobStatus{status}, err
}

func (h handlers) forget(_ context.Context, _ *tool.Call, in JobInput) (Forgotten, error) {
	return Forgotten{JobID: in.JobID, Forgotten: true}, h.jobs().Forget(in.JobID)
}
