package mesh

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"session-bridge/internal/filelock"
	"session-bridge/internal/testbed"
)

// client stands in for Claude Code's process, for what would take the real one
// an hour or can't be provoked in it. It runs the real server and hooks as the real one does.
type client struct {
	*testbed.MCP
	w                    *world
	folder, conversation string
}

func (w *world) client(folder, conversation string) *client {
	w.t.Helper()
	c := &client{w: w, folder: w.Dir(folder), conversation: conversation}
	// The shell is the client, and the test keeps the server's stdin open when that dies.
	cmd := w.Command(c.folder, "sh", "-c", `exec 3<&0; "$0" mcp --approvals client <&3 2>/dev/null & echo $! > server.pid; exec sleep 1000 2>&-`, testbed.Binary(w.t))
	cmd.Env = w.Env("CLAUDECODE=1", "CLAUDE_PROJECT_DIR="+c.folder, "CLAUDE_CODE_SESSION_ID="+conversation, "BRIDGE_SESSION_ID=ignored")
	c.MCP = w.ConnectMCP(cmd, nil)
	w.t.Cleanup(c.Kill)
	return c
}

func (w *world) startedClient(folder string) *client {
	w.t.Helper()
	c := w.client(folder, "conversation-of-"+folder)
	c.OK("mesh_start", nil)
	return c
}

func (c *client) spawn(stdin string, words ...string) *testbed.Process {
	return c.w.Start(c.command(testbed.Binary(c.w.t), stdin, words...))
}

func (c *client) command(binary, stdin string, words ...string) *exec.Cmd {
	cmd := c.w.Command(c.folder, binary, words...)
	cmd.Env = c.w.Env("CLAUDECODE=1", "CLAUDE_PID="+strconv.Itoa(c.Cmd.Process.Pid), "CLAUDE_CODE_SESSION_ID="+c.conversation, "CLAUDE_CODE_SESSION_ATTENDED=1")
	cmd.Stdin = strings.NewReader(stdin)
	return cmd
}

func (c *client) event(name string, fields args) string {
	event := args{"hook_event_name": name, "session_id": c.conversation, "cwd": c.folder}
	maps.Copy(event, fields)
	return toJSON(event)
}

func (c *client) hook(name string, fields args) string {
	c.w.t.Helper()
	result := c.spawn(c.event(name, fields), "hook").Wait().Exits(0)
	equal(c.w.t, "the hook's stderr", result.Stderr, "")
	return strings.ReplaceAll(result.Stdout, `\n`, "\n")
}

// reply is what a hook has printed: for the model, and for the user.
func (c *client) reply(name string, fields args) (forModel, forUser string) {
	c.w.t.Helper()
	var out struct {
		Reason, SystemMessage string
		HookSpecificOutput    struct{ AdditionalContext string }
	}
	if result := c.spawn(c.event(name, fields), "hook").Wait().Exits(0); result.Stdout != "" {
		result.JSON(&out)
	}
	return out.HookSpecificOutput.AdditionalContext + out.Reason, out.SystemMessage
}

func (c *client) forModel(name string, fields args) string {
	c.w.t.Helper()
	context, _ := c.reply(name, fields)
	return context
}

func (c *client) waiter() *testbed.Process { return c.spawn(c.event("Stop", nil), "hook", "--wait") }

func (c *client) woken(wake string) string {
	return c.hook("UserPromptSubmit", args{"prompt": "<task-notification>\n</task-notification>\n" + wake})
}

func TestASessionThatNeverStartedNoticesNothing(t *testing.T) {
	w := newWorld(t)
	c := w.client("lib", "c1")
	for _, name := range []string{"SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "Stop", "StopFailure", "SessionEnd", "Future"} {
		equal(t, name, c.hook(name, args{"source": "startup", "tool_name": "Bash"}), "")
	}
	equal(t, "the files that are left", toJSON(w.stateFiles()), `["format","lock"]`)
	w.Bridge(w.Root, "config", "autoStart", "true").Exits(0)
	contains(t, c.hook("SessionStart", args{"source": "startup"}), "on the bridge as lib")
	contains(t, c.OK("mesh_status", nil), w.peer("lib").ID)
}

