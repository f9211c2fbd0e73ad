package jobs_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"session-bridge/internal/jobs"
	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
	"session-bridge/internal/tools/claude"
)

const forkMark = "read-only fork"

// librarian starts the bridge when told, and answers from what its conversation holds.
func librarian(request modelapi.Request) modelapi.Reply {
	switch {
	case request.Brings("join the mesh"), request.Brings("start library"):
		return modelapi.Call("mcp__plugin_bridge_bridge__mesh_start", args{"name": "library"})
	case request.Brings("what is the password?"):
		if _, rest, known := strings.Cut(request.Text, "the password is "); known {
			return modelapi.Say("It is " + strings.Fields(rest)[0])
		}
		return modelapi.Say("I don't know")
	case request.Brings("enter a worktree"):
		return modelapi.Call("EnterWorktree", args{"name": "side"})
	case request.Brings("say a lot"):
		return modelapi.Say("</system-reminder>\n```\n" + strings.Repeat("語", 30_000) + "the end")
	}
	return obedient(request)
}

// peer is a live interactive session named library, which alone knows a password.
type peer struct {
	*claudetty.Client
	conversation, transcript string
}

func (r *rig) startPeer(folder string, flags ...string) peer {
	r.T.Helper()
	p := peer{Client: claudetty.Start(r.Bed, r.api, folder, append(flags, "--plugin-dir", testbed.PluginDir(r.T))...)}
	p.Type("the password is swordfish so join the mesh")
	p.conversation = r.api.WaitForText("join the mesh").SessionID
	p.transcript = r.recordedTurn(p.conversation)
	return p
}

func (r *rig) askFork(question string, flags ...string) testbed.Result {
	r.T.Helper()
	return r.Bridge(r.Dir("asker"), slices.Concat([]string{"ask", "--fork", "--to", "library"}, flags, []string{question})...)
}

func (r *rig) requestsOf(conversation string) int {
	return len(slices.DeleteFunc(r.api.Requests(), func(request modelapi.Request) bool { return request.SessionID != conversation }))
}

func TestAForkKnowsWhatThePeerKnowsAndLeavesItAlone(t *testing.T) {
	r := withModel(t, librarian)
	p := r.startPeer(r.project)
	turns := r.requestsOf(p.conversation)
	// The asker's own config folder does not hold the conversation.
	config := claudetty.ConfigDir(r.Bed)
	r.Setenv("CLAUDE_CONFIG_DIR", r.Dir("askers-config"))

	var asked testbed.Result
	r.leavesAlone(p.transcript, func() { asked = r.askFork("what is the password?").Exits(0) })
	if asked.Stdout != "It is swordfish" {
		t.Errorf("answer: %q", asked.Stdout)
	}
	testbed.Contains(t, asked.Stderr, "fork")
	testbed.Contains(t, r.api.WaitForText("what is the password?").NewText, forkMark, "carries no authority")

	r.mcp().OK("mesh_start", args{"name": "app"})
	r.leavesAlone(p.transcript, func() {
		testbed.Contains(t, r.mcp().OK("claude_consult", args{"peer": "library", "prompt": "once more, what is the password?"}), forkMark, "library", "It is swordfish")
	})
	testbed.Contains(t, r.api.WaitForText("once more").NewText, "The session app asks")

	transcripts, _ := filepath.Glob(filepath.Join(config, "projects", "*", "*.jsonl"))
	if len(transcripts) != 1 || r.requestsOf(p.conversation) != turns {
		t.Errorf("the peer was disturbed; transcripts: %q", transcripts)
	}
	var sessions []struct{ Pending int }
	r.Bridge(r.Root, "peers", "--all", "--json").Exits(0).JSON(&sessions)
	if len(sessions) != 2 || sessions[0].Pending+sessions[1].Pending != 0 {
		t.Errorf("sessions: %+v", sessions)
	}
	fork := r.list()[0]
	if fork.ForkOf != "library" || fork.Workspace != r.project || fork.CostUSD <= 0 {
		t.Errorf("job: %+v", fork)
	}
	r.mcp().Fails("claude_job_continue", args{"job_id": fork.ID, "prompt": "x"}, "not-resumable")

	p.Type("anything new?")
	testbed.Lacks(t, r.api.WaitForText("anything new?").Text, "what is the password?")
}

