package mesh

import (
	"io"
	"os"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
)

// answers checks that a session answers a question, with what it has been told to remember.
func (s shell) answers(name, words, fact string) (from string) {
	s.w.t.Helper()
	answer := decode[message](s.run("ask", "--json", "--timeout", "50", "--to", name, words).Exits(0))
	equal(s.w.t, "the answer", answer.Content, "About '"+words+"': "+fact)
	return answer.From
}

func (w *world) git(folder string, words ...string) {
	w.t.Helper()
	w.Run(w.Command(folder, "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, words...)...)).Exits(0)
}

func (w *world) repository(name string) string {
	w.t.Helper()
	w.Write(name+"/auth.go", "package auth\n")
	w.git(w.Dir(name), "init", "-q", "-b", "main")
	w.git(w.Dir(name), "add", ".")
	w.git(w.Dir(name), "commit", "-q", "-m", "first")
	return w.Dir(name)
}

func TestASessionFollowsItsConversationIntoTheBackground(t *testing.T) {
	if !testbed.Isolated(t) {
		return
	}
	w := newWorld(t)
	api := modelapi.Start(t, (&model{}).respond)
	claudetty.Use(w.Bed, api)
	w.Bridge(w.Root, "install").Exits(0)
	app := w.shell("app")

	// A conversation without a prompt is not forked, so the client describes this move differently.
	fresh := claudetty.Start(w.Bed, api, w.Dir("fresh"), "-n", "untouched")
	self := w.awaitState("untouched", "listening")
	w.toBackground(fresh)
	equal(t, "who answers", app.answers("untouched", "there?", "I know nothing."), self.ID)

	library := claudetty.Start(w.Bed, api, w.Dir("library"))
	library.Type("/bridge start")
	library.WaitFor("Bridge active")
	library.Type("Remember: the port is 8443.")
	library.WaitFor("Noted.")
	self = w.awaitState("library", "listening")
	w.toBackground(library)
	equal(t, "who answers", app.answers("library", "port?", "the port is 8443."), self.ID)
	w.awaitState("library", "listening")
	library.Type("/bridge start library")
	contains(t, api.WaitFor("the second start", func(r modelapi.Request) bool {
		return r.LastTool == toolPrefix+"mesh_start" && strings.Contains(r.Text, "port?")
	}).ResultText(), self.ID)

	w.awaitState("library", "listening")
	library.Type("/fork Carry on")
	eventually(t, "the fork's own session", func() bool { return len(w.peers()) == 4 })
	equal(t, "who answers after a fork", app.answers("library", "still?", "the port is 8443."), self.ID)
	library.CloseTerminal()
	equal(t, "who answers with no terminal", app.answers("library", "now?", "the port is 8443."), self.ID)

	claudetty.Background(w.Bed, api, w.Dir("worker"), "/bridge start x")
	w.awaitState("x", "listening")
	app.answers("x", "awake?", "I know nothing.")
	equal(t, "the sessions, without the daemon's spare processes", len(w.peers()), 5)
}

func TestASecondTerminalTakesOverWhenTheFirstCloses(t *testing.T) {
	w := newWorld(t)
	api := modelapi.Start(t, (&model{}).respond)
	first, app := w.started(api, "library"), w.shell("app")
	first.Type("Remember: the port is 8443.")
	conversation := api.WaitForText("8443").SessionID
	first.WaitFor("Noted.")
	self := w.awaitState("library", "listening")
	eventually(t, "the transcript", func() bool {
		saved, _ := os.ReadFile(claudetty.Transcript(w.Bed, conversation))
		return strings.Contains(string(saved), "8443")
	})
	w.claude(api, "library", "--resume", conversation)
	equal(t, "whether the second terminal is started", w.awaitState("library-2", "listening").Started, false)

	first.Exit()
	eventually(t, "the second terminal to change over", func() bool { return w.peer("library-2").ID == "" })
	w.awaitState("library", "listening")
	equal(t, "who answers", app.answers("library", "port?", "the port is 8443."), self.ID)
}

func TestAWrapperAroundEveryCommandChangesNothing(t *testing.T) {
	w := newWorld(t)
	wrapper := w.Write("wrapper", "#!/bin/bash\neval \"$@\"\nexit $?\n")
	must(t, os.Chmod(wrapper, 0o700))
	w.Setenv("CLAUDE_CODE_SHELL_PREFIX", wrapper)
	api := modelapi.Start(t, (&model{}).respond)
	library := w.started(api, "library")
	w.shell("app").answers("library", "wrapped?", "I know nothing.")
	equal(t, "the sessions", len(w.peers()), 2)
	library.Kill()
	w.awaitState("library", "away")
}

func TestPeersFollowASessionIntoItsWorktree(t *testing.T) {
	w := newWorld(t)
	library := w.repository("library")
	worktree := library + "/.claude/worktrees/auth"
	api := modelapi.Start(t, (&model{first: func(r modelapi.Request) (reply modelapi.Reply) {
		switch {
		case strings.Contains(r.NewText, "Work apart"):
			reply = modelapi.Call("EnterWorktree", args{"name": "auth"})
		case r.LastTool == "EnterWorktree":
			reply = modelapi.Call("Write", args{"file_path": worktree + "/login.go", "content": "package auth // changed apart\n"})
		case strings.Contains(r.NewText, "Go back"):
			reply = modelapi.Call("ExitWorktree", args{"action": "keep"})
		}
		return reply
	}}).respond)
	client := w.claude(api, "library", "--permission-mode", "acceptEdits", "--allowedTools", "EnterWorktree,ExitWorktree")
	client.Type("Work apart")
	api.WaitFor("the write's result", func(r modelapi.Request) bool { return r.LastTool == "Write" })
	self := w.awaitState("library", "listening")
	equal(t, "where it works", self.Path+" "+self.Branch, worktree+" worktree-auth")

	// Nobody has started it, so only its own repository may read it.
	w.Write(worktree+"/auth.go", "package auth // also changed\n")
	contains(t, w.Bridge(library, "call", "git_diff", "peer=library").Exits(0).Stdout, "also changed")
	contains(t, w.Bridge(w.repository("other"), "call", "git_diff", "peer=library").Exits(1).Stderr, "does not share")
	w.shell("app").answers("library", "apart?", "I know nothing.")

	w.awaitState("library", "listening")
	client.Type("Go back")
	eventually(t, "the main checkout", func() bool { return w.peer("library").Path == library })
	lacks(t, w.Bridge(library, "call", "git_diff", "peer=library").Exits(0).Stdout, "also changed")
}

// If the client had to give up on a waiter, after 30 s, it would log that it has killed it.
func TestAHostsClientIsWokenAndIsNotHeldAtItsEnd(t *testing.T) {
	w := newWorld(t)
	w.Setenv("CLAUDE_CODE_ENTRYPOINT", "claude-desktop")
	api := modelapi.Start(t, (&model{}).respond)
	cmd := claudetty.Print(w.Bed, api, w.Dir("library"), "", "--plugin-dir", testbed.PluginDir(t), "--debug-file", w.Root+"/debug",
		"--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
	cmd.Stdin = nil
	stdin, err := cmd.StdinPipe()
	must(t, err)
	client := w.Start(cmd)
	_, err = io.WriteString(stdin, `{"type":"user","message":{"role":"user","content":"Remember: the port is 8443."}}`+"\n")
	must(t, err)
	api.WaitForText("8443")
	w.shell("app").answers("library", "port?", "the port is 8443.")
	w.awaitState("library", "listening")
	must(t, stdin.Close())
	client.Wait().Exits(0)
	logged, err := os.ReadFile(w.Root + "/debug")
	must(t, err)
	lacks(t, string(logged), "status code 137")
	contains(t, w.trace(), `"event":"ServerMissing"`)
}