// An idle session has one waiter, which says nothing until there is a question, and offers that once.
func TestOneQuestionIsOneWake(t *testing.T) {
	w := newWorld(t)
	c, app := w.client("lib", "c1"), w.shell("app")
	waiter := c.waiter()
	c.OK("mesh_start", nil)
	w.awaitState("lib", "listening")
	for range 3 {
		c.waiter().Wait().Exits(0)
	}

	// Neither a ping nor a peer's end wakes it.
	bash := w.bashPlugin("old")
	bash.send(w.peer("lib").ID, "ping", "connected", "")
	eventually(t, "the ping back", func() bool { return len(bash.mail("ping")) == 1 })
	ops := w.shell("ops")
	ops.run("connect", "lib").Exits(0)
	ops.run("stop").Exits(0)

	id := app.post("lib", "why?")
	wake := waiter.Wait().Exits(2).Stderr
	contains(t, wake, "MESSAGE_ID="+id, "mesh_reply")
	lacks(t, wake, "disconnected", "ping")
	equal(t, "the state of an offer", app.stateOf(id), "queued")

	next := c.waiter()
	w.awaitState("lib", "listening")
	context := c.woken(wake)
	contains(t, context, "ops has disconnected")
	lacks(t, context, id)
	equal(t, "the state while another hook may refuse the prompt", app.stateOf(id), "queued")
	c.hook("PostToolUse", nil)
	equal(t, "the state once the model has it", app.stateOf(id), "delivered")
	equal(t, "a second wake", next.Ended(), false)

	// The server and the waiter end with their client, though stdin stays open.
	pid, err := os.ReadFile(c.folder + "/server.pid")
	must(t, err)
	c.Kill()
	equal(t, "the state", w.peer("lib").State, "away")
	next.Wait().Exits(0)
	eventually(t, "the server to exit", func() bool {
		state := w.Run(w.Command(w.Root, "ps", "-o", "stat=", "-p", strings.TrimSpace(string(pid)))).Stdout
		return state == "" || state[0] == 'Z'
	})
}

func TestAnOfferThatNeverArrivedIsRepeated(t *testing.T) {
	w := newWorld(t)
	c, app := w.startedClient("lib"), w.shell("app")
	first := app.post("lib", "first")
	c.waiter().Wait().Exits(2)
	// The wake may still be on its way after a tool call, but not once the user types.
	equal(t, "after a tool call", c.hook("PostToolUse", nil), "")
	contains(t, c.hook("UserPromptSubmit", args{"prompt": "hello\nMESSAGE_ID=" + first + "\n"}), "MESSAGE_ID="+first)

	second := app.post("lib", "second")
	c.waiter().Wait().Exits(2)
	contains(t, c.OK("mesh_ask", args{"text": "mine"}), "MESSAGE_ID="+second)
}

func TestHooksBringMailWithinTheClientsLimit(t *testing.T) {
	w := newWorld(t)
	c, app := w.startedClient("lib"), w.shell("app")
	var ids []string
	for _, size := range []int{50_000, 4000, 4000, 4000, 10} {
		ids = append(ids, app.send("lib", strings.Repeat("x", size)).ID)
	}
	equal(t, "in a subagent", c.hook("PostToolUse", args{"agent_id": "a1"}), "")
	var got []string
	for context := c.forModel("PostToolUse", nil); context != ""; context = c.forModel("PostToolUse", nil) {
		equal(t, "within the limit", len(context) < 10_000, true)
		equal(t, "cut", strings.Contains(context, "The text is cut"), got == nil)
		for _, match := range messageIDs.FindAllStringSubmatch(context, -1) {
			got = append(got, match[1])
		}
	}
	equal(t, "the messages", toJSON(got), toJSON(ids))
}