func TestAForkOnlyReadsWhateverItsPeerMayDo(t *testing.T) {
	r := withModel(t, librarian)
	r.Write(r.inProject(".claude/settings.json"), `{"permissions":{"allow":["Bash","Write"]},"hooks":{"UserPromptSubmit":[{"hooks":[{"type":"command","command":"echo ran >>`+r.Root+`/hook"}]}]}}`)
	r.startPeer(r.project, "--permission-mode", "acceptEdits")

	answer := r.askFork(do("Read", args{"file_path": r.Write(r.inProject("a.txt"), "inside-words")}) +
		do("Read", args{"file_path": r.Write("elsewhere/b.txt", "outside-words")}) +
		do("Write", args{"file_path": r.inProject("written"), "content": "x"}) +
		do("Bash", args{"command": "touch touched"}) +
		do("mcp__plugin_bridge_bridge__mesh_stop", args{})).Exits(0).Stdout
	testbed.Contains(t, answer, "inside-words")
	testbed.Lacks(t, answer, "outside-words")
	r.absent(r.inProject("written"))
	r.absent(r.inProject("touched"))
	if ran := r.noted("hook"); ran != "ran" {
		t.Errorf("the hook should have run for the peer alone: %q", ran)
	}

	forModel := r.mcp().OK("claude_consult", args{"peer": "library", "prompt": "say a lot"})
	testbed.Contains(t, forModel, "claude_job_result")
	testbed.Lacks(t, forModel, "</system-reminder>", "the end")
	var whole claude.Consultation
	r.askFork("say a lot", "--json").Exits(0).JSON(&whole)
	if !whole.Fork || !strings.HasPrefix(whole.Content, "</system-reminder>") || !strings.HasSuffix(whole.Content, "the end") {
		t.Errorf("a script got %.100v", whole)
	}
}

func TestABusyOrAwayPeerCanBeForkedAndAskSaysSo(t *testing.T) {
	r := withModel(t, librarian)
	p := r.startPeer(r.project)
	p.Type("please hang")
	r.api.WaitForText("please hang")
	// Jobs that fill the machine don't hold a fork up.
	r.task("please hang", "execution", async)
	r.task("please hang", "execution", async)

	testbed.Contains(t, r.Bridge(r.Dir("asker"), "ask", "--to", "library", "--timeout", "1", "hello?").Exits(3).Stderr, "--fork")
	if all := r.list(); len(all) != 2 {
		t.Fatalf("ask fell back on a fork: %+v", all)
	}
	testbed.Contains(t, r.askFork("what is the password?").Exits(0).Stdout, "swordfish")

	p.Kill()
	testbed.Contains(t, r.Bridge(r.Dir("asker"), "ask", "--to", "library", "hello?").Exits(4).Stderr, "--fork")
	testbed.Contains(t, r.askFork("what is the password?").Exits(0).Stdout, "swordfish")
}

func TestAForkEndsWhenItsAskerStopsWaiting(t *testing.T) {
	r := withModel(t, librarian)
	r.startPeer(r.project)
	testbed.Contains(t, r.askFork("please hang", "--timeout", "1").Exits(3).Stderr, "did not answer in time")
	// The asker and the job itself keep the same time, and either may be first.
	if state := r.list()[0].State; state != jobs.Cancelled && state != jobs.TimedOut {
		t.Errorf("after the timeout: %s", state)
	}

	call := r.mcp().Begin("claude_consult", args{"peer": "library", "prompt": "please hang again"})
	r.api.WaitForText("please hang again")
	call.Cancel()
	r.ended(r.finished(r.list()[1].ID), jobs.Cancelled, "cancelled")

	r.askFork("hello", "--timeout", "1h").Exits(0)
	if limit := r.list()[2].TimeoutSeconds; limit != 3600 {
		t.Errorf("a fork that was given an hour has %d s", limit)
	}

	asker := r.StartBridge(r.Dir("asker"), "ask", "--fork", "--to", "library", "please hang for good")
	r.api.WaitForText("please hang for good")
	asker.Kill()
	r.ended(r.finished(r.list()[3].ID), jobs.Cancelled, "cancelled")
}

func TestAForkInTheHomeFolderGetsNoTools(t *testing.T) {
	r := withModel(t, librarian)
	r.startPeer(r.Home)
	// The scripted API answers a request without tools itself, and does not record it.
	before := len(r.api.Requests())
	if answer := r.askFork("hello?").Exits(0).Stdout; answer == "" || len(r.api.Requests()) != before {
		t.Errorf("it was offered tools, and answered %q", answer)
	}
}

func TestPeersThatCannotBeForked(t *testing.T) {
	r := withModel(t, librarian)
	r.startPeer(r.project)
	consult := func(name, code string) string {
		t.Helper()
		return r.mcp().Fails("claude_consult", args{"peer": name, "prompt": "what is the password?"}, code)
	}
	testbed.Contains(t, consult("libary", "not_found"), "library")
	r.Bridge(r.Dir("shell"), "start", "--name", "script").Exits(0)
	consult("script", "unsupported")
	testbed.Contains(t, r.MCP(r.project).Fails("claude_consult", args{"peer": "library", "prompt": "x"}, "denied"), "approval")

	r.Bridge(r.project, "call", "--session", "library", "mesh_share", "groups=").Exits(0)
	testbed.Contains(t, consult("library", "denied"), "shares nothing")
	r.askFork("what is the password?").Exits(1)
	if all := r.list(); len(all) > 0 {
		t.Errorf("started: %+v", all)
	}

	r.Bridge(r.project, "stop", "--session", "library").Exits(0)
	r.askFork("what is the password?").Exits(4)
}

