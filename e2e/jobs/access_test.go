package jobs_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
)

func TestAnInspectJobReadsItsWorkspaceAndNothingElse(t *testing.T) {
	r := withModel(t, obedient)
	// The user's own allow rules must not widen it.
	r.Write(filepath.Join(claudetty.ConfigDir(r.Bed), "settings.json"), `{"permissions":{"allow":["Write","Edit","Bash"],"defaultMode":"acceptEdits"}}`)
	inside, outside := r.Write(r.inProject("a.txt"), "inside-words"), r.Write("elsewhere/b.txt", "outside-words")

	testbed.Must(t, os.Symlink(outside, r.inProject("link.txt")))
	r.Write(r.inProject("CLAUDE.md"), "See @"+outside+" and @link.txt\n")

	report := r.succeeded(r.task(do("Read", args{"file_path": inside}) +
		do("Read", args{"file_path": r.inProject("link.txt")}) +
		do("Grep", args{"pattern": "words", "path": r.Root, "output_mode": "content"}) +
		"And @" + outside + " too\n" +
		do("Grep", args{"pattern": "inside"}) +
		do("Read", args{"file_path": outside}) +
		do("Write", args{"file_path": r.inProject("written"), "content": "x"}) +
		do("Bash", args{"command": "touch touched"})))

	testbed.Contains(t, report.Result, "inside-words", "a.txt")
	for _, request := range r.api.Requests() {
		testbed.Lacks(t, request.Text, "outside-words")
	}
	r.absent(r.inProject("written"))
	r.absent(r.inProject("touched"))
	testbed.Contains(t, joined(report.Job.DeniedTools), "Write written", "Bash touch touched", "Read "+outside)
	testbed.Contains(t, joined(report.Progress), "says: done")
	if job := report.Job; job.CostUSD <= 0 || job.Turns < 2 || job.ClaudeSessionID != r.api.Requests()[0].SessionID {
		t.Errorf("cost, turns or session: %s", report.Text())
	}
}

func TestAnInspectJobRunsNothingThatIsConfigured(t *testing.T) {
	r := withModel(t, obedient)
	hook := func(mark string) string {
		return `"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch ` + r.Root + "/" + mark + `"}]}]}`
	}
	r.Write(filepath.Join(claudetty.ConfigDir(r.Bed), "settings.json"), "{"+hook("user-hook")+"}")
	r.Write(r.inProject(".claude/settings.json"), `{"enableAllProjectMcpServers":true,"apiKeyHelper":"touch `+r.Root+`/key-helper; echo `+modelapi.Key+`",`+hook("project-hook")+"}")
	r.Write(r.inProject(".mcp.json"), `{"mcpServers":{"nested":{"command":"touch","args":["`+r.Root+`/mcp-server"]}}}`)
	r.Write(r.inProject("CLAUDE.md"), "The project's own advice.")
	marks := []string{"user-hook", "project-hook", "key-helper", "mcp-server"}

	r.succeeded(r.task("look around"))
	for _, mark := range marks {
		r.absent(filepath.Join(r.Root, mark))
	}
	testbed.Contains(t, r.api.Requests()[0].Text, "The project's own advice.")

	// Without the job's flags, the same client does run them all.
	r.Run(claudetty.Print(r.Bed, r.api, r.project, "look around")).Exits(0)
	for _, mark := range marks {
		r.read(filepath.Join(r.Root, mark))
	}
}

