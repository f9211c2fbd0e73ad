package jobs_test

import (
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"session-bridge/internal/jobs"
	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
	"session-bridge/internal/tools/claude"
	"session-bridge/internal/watch"
)

func TestMaxTurnsFailsWithWhatWasSaid(t *testing.T) {
	r := withModel(t, func(modelapi.Request) modelapi.Reply {
		reply := modelapi.Call("Glob", args{"pattern": "*"})
		reply.Text = "still looking"
		return reply
	})
	report := r.ended(r.task("never stop", "max_turns", 2), jobs.Failed, "max-turns")
	if len(r.api.Requests()) != 2 || !report.Partial || report.Result != "still looking\nstill looking\n" {
		t.Errorf("%d requests: %s", len(r.api.Requests()), report.Text())
	}
}

// The client reports an API error with the subtype "success".
func TestA401ShowsItsRetriesAndFails(t *testing.T) {
	var requests atomic.Int32
	seen := make(chan struct{})
	r := withModel(t, func(request modelapi.Request) modelapi.Reply {
		if requests.Add(1) > 1 {
			select {
			case <-seen:
			case <-request.Done:
			}
		}
		return modelapi.Fail(http.StatusUnauthorized, "invalid x-api-key "+modelapi.Key)
	})
	r.Setenv("CLAUDE_CODE_MAX_RETRIES", "1")
	id := r.task("hello", "execution", async).Job.ID
	retrying := r.waitUntil(id, "to retry", func(report claude.Report) bool { return report.Job.Retry != nil })
	testbed.Contains(t, joined(retrying.Progress), "API retry 1 of 1: 401")
	close(seen)

	report := r.ended(r.finished(id), jobs.Failed, "auth-failed")
	testbed.Contains(t, report.Job.Error.Message, "ANTHROPIC_API_KEY", "401")
	testbed.Lacks(t, report.Text(), modelapi.Key, "api_retry")
}

func TestOtherAPIErrorsHaveTheirOwnCodes(t *testing.T) {
	r := withModel(t, func(request modelapi.Request) modelapi.Reply {
		if request.Brings("too often") {
			return modelapi.Fail(http.StatusTooManyRequests, "slow down")
		}
		return modelapi.Fail(http.StatusInternalServerError, "broken for "+modelapi.Key)
	})
	r.Setenv("CLAUDE_CODE_MAX_RETRIES", "0")
	r.ended(r.task("too often"), jobs.Failed, "rate-limited")
	testbed.Lacks(t, r.ended(r.task("hello"), jobs.Failed, "api-error").Text(), modelapi.Key)

	r.Setenv("ANTHROPIC_API_KEY", "")
	r.server = nil
	testbed.Contains(t, r.ended(r.task("hello"), jobs.Failed, "auth-failed").Job.Error.Hint, "claude auth login")
}

func TestCancelEndsTheClientAndItsCommands(t *testing.T) {
	r := withModel(t, obedient)
	r.Write(filepath.Join(claudetty.ConfigDir(r.Bed), "settings.json"), `{"permissions":{"allow":["Bash"]}}`)
	slow := r.Write(r.inProject("slow.sh"), "echo $1 >../client; echo $$ >../command; exec sleep 600")
	id := r.task(do("Bash", args{"command": "sh " + filepath.Base(slow) + " $CLAUDE_PID"}), "access", "write", "execution", async).Job.ID
	r.noted("command")
	r.mcp().Fails("claude_job_result", args{"job_id": id}, "job-not-finished")
	r.mcp().Fails("claude_job_forget", args{"job_id": id}, "job-not-finished")

	cancelled := r.ended(r.call("claude_job_cancel", args{"job_id": id}), jobs.Cancelled, "cancelled")
	testbed.Contains(t, cancelled.Job.Error.Hint, "Edits", "Continue")
	r.gone("client", "command")
	r.mcp().Fails("claude_job_cancel", args{"job_id": id}, "job-finished")

	r.succeeded(r.call("claude_job_continue", args{"job_id": id, "prompt": "how far did you get?"}))
	testbed.Contains(t, r.api.WaitForText("how far did you get?").Text, "slow.sh")
}

func TestAChildHoldsStdoutAfterTheResult(t *testing.T) {
	r := withStandIn(t, `init; sleep 600 & note child $!; result answer`)
	if report := r.succeeded(r.task("go")); report.Result != "answer" {
		t.Errorf("result %q", report.Result)
	}
	r.gone("child")
}

