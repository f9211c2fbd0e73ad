package jobs_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"session-bridge/internal/jobs"
	"session-bridge/internal/proc"
	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/tools/claude"
)

func TestContinueKeepsTheConversationAndItsTerms(t *testing.T) {
	r := withModel(t, obedient)
	first := r.succeeded(r.task("the colour is teal", "max_turns", 5))
	for name, value := range (args{"access": "write", "max_turns": 100, "model": "opus", "workspace": r.Root}) {
		testbed.Contains(t, r.mcp().Fails("claude_job_continue", args{"job_id": first.Job.ID, "prompt": "x", name: value}, "invalid_argument"), name)
	}

	// A process with another config folder must still find the conversation.
	r.Setenv("CLAUDE_CONFIG_DIR", r.Dir("other-config"))
	r.server = nil
	second := r.succeeded(r.call("claude_job_continue", args{"job_id": first.Job.ID, "prompt": "which colour?"}))
	testbed.Contains(t, r.api.WaitForText("which colour?").Text, "the colour is teal")
	if job := second.Job; job.ID == first.Job.ID || job.Continues != first.Job.ID || job.ClaudeSessionID != first.Job.ClaudeSessionID ||
		job.MaxTurns != 5 || job.CostUSD != first.Job.CostUSD || len(job.Warnings) > 0 {
		t.Errorf("first %s\nsecond %s", first.Text(), second.Text())
	}

	r.succeeded(r.call("claude_job_continue", args{"job_id": second.Job.ID, "prompt": do("Write", args{"file_path": r.inProject("raised"), "content": "x"})}))
	r.absent(r.inProject("raised"))
}

func TestAWriteJobResumesWhatAnInspectJobFound(t *testing.T) {
	r := withModel(t, obedient)
	first := r.succeeded(r.task("the colour is teal"))
	r.succeeded(r.task(do("Write", args{"file_path": r.inProject("colour"), "content": "teal"}),
		"access", "write", "session", args{"mode": "resume", "session_id": first.Job.ClaudeSessionID}))
	testbed.Contains(t, r.read(r.inProject("colour")), "teal")
	testbed.Contains(t, r.api.WaitForText("DO ").Text, "the colour is teal")
}

func TestResumingALiveConversationLeavesItsTranscriptAlone(t *testing.T) {
	r := withModel(t, obedient)
	live := claudetty.Start(r.Bed, r.api, r.project)
	live.Type("the colour is teal")
	id := r.api.WaitForText("the colour is teal").SessionID

	var report claude.Report
	r.leavesAlone(r.recordedTurn(id), func() {
		report = r.succeeded(r.task("which colour?", "session", args{"mode": "resume", "session_id": id}))
	})
	testbed.Contains(t, r.api.WaitForText("which colour?").Text, "the colour is teal")
	testbed.Contains(t, joined(report.Job.Warnings), "open in another process")
	if report.Job.ClaudeSessionID == id {
		t.Errorf("the job ran in the live conversation: %s", report.Text())
	}

	r.succeeded(r.call("claude_job_continue", args{"job_id": report.Job.ID, "prompt": "are you sure?"}))
	testbed.Contains(t, r.api.WaitForText("are you sure?").Text, "which colour?")
}

// recordedTurn waits until an interactive client has recorded the end of its turn, and returns its transcript's path.
func (r *rig) recordedTurn(id string) string {
	r.T.Helper()
	path := claudetty.Transcript(r.Bed, id)
	testbed.Eventually(r.T, "the turn to be recorded", func() bool { return strings.Contains(r.read(path), "turn_duration") })
	return path
}

// leavesAlone fails the test if act changes a byte of a live client's transcript.
// That client may append its own bookkeeping just after a turn, known by a
// permission mode that no job has; act is then repeated, and nothing is excused.
func (r *rig) leavesAlone(transcript string, act func()) {
	r.T.Helper()
	addedByAct := func() string {
		before := r.read(transcript)
		act()
		return strings.TrimPrefix(r.read(transcript), before)
	}
	added := addedByAct()
	if strings.HasPrefix(added, `{"type":"last-prompt"`) && strings.Contains(added, `"permissionMode":"default"`) && !strings.Contains(added, `"message"`) {
		added = addedByAct()
	}
	if added != "" {
		r.T.Errorf("the live conversation's transcript got: %.2000s", added)
	}
}

func TestAJobsConversationThatItsUserHasOpenedIsLeftAlone(t *testing.T) {
	r := withModel(t, obedient)
	first := r.succeeded(r.task("the colour is teal")).Job
	live := claudetty.Start(r.Bed, r.api, r.project, "--resume", first.ClaudeSessionID)
	live.Type("I take over")
	r.leavesAlone(r.recordedTurn(first.ClaudeSessionID), func() {
		r.succeeded(r.call("claude_job_continue", args{"job_id": first.ID, "prompt": "go on"}))
	})

	// A killed client leaves its entry in Claude Code's registry behind.
	live.Kill()
	live.CloseTerminal()
	testbed.Eventually(t, "the client to be reaped, as Claude Code counts a zombie as running", func() bool { return syscall.Kill(live.PID, 0) != nil })
	if again := r.succeeded(r.call("claude_job_continue", args{"job_id": first.ID, "prompt": "go on"})); again.Job.ClaudeSessionID != first.ClaudeSessionID {
		t.Errorf("a closed conversation was copied: %s", again.Text())
	}
}