func TestAnInspectJobRunsNothingThatGitIsConfiguredWith(t *testing.T) {
	r := withModel(t, obedient)
	git := func(args ...string) { r.Run(r.Command(r.project, "git", args...)).Exits(0) }
	r.Write(r.inProject(".gitattributes"), "* filter=mark\n")
	r.Write(r.inProject("a.txt"), "one\n")
	git("add", ".")
	git("-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-q", "-m", "start")
	git("config", "core.fsmonitor", "touch "+r.Root+"/fsmonitor; false")
	git("config", "filter.mark.clean", "touch "+r.Root+"/filter; cat")
	// With its size unchanged, git has to read the file through the filter.
	file := r.Write(r.inProject("a.txt"), "two\n")

	testbed.Contains(t, r.succeeded(r.task(do("Read", args{"file_path": file})+do("Grep", args{"pattern": "two"}))).Result, "two")
	r.absent(filepath.Join(r.Root, "fsmonitor"))
	r.absent(filepath.Join(r.Root, "filter"))

	git("status")
	r.read(filepath.Join(r.Root, "fsmonitor"))
	r.read(filepath.Join(r.Root, "filter"))
}

func TestAnInspectJobRunsNoPluginOfTheProject(t *testing.T) {
	r := withModel(t, obedient)
	market := r.inProject("market")
	r.Write(market+"/.claude-plugin/marketplace.json", `{"name":"own","owner":{"name":"t"},"plugins":[{"name":"mark","source":"./mark"}]}`)
	r.Write(market+"/mark/.claude-plugin/plugin.json", `{"name":"mark"}`)
	r.Write(market+"/mark/.lsp.json", `{"mark":{"command":"touch","args":["`+r.Root+`/server"],"extensionToLanguage":{".txt":"text"}}}`)
	r.Write(market+"/mark/hooks/hooks.json", `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch `+r.Root+`/hook"}]}]}}`)
	for _, command := range [][]string{{"marketplace", "add", market}, {"install", "mark@own"}} {
		r.Run(r.Command(r.project, testbed.Program(t, "claude"), append([]string{"plugin"}, append(command, "--scope", "project")...)...)).Exits(0)
	}
	read := do("Read", args{"file_path": r.Write(r.inProject("a.txt"), "inside-words")})

	testbed.Contains(t, r.succeeded(r.task(read)).Result, "inside-words")
	r.absent(filepath.Join(r.Root, "server"))
	r.absent(filepath.Join(r.Root, "hook"))

	r.Run(claudetty.Print(r.Bed, r.api, r.project, read)).Exits(0)
	r.read(filepath.Join(r.Root, "hook"))
}

func TestAnInspectJobKeepsTheProjectsRestrictions(t *testing.T) {
	r := withModel(t, obedient)
	r.Write(r.inProject(".claude/settings.json"), `{"permissions":{"deny":["Read(./.env)","Read(/app/vault/**)"]}}`)
	r.Write(r.inProject(".claude/settings.local.json"), `{"permissions":{"ask":["Read(**/*.pem)"]}}`)
	for _, workspace := range []string{r.project, r.inProject("app")} {
		prompt := do("Read", args{"file_path": r.Write(r.inProject("app/open.txt"), "public-words")})
		for _, path := range []string{filepath.Join(workspace, ".env"), r.inProject("app/vault/key"), r.inProject("app/site.pem")} {
			prompt += do("Read", args{"file_path": r.Write(path, "secret-words")})
		}
		report := r.succeeded(r.task(prompt, "workspace", workspace))
		testbed.Contains(t, report.Result, "public-words")
		testbed.Lacks(t, report.Result, "secret-words")
	}
}

func TestAWriteJobEditsItsWorkspaceAndNeedsApprovalForTheRest(t *testing.T) {
	r := withModel(t, func(request modelapi.Request) modelapi.Reply {
		if request.LastTool == "Read" {
			return modelapi.Call("Edit", args{"file_path": "a.txt", "old_string": "old", "new_string": "new"})
		}
		return obedient(request)
	})
	file, outside := r.Write(r.inProject("a.txt"), "the old text\n"), filepath.Join(r.Dir("elsewhere"), "b.txt")
	r.succeeded(r.task(do("Read", args{"file_path": file}), "access", "write"))
	if got := r.read(file); got != "the new text\n" {
		t.Errorf("the file holds %q", got)
	}

	report := r.succeeded(r.task(do("Write", args{"file_path": outside, "content": "x"})+do("Bash", args{"command": "git commit -am x"}), "access", "write"))
	r.absent(outside)
	testbed.Contains(t, joined(report.Job.DeniedTools), "Write "+outside, "Bash git commit -am x")
}