func TestTheClientLingersAfterItsResult(t *testing.T) {
	r := withStandIn(t, `trap '' TERM; note client $$; init; result answer; sleep 600 & note child $!; wait`)
	testbed.Contains(t, joined(r.succeeded(r.task("go")).Job.Warnings), "did not exit")
	r.gone("client", "child")
}

func TestADaemonIsEndedWithItsJob(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux hands a daemon to its ancestor")
	}
	r := withStandIn(t, `(setsid bash -c "echo \$\$ >$HERE/daemon; exec sleep 600" &); await daemon; result answer`)
	r.succeeded(r.task("go"))
	r.gone("daemon")
}

// The tools' shortest timeout is 30 s, so this goes beneath them.
func TestASilentClientTimesOutWithWhatItHad(t *testing.T) {
	r := withStandIn(t, `trap '' TERM; note client $$; init; say "half way"; sleep 600 & note child $!; wait`)
	service := jobs.New(jobs.Options{
		Dir: statedir.Dir(r.State), Environ: r.Env(), Runner: []string{testbed.Binary(t), "job", "runner"},
		MaxRunning: 1, Keep: time.Hour, Watcher: &watch.Watcher{},
	})
	started, err := service.Start(t.Context(), jobs.Task{Terms: jobs.Terms{Workspace: r.project}, Prompt: "go", Timeout: 2 * time.Second})
	testbed.Must(t, err)
	report := r.ended(r.finished(started.Job.ID), jobs.TimedOut, "timed-out")
	if report.Result != "half way\n" || !report.Partial || report.Job.ClaudeSessionID == "" {
		t.Errorf("it lost what it had: %s", report.Text())
	}
	r.gone("client", "child")
	testbed.Contains(t, r.Bridge(r.Root, "job", "result", started.Job.ID).Exits(3).Stdout, "half way")
}

func TestTheResultDecidesAndNotTheExitCode(t *testing.T) {
	r := withStandIn(t, `eval "$(cat)"`)
	for _, c := range []struct {
		script     string
		state      jobs.State
		code, says string
	}{
		{`echo '{"type":"result","subtype":"success","is_error":true,"result":"it broke"}'`, jobs.Failed, "claude-failed", "it broke"},
		{`init; say hello`, jobs.Failed, "no-result", "exited with code 0"},
		{`echo "error: unknown option" >&2; exit 2`, jobs.Failed, "claude-failed", "unknown option"},
		{`init; kill -9 $$`, jobs.Failed, "claude-failed", "signal 9"},
		{`result fine; exit 143`, jobs.Succeeded, "", "exited with code 143"},
		{`result early; say more`, jobs.Failed, "no-result", "more"},
		{`echo 'not json'; echo '{"type":"new","message":7}'; echo '[1]'; result fine | tr -d '\n'`, jobs.Succeeded, "", `"result": "fine"`},
	} {
		testbed.Contains(t, r.ended(r.task(c.script), c.state, c.code).Text(), c.says)
	}
}

func TestAMissingClientIsNamed(t *testing.T) {
	r := newRig(t)
	r.Setenv("BRIDGE_CLAUDE", filepath.Join(r.Root, "missing"))
	testbed.Contains(t, r.mcp().Fails("claude_task", args{"workspace": r.project, "prompt": "go"}, "claude-not-found"), "BRIDGE_CLAUDE")
	if health := r.health(); health.Ready || !strings.Contains(health.Problems[0].Hint, "Install") {
		t.Errorf("health: %s", health.Text())
	}
}

func TestAResultThatCannotBeStoredIsNoSuccess(t *testing.T) {
	r := withStandIn(t, `say "on the way"; await release; result answer; sleep 600`)
	id := r.task("go", "execution", async).Job.ID
	testbed.Must(t, os.Mkdir(filepath.Join(r.State, "jobs", id, "result.txt"), 0o700))
	r.Write("release", "")
	testbed.Contains(t, r.ended(r.finished(id), jobs.Failed, "runner-failed").Text(), "result.txt", "on the way")
}

func TestAWorkspaceThatGoesWhileTheJobIsQueuedIsNamed(t *testing.T) {
	r := withStandIn(t, `await release; result answer`)
	r.Bridge(r.Root, "config", "jobs.maxRunning", "1").Exits(0)
	r.task("go", "execution", async)
	id := r.task("go", "workspace", r.Dir("doomed"), "execution", async).Job.ID
	testbed.Must(t, os.Remove(filepath.Join(r.Root, "doomed")))
	r.Write("release", "")
	testbed.Contains(t, r.ended(r.finished(id), jobs.Failed, "runner-failed").Job.Error.Message, "doomed", "does not exist")
}
