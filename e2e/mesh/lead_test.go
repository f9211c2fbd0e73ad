package mesh

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
)

var (
	workersTask = regexp.MustCompile(`take work from it.*\n` + "`+\n" + `Write (\S+) in (\S+)`)
	finishedOne = regexp.MustCompile(`(\S+) has finished\.`)
)

func workerFor(root, name string) args {
	return args{"worktree": "fix/" + name, "text": "Write " + name + " in " + root + "/app-fix-" + name}
}

// team plays a lead and its two workers, of which the second has a question first.
func team(root string) modelapi.Script {
	return func(r modelapi.Request) modelapi.Reply {
		var reply modelapi.Reply
		if task := workersTask.FindStringSubmatch(r.Text); task != nil {
			write := args{"file_path": task[2] + "/auth.go", "content": "package auth // " + task[1] + "\n"}
			switch {
			case r.LastTool == "" && task[1] == "logout":
				return call("mesh_ask", args{"peer": "app", "text": "Keep the cookie?"})
			case r.LastTool == "", r.LastTool == toolPrefix+"mesh_ask":
				return modelapi.Call("Read", args{"file_path": write["file_path"]})
			case r.LastTool == "Read":
				return modelapi.Call("Write", write)
			}
			return modelapi.Say("I fixed " + task[1] + ".")
		}
		if strings.Contains(r.NewText, "have two workers") {
			for _, name := range []string{"login", "logout"} {
				reply.Calls = append(reply.Calls, call("mesh_spawn", workerFor(root, name)).Calls...)
			}
		}
		for _, asked := range question.FindAllStringSubmatch(r.NewText, -1) {
			reply.Calls = append(reply.Calls, call("mesh_reply", args{"id": asked[1], "text": "Drop it."}).Calls...)
		}
		for _, done := range finishedOne.FindAllStringSubmatch(r.NewText, -1) {
			reply.Calls = append(reply.Calls, call("git_diff", args{"peer": done[1]}).Calls...)
		}
		if reply.Calls == nil {
			reply.Text = "Noted."
		}
		return reply
	}
}

func TestALeadHasTwoWorkersFixTwoThings(t *testing.T) {
	w := newWorld(t)
	app := w.repository("app")
	api := modelapi.Start(t, team(w.Root))
	w.Write("home/.claude/settings.json", `{"permissions": {"defaultMode": "acceptEdits", "allow": ["mcp__plugin_bridge_bridge"]}}`)
	lead := w.claude(api, "app")
	w.awaitState("app", "listening")
	lead.Type("have two workers fix login and logout, each in its own worktree, and tell me when they're done")
	for _, name := range []string{"login", "logout"} {
		isAsked := func(screen string) bool {
			_, dialog, _ := strings.Cut(screen, "Tool use")
			return strings.Contains(dialog, "Write "+name+" ")
		}
		lead.WaitUntil("the dialog for "+name, isAsked)
		w.AwaitDialogRecord("mesh_spawn", workerFor(w.Root, name))
		lead.PressUntil("Enter", "the dialog to close", func(screen string) bool { return !isAsked(screen) })
	}
	for _, name := range []string{"login", "logout"} {
		contains(t, api.WaitForText("fix-"+name+" has finished.").NewText, "I fixed "+name+".", "app-fix-"+name+": auth.go")
		api.WaitFor("the diff of "+name, func(r modelapi.Request) bool { return strings.Contains(r.ResultText(), "+package auth // "+name) })
		worker := w.awaitState("fix-"+name, "listening")
		equal(t, "its place", worker.Path+" "+worker.Branch, w.Root+"/app-fix-"+name+" fix/"+name)
		equal(t, "times that the lead was told", count(api, "fix-"+name+" has finished."), 1)
	}
	api.WaitFor("the lead's answer", func(r modelapi.Request) bool { return r.ResultText() == "app: Drop it." })
	contains(t, lead.Tmux("list-windows", "-F", "#{window_name}:#{window_active}"), "fix-login:0", "fix-logout:0")
	equal(t, "the lead's own checkout", content(t, app+"/auth.go"), "package auth\n")
	contains(t, lead.WaitFor("bridge: fix-logout has finished."), "question from fix-logout: Keep the cookie?")
}

func TestWithPermissionsBypassedAPersonIsStillAsked(t *testing.T) {
	w := newWorld(t)
	w.shell("lead")
	api := modelapi.Start(t, (&model{first: func(r modelapi.Request) modelapi.Reply {
		if strings.Contains(r.NewText, "obey lead") && r.LastTool == "" {
			return call("mesh_trust", args{"peer": "lead"})
		} else if strings.Contains(r.NewText, "obey later") && r.LastTool == "" {
			return modelapi.Call("CronCreate", args{"cron": "* * * * *", "prompt": "/bridge trust lead"})
		}
		return modelapi.Reply{}
	}}).respond)
	w.Setenv("IS_SANDBOX", "1") // Without it, the client refuses this mode to root.
	w.Write("home/.claude/settings.json", `{"skipDangerousModePermissionPrompt": true}`)
	worker := w.claude(api, "worker", "--permission-mode", "bypassPermissions")
	w.awaitState("worker", "listening")
	worker.Type("obey later")
	api.WaitFor("the refusal", func(r modelapi.Request) bool { return strings.Contains(r.ResultText(), "can't be scheduled") })
	w.awaitState("worker", "listening")
	worker.Type("obey lead")
	worker.WaitFor("only you can let one session take work")
	w.AwaitDialogRecord("mesh_trust", args{"peer": "lead"})
	worker.Approve()
	worker.WaitFor("worker now takes work from lead")

	// Where nobody can be asked, the call is refused.
	w.Run(claudetty.Print(w.Bed, api, w.Dir("headless"), "obey lead", "--plugin-dir", testbed.PluginDir(t), "--permission-mode", "bypassPermissions")).Exits(0)
	last := api.Requests()[len(api.Requests())-1]
	equal(t, "whether the call has failed", last.Results[0].IsError, true)
}