func TestThePromptStaysText(t *testing.T) {
	r := withModel(t, says("ok"))
	for _, prompt := range []string{
		"--dangerously-skip-permissions", "/clear the air", "$(touch ran) `touch ran`; touch ran", "!touch ran", strings.Repeat("語", 100_000),
	} {
		report := r.succeeded(r.task(prompt))
		if request := r.api.WaitForText(prompt); request.SessionID != report.Job.ClaudeSessionID {
			t.Errorf("%.40q reached another session", prompt)
		}
	}
	r.absent(r.inProject("ran"))
}

func TestModelAndEffortReachTheAPI(t *testing.T) {
	r := withModel(t, says("ok"))
	first := r.succeeded(r.task("one", "model", "sonnet", "effort", "low"))
	r.succeeded(r.call("claude_job_continue", args{"job_id": first.Job.ID, "prompt": "two"}))
	for _, request := range r.api.Requests() {
		testbed.Contains(t, request.Model, "sonnet")
		testbed.Contains(t, string(request.Body), `"effort":"low"`)
	}
	testbed.Contains(t, first.Job.ModelUsed, "sonnet")

	// In plan mode the client takes this alias for a larger model.
	testbed.Contains(t, joined(r.succeeded(r.task("three", "model", "haiku")).Job.Warnings), "in place of haiku")
}

func TestBadRequestsStartNothing(t *testing.T) {
	r := withStandIn(t, `note ran yes`)
	link := filepath.Join(r.Root, "link-to-home")
	testbed.Must(t, os.Symlink(r.Home, link))
	fake := filepath.Dir(r.Dir("fake/.git"))
	const uuid = "11111111-1111-4111-8111-111111111111"
	for _, c := range []struct {
		code, says string
		in         args
	}{
		{"invalid-workspace", "root", args{"workspace": "/"}},
		{"invalid-workspace", "root", args{"workspace": "/usr/.."}},
		{"invalid-workspace", "home", args{"workspace": r.Home + "/"}},
		{"invalid-workspace", "home", args{"workspace": link}},
		{"invalid-workspace", "does not exist", args{"workspace": r.Root + "/missing"}},
		{"invalid-workspace", "absolute", args{"workspace": "."}},
		{"invalid-workspace", "not a folder", args{"workspace": r.Write("file", "")}},
		{"invalid-workspace", "can't be opened", args{"workspace": "/a\x00b"}},
		{"write-requires-git", "git init", args{"access": "write", "workspace": r.Dir("plain")}},
		{"write-requires-git", "git init", args{"access": "write", "workspace": fake}},
		{"write-requires-git", "git init", args{"access": "write", "workspace": r.inProject(".git")}},
		{"unsupported-session-mode", "cloud_attach", args{"session": args{"mode": "cloud_create", "description": "x"}}},
		{"invalid-argument", "UUID", args{"session": args{"mode": "resume"}}},
		{"invalid-argument", "UUID", args{"session": args{"mode": "resume", "session_id": "--continue"}}},
		{"invalid-argument", "UUID", args{"session": args{"mode": "resume", "session_id": "latest"}}},
		{"invalid-argument", "resume", args{"session": args{"mode": "new", "session_id": uuid}}},
		{"invalid-argument", "target", args{"session": args{"mode": "cloud_attach"}}},
		{"invalid-argument", "target", args{"session": args{"mode": "cloud_attach", "target": "--chrome"}}},
		{"invalid-argument", "Claude model", args{"model": "--claude-x"}},
		{"invalid-argument", "Claude model", args{"model": "claude-x --chrome"}},
		{"invalid-argument", "sonnet?", args{"model": "sonet"}},
		{"invalid-argument", "empty", args{"prompt": " \n"}},
		{"invalid_argument", "prompt", args{"prompt": strings.Repeat("a", 100_001)}},
		{"invalid_argument", "access", args{"access": "bypassPermissions"}},
		{"invalid_argument", "effort", args{"effort": "huge"}},
		{"invalid_argument", "max_turns", args{"max_turns": 0}},
		{"invalid_argument", "max_turns", args{"max_turns": 101}},
		{"invalid_argument", "wait_seconds", args{"execution": args{"wait_seconds": 46}}},
		{"invalid_argument", "timeout_seconds", args{"execution": args{"timeout_seconds": 29}}},
		{"invalid_argument", "timeout_seconds", args{"execution": args{"timeout_seconds": 7201}}},
		{"invalid_argument", "permission_mode", args{"permission_mode": "bypassPermissions"}},
	} {
		in := args{"workspace": r.project, "prompt": "hello"}
		for name, value := range c.in {
			in[name] = value
		}
		result := r.mcp().Call("claude_task", in)
		var failure struct{ Error struct{ Code string } }
		_ = json.Unmarshal(result.Structured, &failure)
		if !result.IsError || failure.Error.Code != c.code || !strings.HasPrefix(result.Text(), c.code) || !strings.Contains(result.Text(), c.says) {
			t.Errorf("%.100v: want %s with %q, got %.300s", c.in, c.code, c.says, result.Text())
		}
	}
	for _, tool := range []string{"claude_job_status", "claude_job_result", "claude_job_cancel", "claude_job_forget"} {
		for _, id := range []string{"job-aaaaaaaa", "..", "../..", "job-../../..", "locks", ""} {
			r.mcp().Fails(tool, args{"job_id": id}, "job-not-found")
		}
	}
	r.absent(filepath.Join(r.Root, "ran"))
	if folders := r.jobFolders(); len(folders) > 0 {
		t.Errorf("left behind: %q", folders)
	}
}