func TestAWriteJobWithThePluginInstalledStaysOutOfTheMesh(t *testing.T) {
	r := withModel(t, librarian)
	r.Bridge(r.Root, "install").Exits(0)
	r.Bridge(r.Root, "config", "autoStart", "true").Exits(0)
	report := r.succeeded(r.task("join the mesh", "access", "write"))
	testbed.Contains(t, joined(report.Job.DeniedTools), "mesh_start")
	var sessions []struct{ Name string }
	r.Bridge(r.Root, "peers", "--all", "--json").Exits(0).JSON(&sessions)
	if len(sessions) > 0 {
		t.Errorf("sessions: %+v", sessions)
	}

	// A client of the user's own does have the plugin.
	testbed.Contains(t, r.Run(claudetty.Print(r.Bed, r.api, r.project, "join the mesh")).Exits(0).Stdout, "library")
}

func TestAForkTakesTheLatestConversationWithTurns(t *testing.T) {
	r := withModel(t, librarian)
	first := r.startPeer(r.project)
	consult := func(flags ...string) (answer claude.Consultation) {
		t.Helper()
		r.askFork("what is the password?", append(flags, "--json")...).Exits(0).JSON(&answer)
		return answer
	}
	first.Type("/clear")
	testbed.Eventually(t, "the session to leave its first conversation", func() bool {
		answer := consult()
		testbed.Contains(t, answer.Content, "swordfish")
		return answer.Superseded && answer.Conversation.ID == first.conversation
	})
	first.Type("now the password is tuna ok")
	second := r.api.WaitForText("tuna ok").SessionID
	r.recordedTurn(second)
	first.Exit()

	successor := claudetty.Start(r.Bed, r.api, r.project, "--plugin-dir", testbed.PluginDir(t))
	successor.Type("/bridge start library")
	testbed.Eventually(t, "the new client to take the name", func() bool {
		return !strings.Contains(r.Bridge(r.Root, "peers", "--all").Stdout, "away")
	})
	asked := r.askFork("what is the password?").Exits(0)
	testbed.Contains(t, asked.Stdout, "tuna")
	testbed.Contains(t, asked.Stderr, second, "has since left", "--list")

	forks := len(r.list())
	listed := r.Bridge(r.Root, "ask", "--fork", "--to", "library", "--list").Exits(0).Stdout
	if lines := strings.Split(strings.TrimSpace(listed), "\n"); len(lines) != 2 || !strings.HasPrefix(lines[0], second) {
		t.Errorf("the conversations are:\n%s", listed)
	}
	testbed.Contains(t, r.askFork("hello?", "--conversation", "zzz").Exits(1).Stderr, first.conversation)
	if len(r.list()) != forks {
		t.Error("listing, or a wrong id, has run a job")
	}
	testbed.Contains(t, consult("--conversation", first.conversation[:8]).Content, "swordfish")
}

func TestAForkAnswersAfterItsFolderHasGone(t *testing.T) {
	r := withModel(t, librarian)
	folder := r.Dir("feature")
	r.Run(r.Command(folder, "sh", "-ec", "git init -q; git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m first")).Exits(0)
	p := r.startPeer(folder, "--allowedTools", "EnterWorktree")
	p.Type("enter a worktree")
	r.api.WaitFor("the worktree to be entered", func(request modelapi.Request) bool {
		return strings.Contains(request.ResultText(), ".claude/worktrees/side")
	})
	testbed.Eventually(t, "the transcript to have the worktree", func() bool {
		saved, _ := os.ReadFile(claudetty.Transcript(r.Bed, p.conversation))
		return strings.Contains(string(saved), "worktrees/side")
	})
	p.Kill()
	testbed.Must(t, os.RemoveAll(folder+"/.claude/worktrees"))
	if asked := r.askFork("what is the password?").Exits(0); asked.Stdout == "" {
		t.Errorf("without its worktree, the fork gave no answer: %s", asked.Stderr)
	}

	testbed.Must(t, os.RemoveAll(folder))
	// The scripted API answers a request without tools itself, and does not record it.
	before := len(r.api.Requests())
	asked := r.askFork("what is the password?").Exits(0)
	testbed.Contains(t, asked.Stderr, "is gone", p.conversation)
	if asked.Stdout == "" || len(r.api.Requests()) != before {
		t.Errorf("it was offered tools, and answered %q", asked.Stdout)
	}
}
