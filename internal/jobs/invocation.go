package jobs

import (
	"encoding/json"
	"strconv"
)

const (
	readTools  = "Read,Glob,Grep"
	writeTools = readTools + ",Edit,Write,NotebookEdit,Bash"
)

// briefing holds for any access, since Claude Code keeps a conversation's first
// system prompt when a write job resumes an inspect job.
const briefing = "You are running as an unattended job. Nobody can answer a question or approve a tool. " +
	"Only your final message is returned, so put the whole answer, findings or plan there, never in a plan file. " +
	"If an edit is refused because the file has unsaved changes, leave that file alone, with commands too, and say so. " +
	"Do not commit, push or act on anything outside the working directory unless the task asks for exactly that."

type object = map[string]any

// invocation is how Claude Code is run for one job. The prompt is never part of it.
type invocation struct {
	args []string
	env  environ
}

// invoke builds a job's command line. With branch, a resumed conversation goes
// on as a copy. self is our own program, which holds the guard on unsaved files.
func invoke(job Job, env environ, self string, branch bool) invocation {
	in := invocation{
		args: []string{"-p", "--strict-mcp-config", "--no-chrome", "--disable-slash-commands", "--max-turns", strconv.Itoa(job.MaxTurns)},
		// Without background tasks, the first result is the last.
		env: env.with("BRIDGE_NO_MESH", "1").with("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1").with("PWD", job.Workspace),
	}
	if job.Model != "" {
		in.add("--model", job.Model)
	}
	if job.Effort != "" {
		in.add("--effort", job.Effort)
	}
	in.addSession(job, branch)

	var settings object
	switch {
	case job.ForkOf != "":
		settings = in.asFork(job.Workspace)
	case job.Access == Write:
		settings = in.asWriter(self)
	default:
		settings = in.asInspector(job.Workspace)
	}
	// Another session's message must not steer a job, nor reach a fork in its peer's place.
	settings["crossSessionInbound"] = "refuse"
	encoded, _ := json.Marshal(settings) // strings, lists and maps always have a JSON form
	in.add("--settings", string(encoded))
	return in
}

func (in *invocation) add(args ...string) { in.args = append(in.args, args...) }

func (in *invocation) addSession(job Job, branch bool) {
	if job.Session.Mode == CloudAttach {
		// Claude Code refuses to stream from a cloud session.
		in.add("--output-format", "json", "--cloud", job.Session.Target)
		return
	}
	in.add("--output-format", "stream-json", "--verbose")
	if job.Session.Mode == Resume {
		in.add("--resume", job.Session.ID)
	}
	switch {
	case job.ForkOf != "":
		in.add("--fork-session", "--no-session-persistence")
	case branch:
		in.add("--fork-session")
		fallthrough
	default:
		in.add("--append-system-prompt", briefing)
	}
}

// asWriter adds the guard itself, since the plugin may not be installed where the job runs.
func (in *invocation) asWriter(self string) object {
	in.add("--permission-mode", "acceptEdits", "--tools", writeTools)
	guard := object{"type": "command", "command": self, "args": []string{"hook"}}
	return object{"hooks": object{"PreToolUse": []object{{"matcher": "Edit|Write|NotebookEdit", "hooks": []object{guard}}}}}
}

// asInspector leaves out the project's settings: `claude -p` applies them
// without asking for trust, and they can run a program (apiKeyHelper) or send
// requests elsewhere (env). The project's CLAUDE.md and its restrictions stay.
func (in *invocation) asInspector(workspace string) object {
	in.add("--permission-mode", "plan", "--tools", readTools, "--setting-sources", "user", "--add-dir", workspace)
	in.env = in.env.with("CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD", "1")
	return readOnlySettings(projectRestrictions(workspace))
}

// asFork keeps the project's settings, which the peer runs with already. It
// avoids plan mode, which would ask for a plan in place of an answer.
func (in *invocation) asFork(folder string) object {
	tools := readTools
	if tooWide(folder, in.env) != "" {
		tools = ""
	}
	in.add("--permission-mode", "dontAsk", "--tools", tools)
	return readOnlySettings([]string{})
}

func readOnlySettings(deny []string) object {
	return object{"disableAllHooks": true, "permissions": object{"blockReadsOutsideWorkingDirectories": true, "deny": deny}}
}
