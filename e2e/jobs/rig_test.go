// Package jobs_test runs jobs with the real Claude Code client against a
// scripted API, and with a stand-in where the real one can't be made to misbehave.
package jobs_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"session-bridge/internal/jobs"
	"session-bridge/internal/proc"
	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
	"session-bridge/internal/tools/claude"
)

type args = testbed.Args

var async = args{"mode": "async"}

// rig is a scratch machine with a git project in it.
type rig struct {
	*testbed.Bed
	project string
	api     *modelapi.Server
	server  *testbed.MCP
}

func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{Bed: testbed.New(t)}
	r.project = r.Dir(`my "project" é`)
	r.Run(r.Command(r.project, testbed.Program(t, "git"), "init", "-q")).Exits(0)
	return r
}

// withModel is a rig whose jobs run the real client.
func withModel(t *testing.T, script modelapi.Script) *rig {
	t.Helper()
	r := newRig(t)
	r.api = modelapi.Start(t, script)
	claudetty.Use(r.Bed, r.api)
	t.Cleanup(r.cancelAll)
	return r
}

// withStandIn is a rig whose jobs run a shell script. The script has $HERE, a
// folder for its notes, and functions that print the client's events.
func withStandIn(t *testing.T, script string) *rig {
	t.Helper()
	r := newRig(t)
	path := r.Write("stand-in", `#!/bin/bash
HERE=`+r.Root+`
init() { echo '{"type":"system","subtype":"init","session_id":"11111111-1111-4111-8111-111111111111"}'; }
say() { echo '{"type":"assistant","message":{"content":[{"type":"text","text":"'"$1"'"}]}}'; }
result() { echo '{"type":"result","subtype":"success","is_error":false,"result":"'"$1"'"}'; }
note() { echo "$2" >"$HERE/$1.new" && mv "$HERE/$1.new" "$HERE/$1"; }
await() { until [ -e "$HERE/$1" ] || [ ! -d "$HERE" ]; do sleep 0.02; done; }
`+script)
	// Another test's child may still hold the new file open for writing, which forbids running it.
	r.Run(r.Command(r.Root, "install", path, path+".sh")).Exits(0)
	r.Setenv("BRIDGE_CLAUDE", path+".sh")
	t.Cleanup(r.cancelAll)
	return r
}

// cancelAll ends the jobs that would outlive the test.
func (r *rig) cancelAll() {
	if len(r.jobFolders()) == 0 {
		return
	}
	for _, job := range r.list() {
		if !job.State.Finished() {
			r.Bridge(r.Root, "job", "cancel", job.ID)
		}
	}
}

func (r *rig) jobFolders() []string {
	folders, _ := filepath.Glob(filepath.Join(r.State, "jobs", "job-*"))
	return folders
}

func (r *rig) list() (all []jobs.Job) {
	r.T.Helper()
	r.Bridge(r.Root, "job", "list", "--json").Exits(0).JSON(&all)
	return all
}

// mcp returns the rig's server, which starts with the environment of that moment.
func (r *rig) mcp() *testbed.MCP {
	if r.server == nil {
		r.server = r.MCP(r.project, "--approvals", "client")
	}
	return r.server
}

func (r *rig) call(tool string, in args) (report claude.Report) {
	r.T.Helper()
	result := r.mcp().Call(tool, in)
	if result.IsError {
		r.T.Fatalf("%s: %s", tool, result.Text())
	}
	testbed.Must(r.T, json.Unmarshal(result.Structured, &report))
	if !json.Valid([]byte(result.Text())) {
		r.T.Fatalf("%s: the text is not whole JSON: %.300s", tool, result.Text())
	}
	return report
}

// task calls claude_task in the project, with further arguments as names and values.
func (r *rig) task(prompt string, more ...any) claude.Report {
	r.T.Helper()
	in := args{"workspace": r.project, "prompt": prompt}
	for i := 0; i < len(more); i += 2 {
		in[more[i].(string)] = more[i+1]
	}
	return r.call("claude_task", in)
}

func (r *rig) waitUntil(id, what string, holds func(claude.Report) bool) (report claude.Report) {
	r.T.Helper()
	testbed.Eventually(r.T, id+" "+what, func() bool {
		report = r.call("claude_job_status", args{"job_id": id})
		return holds(report)
	})
	return report
}

// finished waits for a job, and returns it with the first page of its result.
func (r *rig) finished(id string) claude.Report {
	r.T.Helper()
	r.waitUntil(id, "to finish", func(report claude.Report) bool { return report.Job.State.Finished() })
	return r.call("claude_job_result", args{"job_id": id})
}

// ended fails the test unless the job has the state, and an error with the code or none for "".
func (r *rig) ended(report claude.Report, state jobs.State, code string) claude.Report {
	r.T.Helper()
	got := ""
	if report.Job.Error != nil {
		got = string(report.Job.Error.Code)
	}
	if report.Job.State != state || got != code {
		r.T.Fatalf("want %s %s, got %.3000s", state, code, report.Text())
	}
	return report
}

func (r *rig) succeeded(report claude.Report) claude.Report {
	r.T.Helper()
	return r.ended(report, jobs.Succeeded, "")
}

// noted waits for a file under the rig's root to hold a line, and returns its text.
func (r *rig) noted(name string) (content string) {
	r.T.Helper()
	testbed.Eventually(r.T, "the note "+name, func() bool {
		data, _ := os.ReadFile(filepath.Join(r.Root, name))
		content = string(data)
		return strings.HasSuffix(content, "\n")
	})
	return strings.TrimSuffix(content, "\n")
}

func (r *rig) notedPID(name string) int {
	r.T.Helper()
	pid, err := strconv.Atoi(r.noted(name))
	testbed.Must(r.T, err)
	return pid
}

// gone fails the test if a process whose pid was noted still runs.
func (r *rig) gone(names ...string) {
	r.T.Helper()
	for _, name := range names {
		if _, running := proc.Find(r.notedPID(name)); running {
			r.T.Errorf("the process %s still runs", name)
		}
	}
}

func (r *rig) inProject(name string) string { return filepath.Join(r.project, name) }

func (r *rig) read(path string) string {
	r.T.Helper()
	data, err := os.ReadFile(path)
	testbed.Must(r.T, err)
	return string(data)
}

func (r *rig) absent(path string) {
	r.T.Helper()
	if _, err := os.Lstat(path); err == nil {
		r.T.Errorf("%s exists", path)
	}
}

func says(text string) modelapi.Script {
	return func(modelapi.Request) modelapi.Reply { return modelapi.Say(text) }
}

// do is a prompt that has the obedient model call a tool.
func do(tool string, input args) string {
	encoded, _ := json.Marshal(modelapi.ToolCall{Name: tool, Input: input})
	return "DO " + string(encoded) + "\n"
}

// obedient makes the calls that a prompt lists, and then repeats their results. It never answers "hang".
func obedient(r modelapi.Request) modelapi.Reply {
	if r.Brings("please hang") {
		<-r.Done
	}
	var reply modelapi.Reply
	for line := range strings.Lines(r.NewText) {
		var call modelapi.ToolCall
		if encoded, ok := strings.CutPrefix(line, "DO "); ok && json.Unmarshal([]byte(encoded), &call) == nil {
			reply.Calls = append(reply.Calls, call)
		}
	}
	if reply.Calls == nil {
		reply.Text = "done. " + r.ResultText()
	}
	return reply
}

func joined(lines []string) string { return strings.Join(lines, "\n") }
