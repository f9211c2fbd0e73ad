package jobs

import (
	"slices"

	"session-bridge/internal/claudecode"
)

// systemPrompt holds for any access, since Claude Code keeps a conversation's first
// system prompt when a write job resumes an inspect job.
const systemPrompt = "You are running as an unattended job. Nobody can answer a question or approve a tool. " +
	"Only your final message is returned, so put the whole answer, findings or plan there, never in a plan file. " +
	"If an edit is refused because the file has unsaved changes, leave that file alone, with commands too, and say so. " +
	"Do not commit, push or act on anything outside the working directory unless the task asks for exactly that."

// invocation says how Claude Code is run for a job. With asCopy, a resumed conversation
// goes on as a copy. self is our own program, which holds the guard on unsaved files.
func invocation(job Job, env claudecode.Environ, self string, asCopy bool) claudecode.Headless {
	run := claudecode.Headless{
		Folder: job.Workspace, Model: job.Model, Effort: job.Effort, MaxTurns: job.MaxTurns,
		Cloud: job.Session.Target, Resume: job.Session.ID, Fork: asCopy,
		Isolated: true, Tools: claudecode.ReadTools(),
	}
	if job.ForkOf == "" && run.Cloud == "" {
		run.AppendSystemPrompt = systemPrompt
	}
	switch {
	case job.ForkOf != "":
		// A fork keeps the project's settings, which the peer runs with already.
		// Plan mode would ask it for a plan in place of an answer.
		run.Fork, run.NoTranscript = true, true
		run.PermissionMode, run.Settings = "dontAsk", claudecode.ReadOnlySettings()
		if tooWide(job.Workspace, env) != "" {
			run.Tools = []string{}
		}
	case job.Access == Write:
		run.PermissionMode, run.Settings = "acceptEdits", claudecode.GuardSettings(self)
		run.Tools = slices.Concat(run.Tools, claudecode.EditTools(), []string{"Bash"})
	default:
		// The project's settings could run a program (apiKeyHelper) or send requests
		// elsewhere (env). Only its CLAUDE.md and its restrictions stay.
		run.PermissionMode, run.UserSettingsOnly, run.ProjectMemory = "plan", true, true
		run.Settings = claudecode.ReadOnlySettings(claudecode.ProjectRestrictions(job.Workspace)...)
	}
	return run
}
