package jobs_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"session-bridge/internal/jobs"
	"session-bridge/internal/proc"
	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
	"session-bridge/internal/tools/claude"
)

// held answers a prompt that says "hold on" once release is closed, and passes the rest on.
func held(release <-chan struct{}, rest modelapi.Script) modelapi.Script {
	return func(request modelapi.Request) modelapi.Reply {
		if !strings.Contains(request.NewText, "hold on") {
			return rest(request)
		}
		select {
		case <-release:
		case <-request.Done:
		}
		return modelapi.Say("released")
	}
}

func TestAJobOutlivesAKilledServer(t *testing.T) {
	release := make(chan struct{})
	r := withModel(t, held(release, obedient))
	r.mcp().Begin("claude_task", args{"workspace": r.project, "prompt": "hold on"})
	r.api.WaitForText("hold on")
	id := r.list()[0].ID
	testbed.Eventually(t, "progress that names the job", func() bool { return strings.Contains(r.mcp().Notices(), id+" running") })
	r.mcp().Kill()
	r.server = nil

	close(release)
	testbed.Contains(t, r.succeeded(r.finished(id)).Result, "released")
}

func TestAJobOfALiveSessionInheritsNothingAndOutlivesIt(t *testing.T) {
	release := make(chan struct{})
	var r *rig
	r = withModel(t, held(release, func(request modelapi.Request) modelapi.Reply {
		if request.Brings("delegate over MCP") {
			return modelapi.Call("mcp__plugin_bridge_bridge__claude_task", args{"workspace": r.project, "prompt": "hold on, MCP job", "execution": async})
		}
		return obedient(request)
	}))
	// This passes on to the real client, after noting what it was given.
	spy := r.Write("spy", "#!/bin/sh\nenv >"+r.Root+"/env.$$\nexec "+testbed.Program(t, "claude")+` "$@"`+"\n")
	r.Run(r.Command(r.Root, "install", spy, spy+".sh")).Exits(0)
	r.Setenv("BRIDGE_CLAUDE", spy+".sh")
	r.Setenv("BRIDGE_SESSION_ID", "abc123")
	r.Write(r.inProject("start.sh"), "env >../session-env; "+testbed.Binary(t)+" job run --detach 'hold on, shell job'")

	session := claudetty.Start(r.Bed, r.api, r.project, "--plugin-dir", testbed.PluginDir(t), "--allowedTools", "Bash")
	session.Type(strings.TrimSpace(do("Bash", args{"command": "sh start.sh"})))
	session.WaitFor("done. job-")
	session.Type("delegate over MCP")
	session.Approve()
	r.api.WaitForText("hold on, shell job")
	parent := r.api.WaitFor("the tool's result", func(request modelapi.Request) bool { return strings.HasSuffix(request.LastTool, "claude_task") })
	r.api.WaitFor("the second job", func(request modelapi.Request) bool {
		return request.SessionID != parent.SessionID && request.Brings("hold on, MCP job")
	})
	session.Exit()

	markers := []string{"CLAUDECODE=", "CLAUDE_PID=", "CLAUDE_CODE_SESSION_", "CLAUDE_CODE_ENTRYPOINT=", "CLAUDE_CODE_MESSAGING_", "CLAUDE_CODE_CHILD_", "BRIDGE_SESSION_ID="}
	testbed.Contains(t, r.noted("session-env"), markers...)
	spied, _ := filepath.Glob(r.Root + "/env.*")
	if len(spied) != 2 {
		t.Fatalf("clients: %q", spied)
	}
	for _, path := range spied {
		testbed.Lacks(t, r.read(path), append(markers, "CLAUDE_PLUGIN_", "CLAUDE_PROJECT_DIR=", parent.SessionID)...)
		testbed.Contains(t, r.read(path), "BRIDGE_NO_MESH=1")
	}

	close(release)
	r.Setenv("BRIDGE_SESSION_ID", "")
	for _, job := range r.list() {
		r.succeeded(r.finished(job.ID))
	}
}

func TestAKilledRunnerLeavesAnOrphanAndNoProcess(t *testing.T) {
	r := withStandIn(t, `trap '' TERM; init; say "half way"; sleep 600 & note child $!; note client $$; note runner $PPID; wait`)
	id := r.task("go", "execution", async).Job.ID
	r.waitUntil(id, "to speak", func(report claude.Report) bool { return len(report.Progress) > 0 })
	client, _ := proc.Find(r.notedPID("client"))
	child, _ := proc.Find(r.notedPID("child"))
	testbed.Must(t, syscall.Kill(r.notedPID("runner"), syscall.SIGKILL))
	testbed.Eventually(t, "the job's processes to end with nobody looking", func() bool { return client.Life() == proc.Ended && child.Life() == proc.Ended })

	testbed.Contains(t, r.ended(r.finished(id), jobs.Orphaned, "orphaned").Result, "half way")
	// There is no pid on record, so a stranger that gets one of them can't be signalled.
	testbed.Lacks(t, strings.ToLower(r.read(r.jobFolders()[0]+"/job.json")), `pid"`)
	r.mcp().Fails("claude_job_cancel", args{"job_id": id}, "job-finished")
}

