package jobs_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"session-bridge/internal/jobs"
	"session-bridge/internal/testbed"
	"session-bridge/internal/tools/claude"
)

func TestTheCommandsOfAJobsLife(t *testing.T) {
	r := withModel(t, obedient)
	testbed.Contains(t, r.Bridge(r.project, "job", "list").Exits(0).Stdout, "No jobs")

	run := r.Command(r.project, testbed.Binary(t), "job", "run", "--write", "-")
	// As Notepad saves it.
	run.Stdin = strings.NewReader("\ufefffirst line\r\n" + do("Write", args{"file_path": r.inProject("made"), "content": "x"}))
	ran := r.Run(run).Exits(0)
	id := r.list()[0].ID
	r.read(r.inProject("made"))
	testbed.Contains(t, ran.Stderr, "Write made", id+" succeeded", "2 turns")
	testbed.Lacks(t, ran.Stderr, "\x1b", "says:")
	if !strings.HasPrefix(ran.Stdout, "done. ") || ran.Stdout != r.Bridge(r.Root, "job", "result", id).Exits(0).Stdout {
		t.Errorf("stdout: %q", ran.Stdout)
	}

	var next claude.Report
	r.Bridge(r.Root, "job", "continue", id, "and", "then?", "--json").Exits(0).JSON(&next)
	if r.api.WaitForText("and then?"); next.Job.Access != jobs.Write || next.Result == "" {
		t.Errorf("continued: %s", next.Text())
	}
	testbed.Contains(t, r.Bridge(r.Root, "job", "status", id).Exits(0).Stdout, "succeeded", next.Job.ClaudeSessionID, "Write made")
	testbed.Contains(t, r.Bridge(r.Root, "job", "list").Exits(0).Stdout, id, next.Job.ID, "first line")
	r.Bridge(r.Root, "job", "forget", id).Exits(0)
	testbed.Contains(t, r.Bridge(r.Root, "job", "status", id).Exits(1).Stderr, "no job", "bridge job list")
}

func TestMistakesOnTheCommandLine(t *testing.T) {
	r := withStandIn(t, `result ok`)
	for _, c := range []struct {
		code int
		says string
		args []string
	}{
		{2, "list?", []string{"lst"}},
		{2, "Usage", []string{"run"}},
		{2, "30s to 2h", []string{"run", "--timeout", "5", "x"}},
		{2, "1 to 100", []string{"run", "--max-turns", "0", "x"}},
		{2, "low, medium", []string{"run", "--effort", "huge", "x"}},
		{2, "exclude", []string{"run", "--resume", "a", "--cloud", "b", "x"}},
		{1, "UUID", []string{"run", "--resume", "", "x"}},
		{1, "empty", []string{"run", "-"}},
		{1, "UTF-8", []string{"run", "\xff"}},
		{1, "home folder", []string{"run", "-C", r.Home, "x"}},
	} {
		testbed.Contains(t, r.Bridge(r.project, append([]string{"job"}, c.args...)...).Exits(c.code).Stderr, c.says)
	}
	if all := r.list(); len(all) > 0 {
		t.Errorf("started: %+v", all)
	}
}

func TestCtrlCCancelsARunAndAHangUpDoesNot(t *testing.T) {
	const bySignal = -1 // an interrupted command ends by its signal, once it has tidied up
	r := withStandIn(t, `name=$(cat); say waiting; note $name $$; await release; result answer`)
	interrupted := r.StartBridge(r.project, "job", "run", "--json", "first")
	r.noted("first")
	testbed.Must(t, interrupted.Cmd.Process.Signal(os.Interrupt))
	var failure struct {
		Error struct{ Code string }
		Job   jobs.Job
	}
	interrupted.Wait().Exits(bySignal).JSON(&failure)
	if failure.Error.Code != "cancelled" || failure.Job.State != jobs.Cancelled {
		t.Errorf("after Ctrl-C: %+v", failure)
	}
	r.gone("first")

	hungUp := r.StartBridge(r.project, "job", "run", "second")
	r.noted("second")
	testbed.Must(t, hungUp.Cmd.Process.Signal(syscall.SIGHUP))
	testbed.Contains(t, hungUp.Wait().Exits(bySignal).Stderr, "goes on")
	id := r.list()[1].ID
	follower, waiter := r.StartBridge(r.Root, "job", "status", id, "--follow", "--json"), r.StartBridge(r.Root, "job", "result", id, "--wait")
	testbed.Eventually(t, "a status", func() bool { return strings.Contains(follower.Stdout.String(), `"running"`) })
	r.Write("release", "")
	testbed.Contains(t, waiter.Wait().Exits(0).Stdout, "answer")
	var last jobs.Status
	for line := range bytes.Lines([]byte(follower.Wait().Exits(0).Stdout)) {
		testbed.Must(t, json.Unmarshal(line, &last))
	}
	if last.Job.State != jobs.Succeeded {
		t.Errorf("the follower's last line: %+v", last)
	}
}

func TestATerminalShowsLiveProgressAndNoEscapes(t *testing.T) {
	r := withStandIn(t, `
echo '{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Read","input":{"file_path":"a\u001b[2J.go"}}]}}'
await release; result 'the \u001b[2J answer'`)
	tmux := func(args ...string) string {
		return r.Run(r.Command(r.project, testbed.Program(t, "tmux"), append([]string{"-u", "-S", filepath.Join(r.Root, "tmux")}, args...)...)).Exits(0).Stdout
	}
	tmux("new-session", "-d", "-x", "100", "-y", "20", "sh", "-c", `"$0" job run go; echo "exit $?"; sleep 600`, testbed.Binary(t))
	t.Cleanup(func() { tmux("kill-server") })
	shows := func(text string) (screen string) {
		testbed.Eventually(t, text+" on the screen", func() bool {
			screen = tmux("capture-pane", "-p")
			return strings.Contains(screen, text)
		})
		return screen
	}
	shows(`Read a\x1b[2J.go`)
	shows("running · ")
	r.Write("release", "")
	screen := shows("exit 0")
	testbed.Contains(t, screen, "inspect in", `the \x1b[2J answer`, "succeeded")
	testbed.Lacks(t, screen, "running")
}