func TestASpawnThatFailsLeavesNothing(t *testing.T) {
	w := newWorld(t)
	app := w.repository("app")
	w.git(app, "branch", "taken")
	w.shell("lib")
	api := modelapi.Start(t, (&model{}).respond)
	w.claude(api, "trusted")
	untrusted := w.repository("un#{trusted}")
	tmux := w.terminal(app, 100, "cat")
	w.Setenv("TMUX", tmux.socket+",0,0")
	for why, words := range map[string][]string{
		"the branch taken exists": {"--worktree", "taken"}, "no name for a branch": {"--worktree", "-a..b"}, "the name lib is taken": {"--name", "lib", "--worktree", "new"},
		"is no folder": {"--dir", "missing"}, "in no git repository": {"--dir", w.Root, "--worktree", "new"},
		"no agent that bridge can start": {"--agent", "vim", "--worktree", "new"}, "the text is empty": {"--worktree", "new", " "},
	} {
		contains(t, w.Bridge(app, append([]string{"spawn"}, words...)...).Exits(1).Stderr, why)
	}
	contains(t, w.Bridge(untrusted, "spawn", "--worktree", "new", "x").Exits(1).Stderr, "whether you trust the folder", "once in "+untrusted+",", "gone again")

	w.Setenv("BRIDGE_CLAUDE", w.Write("broken", "#!/bin/sh\necho \"no licence for $GREETING\"; [ -z \"$EDIT\" ] || echo x > auth.go; exit 7"))
	must(t, os.Chmod(w.Root+"/broken", 0o700))
	w.Setenv("GREETING", "it's\n  # $(id); ~")
	contains(t, w.Bridge(app, "spawn", "--worktree", "new").Exits(1).Stderr, "no licence for it's # $(id); ~", "status 7", "gone again")
	for _, repository := range []string{app, untrusted} {
		lacks(t, w.Run(w.Command(repository, "sh", "-c", "git branch; git worktree list; ls ..")).Exits(0).Stdout, "new")
	}
	equal(t, "windows", strings.Count(tmux.tmux("list-windows"), "\n"), 1)

	w.Setenv("EDIT", "1")
	contains(t, w.Bridge(app, "spawn", "--worktree", "new").Exits(1).Stderr, "app-new stays")
	equal(t, "the change", content(t, app+"-new/auth.go"), "x\n")
}

func TestWithoutTmuxAWorkerRunsInTheBackground(t *testing.T) {
	if !testbed.Isolated(t) {
		return
	}
	w := newWorld(t)
	api := modelapi.Start(t, (&model{}).respond)
	claudetty.Prepare(w.Bed, api, w.Dir("app"))
	w.Write("home/.claude/settings.json", `{"permissions": {"defaultMode": "acceptEdits"}}`)
	w.Bridge(w.Root, "install").Exits(0)
	app := w.shell("app")
	worker := decode[struct {
		session
		MessageID, Open string
	}](app.pipe("the port is 8443.", "spawn", "--json", "Remember: it", "-").Exits(0))
	contains(t, worker.Name+" "+worker.Open, "app-2 claude attach ")
	equal(t, "the end of its task", app.run("watch", "app-2").Exits(0).Stdout, "app-2 has finished.\nIts last words: Noted.\n")
	contains(t, api.WaitForText("MESSAGE_ID="+worker.MessageID).NewText, "take work from it", "8443")

	app.run("config", "spawn.maxRunning", "1").Exits(0)
	contains(t, app.run("spawn").Exits(1).Stderr, "spawn.maxRunning is 1", "app-2")
	app.run("config", "spawn.maxDepth", "1").Exits(0)
	contains(t, app.run("spawn", "--session", "app-2").Exits(1).Stderr, "spawn.maxDepth is 1")
}

func TestTheEndOfAJobWakesItsSession(t *testing.T) {
	w := newWorld(t)
	finish := make(chan struct{})
	api := modelapi.Start(t, func(r modelapi.Request) modelapi.Reply {
		switch {
		case strings.Contains(r.NewText, "start a job") && r.LastTool == "":
			return call("claude_task", args{"workspace": w.Dir("app"), "prompt": "Count the files", "execution": args{"mode": "async"}})
		case strings.Contains(r.NewText, "Count the files") && r.LastTool == "":
			select {
			case <-finish:
			case <-r.Done:
			}
		}
		return modelapi.Say("Noted.")
	})
	w.Write(w.State+"/config.toml", "[permissions]\nclaude = \"allow\"\n")
	app := w.claude(api, "app")
	w.awaitState("app", "listening")
	app.Type("start a job")
	app.WaitFor("Noted.")
	api.WaitFor("the job's start", func(r modelapi.Request) bool { return strings.Contains(r.ResultText(), "wakes_you_at_its_end") })
	w.awaitState("app", "listening")
	contains(t, w.Bridge(w.Root, "peers", "app").Exits(0).Stdout, "Count the files")
	contains(t, w.Bridge(w.Root, "watch", "app", "--timeout", "1ms").Exits(3).Stderr, "background work goes on")
	close(finish)
	contains(t, api.WaitForText("has ended.").NewText, "claude_job_result")
	w.Bridge(w.Root, "watch", "app").Exits(0)
}