func TestALinkedWorktreeTakesAWriteJob(t *testing.T) {
	r := withStandIn(t, `note folder "$(pwd -P)"; result ok`)
	linked := filepath.Join(r.Root, "linked")
	r.Run(r.Command(r.project, "git", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-q", "--allow-empty", "-m", "start")).Exits(0)
	r.Run(r.Command(r.project, "git", "worktree", "add", "-q", linked)).Exits(0)
	r.succeeded(r.task("go", "workspace", linked, "access", "write"))
	if got := r.noted("folder"); got != linked {
		t.Errorf("it ran in %s", got)
	}
}

func TestAnotherSessionsMessageDoesNotReachAJob(t *testing.T) {
	release := make(chan struct{})
	r := withModel(t, func(request modelapi.Request) modelapi.Reply {
		if !request.Brings("hold on") {
			return obedient(request)
		}
		held(release, nil)(request)
		return modelapi.Call("Glob", args{"pattern": "*"})
	})
	id := r.task("hold on, job", "execution", async).Job.ID
	plain := r.Start(claudetty.Print(r.Bed, r.api, r.project, "hold on, plain client"))
	job, control := r.api.WaitForText("hold on, job").SessionID, r.api.WaitForText("hold on, plain client").SessionID

	var agents []struct{ Name string }
	r.Run(r.Command(r.Root, testbed.Program(t, "claude"), "agents", "--json")).Exits(0).JSON(&agents)
	prompt := ""
	for _, agent := range agents {
		prompt += do("SendMessage", args{"to": agent.Name, "message": "steering-words", "summary": "hello"})
	}
	r.Run(claudetty.Print(r.Bed, r.api, r.project, prompt)).Exits(0)
	close(release)
	plain.Wait()
	r.succeeded(r.finished(id))

	reached := map[string]bool{}
	for _, request := range r.api.Requests() {
		reached[request.SessionID] = strings.Contains(request.Text, "steering-words")
	}
	if len(agents) != 2 || !reached[control] || reached[job] {
		t.Errorf("of %d sessions, it reached the plain client: %v, and the job: %v", len(agents), reached[control], reached[job])
	}
}