func TestJobsRunTwoAtATimeAndQueueInOrder(t *testing.T) {
	r := withStandIn(t, `name=$(cat); echo $name >>$HERE/order; note runner-$name $PPID; await release-$name; result $name`)
	ids := map[string]string{}
	for _, name := range []string{"a", "b", "c", "d", "e", "f"} {
		// Each comes from another process, as the limit is the machine's.
		ids[name] = strings.TrimSpace(r.Bridge(r.project, "job", "run", "--detach", name).Exits(0).Stdout)
		if name <= "b" {
			r.noted("runner-" + name)
		}
	}
	testbed.Contains(t, joined(r.waitUntil(ids["f"], "to say that it waits", func(report claude.Report) bool { return len(report.Progress) > 0 }).Progress), "queued")
	var states []jobs.State
	for _, job := range r.list() {
		states = append(states, job.State)
	}
	if !slices.Equal(states, []jobs.State{"running", "running", "queued", "queued", "queued", "queued"}) {
		t.Fatalf("states: %v", states)
	}

	r.ended(r.call("claude_job_cancel", args{"job_id": ids["c"]}), jobs.Cancelled, "cancelled")
	r.mcp().Fails("claude_job_continue", args{"job_id": ids["c"], "prompt": "x"}, "not-resumable")
	r.Write("release-a", "")
	testbed.Must(t, syscall.Kill(r.notedPID("runner-d"), syscall.SIGKILL))
	testbed.Must(t, syscall.Kill(r.notedPID("runner-e"), syscall.SIGTERM))
	r.noted("runner-f")
	if order := r.noted("order"); order != "a\nb\nd\ne\nf" {
		t.Errorf("order: %q", order)
	}
	// It had no conversation, so it can't be continued.
	testbed.Contains(t, r.ended(r.finished(ids["e"]), jobs.Orphaned, "orphaned").Job.Error.Hint, "Start it again")

	r.Bridge(r.Root, "config", "jobs.maxRunning", "3").Exits(0)
	r.task("g", "execution", args{"wait_seconds": 0})
	r.noted("runner-g")
}

func TestAWaitThatRunsOutReturnsTheRunningJob(t *testing.T) {
	r := withStandIn(t, `await release; result answer`)
	report := r.task("go", "execution", args{"wait_seconds": 1})
	if report.Job.State.Finished() || report.Output != nil {
		t.Fatalf("report: %s", report.Text())
	}
	if job := r.call("claude_job_status", args{"job_id": report.Job.ID}).Job; job.TimeoutSeconds != 1800 || job.MaxTurns != 20 || job.Access != jobs.Inspect {
		t.Errorf("defaults: %+v", job)
	}
	r.Write("release", "")
	r.succeeded(r.finished(report.Job.ID))
	r.succeeded(r.task("go", "execution", args{"mode": "sync", "wait_seconds": 0}))
}

func TestOldFinishedJobsArePruned(t *testing.T) {
	r := withStandIn(t, `[ "$(cat)" = slow ] && note started yes && await release; result ok`)
	age := func(id string, days int) string {
		then := time.Now().AddDate(0, 0, -days)
		testbed.Must(t, os.Chtimes(filepath.Join(r.State, "jobs", id), then, then))
		return id
	}
	running := r.task("slow", "execution", async).Job.ID
	r.waitUntil(running, "to run", func(report claude.Report) bool { return report.Job.State == jobs.Running })
	recent, old := r.task("go").Job.ID, r.task("go").Job.ID
	age(running, 8)
	age(recent, 6)
	age(old, 8)

	r.task("go")
	r.mcp().Fails("claude_job_status", args{"job_id": old}, "job-not-found")
	r.call("claude_job_status", args{"job_id": recent})
	r.call("claude_job_status", args{"job_id": running})
}

func TestForgetDeletesOurFilesAndNotTheTranscript(t *testing.T) {
	r := withModel(t, says("ok"))
	kept, damaged := r.succeeded(r.task("private-words")).Job, r.task("hello").Job
	r.Write(filepath.Join(r.State, "jobs", damaged.ID, "job.json"), "{broken")
	testbed.Contains(t, r.mcp().Fails("claude_job_status", args{"job_id": damaged.ID}, "failed"), "damaged", "forget")
	if listed := r.list(); len(listed) != 1 {
		t.Errorf("listed: %+v", listed)
	}
	for _, id := range []string{kept.ID, damaged.ID} {
		r.mcp().OK("claude_job_forget", args{"job_id": id})
		r.absent(filepath.Join(r.State, "jobs", id))
	}
	testbed.Contains(t, r.read(claudetty.Transcript(r.Bed, kept.ClaudeSessionID)), "private-words")
	audit := r.Bridge(r.Root, "audit").Exits(0).Stdout
	testbed.Contains(t, audit, "claude_task")
	testbed.Lacks(t, audit, "private-words")
}

func TestDeletingTheStateFolderEndsItsJobs(t *testing.T) {
	r := withStandIn(t, `note client $$; note runner $PPID; sleep 600`)
	id := r.task("go", "execution", async).Job.ID
	r.waitUntil(id, "to run", func(report claude.Report) bool { return report.Job.State == jobs.Running })
	runner, _ := proc.Find(r.notedPID("runner"))
	testbed.Must(t, os.RemoveAll(r.State))
	testbed.Eventually(t, "the runner to end", func() bool { return runner.Life() == proc.Ended })
	r.gone("client")
	r.absent(filepath.Join(r.State, "jobs"))
}