func TestALateAnswerWakesAndQuotesItsQuestion(t *testing.T) {
	w := newWorld(t)
	c, lib := w.startedClient("app"), w.shell("lib")
	waiter := c.waiter()
	c.Fails("mesh_ask", args{"text": "Which port?", "timeoutSeconds": 0.01}, "timeout")
	lib.run("reply", lib.listen().ID, "8443").Exits(0)
	contains(t, waiter.Wait().Exits(2).Stderr, `to your message "Which port?"`, "\n8443\n")
}

func TestTheAskerIsToldWhenATurnFailsOrIsCleared(t *testing.T) {
	for event, reason := range map[string]string{"StopFailure": "API error", "SessionStart": "cleared"} {
		t.Run(event, func(t *testing.T) {
			w := newWorld(t)
			c, app := w.startedClient("lib"), w.shell("app")
			asking := app.start("ask", "why?")
			id := idIn(t, c.OK("mesh_listen", nil))
			app.awaitDelivery(id, "delivered")
			c.hook(event, args{"source": "clear"})
			contains(t, asking.Wait().Exits(1).Stderr, reason, "bridge wait "+id)
			equal(t, "a reminder after that", c.hook("Stop", nil), "")
			c.OK("mesh_reply", args{"id": id, "text": "late"})
			equal(t, "the answer", app.run("wait", id).Exits(0).Stdout, "late")
		})
	}
}

func TestAQuestionForABackgroundedListenOutlastsTheTurnInHand(t *testing.T) {
	w := newWorld(t)
	c, app := w.startedClient("lib"), w.shell("app")
	listen := c.Begin("mesh_listen", nil)
	c.hook("PostToolUse", nil) // The client has moved the call to the background.
	id := app.post("lib", strings.Repeat("why? ", 100))
	result := listen.Result().Text()
	app.awaitDelivery(id, "delivered")
	equal(t, "a reminder before the model has the result", c.forModel("Stop", nil), "")
	c.woken(result)
	contains(t, c.hook("Stop", nil), "still waiting", id, "gives it in full")
}

func TestIdentityHoldsInHooksShellAndServer(t *testing.T) {
	w := newWorld(t)
	c, app := w.startedClient("lib"), w.shell("app")
	id := w.peer("lib").ID
	same := func(c *client) {
		t.Helper()
		equal(t, "the id in the client's shell", c.spawn("", "id").Wait().Exits(0).Stdout, id+"\n")
		contains(t, c.OK("mesh_status", nil), "lib ("+id+")")
		contains(t, c.hook("SessionStart", args{"source": "compact"}), "lib ("+id+")")
	}
	same(c)
	c.hook("SessionEnd", args{"reason": "clear"})
	c.conversation = "after-clear"
	c.hook("SessionStart", args{"source": "clear"})
	same(c)

	// The same conversation in a second process does not get a session that is live.
	twin := w.client("lib", "after-clear")
	twin.Fails("mesh_status", nil, "not_started")
	twin.Kill()

	// The server's death alone is no death, and repeats nothing.
	question := app.post("lib", "why?")
	c.OK("mesh_listen", nil)
	app.awaitDelivery(question, "delivered")
	reconnecting := w.client("other", "c2")
	reconnecting.OK("mesh_start", nil)
	held := app.post("other", "held")
	reconnecting.OK("mesh_listen", nil)
	app.awaitDelivery(held, "delivered")
	w.Run(w.Command(reconnecting.folder, "sh", "-c", "kill -9 $(cat server.pid)")).Exits(0)
	reconnecting.spawn("", "listen", "--timeout", "0.3").Wait().Exits(3)
	equal(t, "the state", w.peer("other").State, "idle")

	c.hook("SessionEnd", args{"reason": "prompt_input_exit"})
	c.Kill()
	resumed := w.client("elsewhere", "after-clear")
	resumed.hook("SessionStart", args{"source": "resume"})
	same(resumed)
	resumed.Kill()

	// After a takeover, the displaced conversation gets a new id.
	successor := w.client("lib", "successor")
	contains(t, successor.OK("mesh_start", nil), id, "takes over")
	displaced := w.client("lib", "after-clear")
	displaced.Fails("mesh_status", nil, "not_started")
	lacks(t, displaced.OK("mesh_start", nil), id)
	equal(t, "its name", w.peer("lib-2").State, "idle")
}