func TestAConversationIsCopiedWhenTheClientCannotTellWhetherItIsOpen(t *testing.T) {
	r := withStandIn(t, `[ "$1" = agents ] && exit 1; note argv "$*"; init; result ok`)
	// An empty registry proves nothing about a client that has never been seen in it.
	r.Dir("home/.claude/sessions")
	next := r.succeeded(r.call("claude_job_continue", args{"job_id": r.task("go").Job.ID, "prompt": "go on"}))
	testbed.Contains(t, joined(next.Job.Warnings), "could not tell")
	testbed.Contains(t, r.noted("argv"), "--fork-session")
}

func TestTheRegistryAloneShowsAnOpenConversationButNotADeadOne(t *testing.T) {
	r := withStandIn(t, `[ "$1" = agents ] && note asked yes && echo [] && exit; init; result ok`)
	first := r.task("go").Job
	resume := func(start string) string {
		r.Write("home/.claude/sessions/1.json", fmt.Sprintf(`{"pid":%d,"procStart":%q,"sessionId":%q}`, os.Getpid(), start, first.ClaudeSessionID))
		return joined(r.succeeded(r.call("claude_job_continue", args{"job_id": first.ID, "prompt": "go on"})).Job.Warnings)
	}
	me, _ := proc.Find(os.Getpid())
	testbed.Contains(t, resume(me.Start), "open in another process")
	r.absent(r.Root + "/asked")
	testbed.Lacks(t, resume("an earlier owner of the pid"), "copy")
	r.noted("asked")
}

func TestAConversationThatTheClientHasNamedNeedsNoUUID(t *testing.T) {
	r := withStandIn(t, `[ "$1" = agents ] && echo [] && exit; note argv "$*"; echo '{"type":"result","result":"ok","session_id":"own_id-1"}'`)
	r.succeeded(r.call("claude_job_continue", args{"job_id": r.task("go").Job.ID, "prompt": "go on"}))
	testbed.Contains(t, r.noted("argv"), "--resume own_id-1 ")
	r.succeeded(r.task("go on", "session", args{"mode": "resume", "session_id": "own_id-1"}))
	r.mcp().Fails("claude_task", args{"workspace": r.project, "prompt": "x", "session": args{"mode": "resume", "session_id": "own_id-2"}}, "invalid-argument")
}

func TestTwoJobsNeverShareATranscript(t *testing.T) {
	r := withModel(t, obedient)
	first := r.succeeded(r.task("the colour is teal"))
	slow := r.call("claude_job_continue", args{"job_id": first.Job.ID, "prompt": "please hang", "execution": async})
	r.api.WaitForText("please hang")
	r.mcp().Fails("claude_job_continue", args{"job_id": slow.Job.ID, "prompt": "x"}, "job-not-finished")

	other := r.succeeded(r.call("claude_job_continue", args{"job_id": first.Job.ID, "prompt": "a second branch"}))
	testbed.Contains(t, joined(other.Job.Warnings), "Another job")
	testbed.Lacks(t, r.read(claudetty.Transcript(r.Bed, first.Job.ClaudeSessionID)), "a second branch")
}

func TestResumingAnUnknownConversationFails(t *testing.T) {
	r := withModel(t, obedient)
	report := r.task("hello", "session", args{"mode": "resume", "session_id": "11111111-1111-4111-8111-111111111111"})
	r.ended(report, jobs.Failed, "session-not-found")
	if report.Job.ClaudeSessionID != "" || len(r.api.Requests()) > 0 {
		t.Errorf("it had a conversation: %s", report.Text())
	}
}

func TestCloudAttachFailsWithoutAnAccount(t *testing.T) {
	r := withModel(t, obedient)
	report := r.ended(r.task("hello", "session", args{"mode": "cloud_attach", "target": "session_01abc"}), jobs.Failed, "cloud-failed")
	testbed.Contains(t, report.Job.Error.Message, "claude.ai sign-in")
	testbed.Contains(t, joined(report.Job.Warnings), "its own permissions")
}

func TestCloudAttachCommandLine(t *testing.T) {
	r := withStandIn(t, `note argv "$*"; note stdin "$(cat)"; echo '{"ok":true,"session_id":"session_01abc"}'`)
	const target = "https://claude.ai/code/session_01abc"
	first := r.succeeded(r.task("first-words", "session", args{"mode": "cloud_attach", "target": target}))
	r.succeeded(r.call("claude_job_continue", args{"job_id": first.Job.ID, "prompt": "second-words"}))
	testbed.Contains(t, r.noted("argv"), "-p ", "--output-format json --cloud "+target+" ", "--no-chrome", "--strict-mcp-config")
	testbed.Lacks(t, r.noted("argv"), "words", "--resume", "stream-json")
	testbed.Contains(t, r.noted("stdin"), "second-words")
}