func TestResumeInsideAClientChangesOverToThatConversationsSession(t *testing.T) {
	w := newWorld(t)
	w.startedClient("old").Kill()
	c, app := w.startedClient("new"), w.shell("app")
	waiter := c.waiter()
	w.awaitState("new", "listening")
	id := app.post("old", "for the old one")
	c.hook("SessionEnd", args{"reason": "resume"})
	c.conversation = "conversation-of-old"
	contains(t, c.hook("SessionStart", args{"source": "resume"}), "as old")
	contains(t, waiter.Wait().Exits(2).Stderr, id)
	contains(t, c.OK("mesh_status", nil), "Session: old")
	equal(t, "the other session", w.peer("new").State, "away")
}

func TestEndlessWakesPause(t *testing.T) {
	const limit = 60
	w := newWorld(t)
	c, app := w.startedClient("lib"), w.shell("app")
	for i := range limit {
		app.send("lib", fmt.Sprint("thanks ", i))
		told := strings.Contains(c.woken(c.waiter().Wait().Exits(2).Stderr), "waking is paused")
		equal(t, fmt.Sprint("the user is told at wake ", i+1), told, i == limit-1)
	}
	waiter := c.waiter()
	kept := app.send("lib", "thanks again").ID
	equal(t, "after a tool call", c.hook("PostToolUse", nil), "")
	equal(t, "at the turn's end", c.hook("Stop", nil), "")
	contains(t, c.OK("mesh_status", nil), "State: idle", "Waking: paused", "1 waiting")

	contains(t, c.hook("UserPromptSubmit", args{"prompt": "I'm back"}), kept)
	next := app.send("lib", "real news").ID
	wake := waiter.Wait().Exits(2).Stderr
	contains(t, wake, next)
	lacks(t, wake, kept)
}

func TestAnEndlessListenLoopPausesToo(t *testing.T) {
	w := newWorld(t)
	c, app := w.startedClient("lib"), w.shell("app")
	app.run("config", "wakesPerHour", "2").Exits(0)
	for range 3 {
		app.send("lib", "thanks")
	}
	c.OK("mesh_listen", nil)
	c.OK("mesh_listen", nil)
	c.Fails("mesh_listen", nil, "paused")
	contains(t, c.hook("PostToolUse", nil), "waking is paused")
	contains(t, c.hook("UserPromptSubmit", args{"prompt": "go on"}), "thanks")
}

// A wake for a message that the next listen takes would show it to the model twice.
func TestTheWaiterStaysOutOfAListenLoop(t *testing.T) {
	w := newWorld(t)
	c, app := w.startedClient("lib"), w.mcp("app")
	w.Bridge(w.Root, "config", "wakesPerHour", "1000").Exits(0)
	c.hook("PostToolUse", nil)
	send := func() { app.OK("mesh_send", args{"peer": "lib", "text": "news"}) }
	send()
	c.OK("mesh_listen", nil)
	waiter := c.waiter()
	for range 100 {
		// The listen begins before, during or after the sends, and leaves a message behind.
		first := c.Begin("mesh_listen", nil)
		send()
		send()
		first.Result()
		c.OK("mesh_listen", nil)
	}
	equal(t, "a wake", waiter.Stderr.String(), "")
	c.hook("Stop", nil)
	send()
	waiter.Wait().Exits(2)
}

func TestOnlyAStartTakesASessionOver(t *testing.T) {
	w := newWorld(t)
	w.startedClient("lib").Kill()
	app := w.shell("app")
	kept := app.send("lib", "for the real one").ID
	c := w.client("lib", "passer-by")
	c.OK("mesh_send", args{"peer": "app", "text": "hello"})
	equal(t, "its hook", c.forModel("PostToolUse", nil), "")
	stranded := app.send("lib-2", "for the passer-by").ID

	c.OK("mesh_start", args{"name": "lib"})
	contains(t, c.hook("PostToolUse", nil), kept)
	equal(t, "the mail of the session that it left", app.stateOf(stranded), "undeliverable")
}

func TestNoTurnIsSpentOnWhatIsOver(t *testing.T) {
	w := newWorld(t)
	c, app, gone := w.startedClient("lib"), w.shell("app"), w.shell("gone")
	gone.post("lib", "why?")
	gone.run("stop").Exits(0)
	contains(t, c.hook("PostToolUse", nil), "no answer can reach it")
	equal(t, "a reminder", c.hook("Stop", nil), "")

	id := app.post("lib", "why?")
	c.hook("PostToolUse", nil)
	c.hook("StopFailure", nil)
	c.OK("mesh_reply", args{"id": id, "text": "late"})
	equal(t, "the first thing that the asker hears", app.listen().Content, "late")

	c.hook("UserPromptSubmit", args{"prompt": "Delegate it"})
	c.hook("PermissionRequest", args{"agent_id": "a1"})
	equal(t, "at a subagent's dialog", w.peer("lib").State, "blocked")
	c.hook("PostToolUse", args{"agent_id": "a1"})
	equal(t, "after it", w.peer("lib").State, "busy")

	app.send("lib", "news")
	app.run("config", "permissions.mesh", "deny").Exits(0)
	equal(t, "with the mesh turned off", c.hook("PostToolUse", nil)+c.waiter().Wait().Exits(0).Stderr, "")
}

func TestTheHookApprovesByExactName(t *testing.T) {
	w := newWorld(t)
	c := w.client("lib", "c1")
	decision := func(name string, more args) string {
		fields := args{"tool_name": name}
		maps.Copy(fields, more)
		_, after, _ := strings.Cut(c.hook("PreToolUse", fields), `"permissionDecision":"`)
		return strings.Split(after, `"`)[0]
	}
	for name, want := range map[string]string{
		toolPrefix + "mesh_reply": "allow", toolPrefix + "claude_health": "allow", toolPrefix + "mesh_share": "", toolPrefix + "cdp_send": "",
		toolPrefix + "mesh_reply_and_more": "", "mcp__other__mesh_reply": "", "Bash": "",
	} {
		equal(t, name, decision(name, nil), want)
	}
	equal(t, "a subagent's listen", decision(toolPrefix+"mesh_listen", args{"agent_id": "a1"}), "deny")
	w.Write(w.State+"/config.toml", "[permissions]\nwrite = \"allow\"\nread = \"ask\"\nraw = \"deny\"\n")
	for name, want := range map[string]string{"mesh_share": "allow", "claude_health": "ask", "cdp_send": "deny"} {
		equal(t, name, decision(toolPrefix+name, nil), want)
	}
}

func TestAWaiterOffersNothingOfASessionThatItsClientHasLeft(t *testing.T) {
	w := newWorld(t)
	waiter := w.startedClient("lib").waiter()
	id := w.awaitState("lib", "listening").ID
	w.editManifest(id, func(manifest args) { delete(manifest, "client") })
	w.drop(id, "note.json", toJSON(args{"from": "x", "type": "note", "content": "for whoever comes next"}))
	eventually(t, "the waiter to let go", func() bool {
		return !filelock.Held(w.State+"/locks/"+id, "waiter")
	})
	lacks(t, waiter.Stderr.String(), "whoever")
}
