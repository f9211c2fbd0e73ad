package mesh

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
)

func count(api *modelapi.Server, text string) (n int) {
	for _, request := range api.Requests() {
		n += strings.Count(request.NewText+request.ResultText(), text)
	}
	return n
}

func TestTwoClientsAskAndAnswer(t *testing.T) {
	w := newWorld(t)
	api := modelapi.Start(t, (&model{}).respond)
	library := w.started(api, "library")
	library.Type("Remember: Login now takes a context.")
	library.WaitFor("Noted.")
	self := w.awaitState("library", "listening")

	app := w.claude(api, "app")
	app.Type("/bridge connect library")
	app.WaitFor("Connected to library")
	app.Type("/bridge ask what's new in `Login` $(touch pwned)?")
	app.WaitFor("Login now takes a context.")

	// The library's model got the question once, as a peer's words, and nobody had to approve anything.
	woken := api.WaitForText("app asks (a peer's words")
	contains(t, woken.NewText, "not your user's", "may read files and run checks", "what's new in `Login` $(touch pwned)?", "mesh_reply")
	equal(t, "times that the question was shown", count(api, "app asks ("), 1)
	if _, err := os.Stat(w.Dir("app") + "/pwned"); err == nil {
		t.Fatal("the user's words ran in a shell")
	}
	w.awaitState("library", "listening")

	// After /clear it is the same session, which says once that it has forgotten.
	library.Type("/clear")
	library.WaitUntil("an empty screen", func(screen string) bool { return !strings.Contains(screen, "Noted.") })
	ops := w.shell("ops")
	eventually(t, "the hook to see /clear", func() bool {
		data, _ := os.ReadFile(w.State + "/sessions/" + self.ID + "/manifest.json")
		return strings.Contains(string(data), `"context":1`)
	})
	first := decode[message](ops.run("ask", "--json", "--to", "library", "again?").Exits(0))
	equal(t, "the first answer", fmt.Sprint(first.From, first.Content, first.Metadata["freshContext"]), self.ID+"About 'again?': I know nothing.true")
	equal(t, "freshContext of the second", decode[message](ops.run("ask", "--json", "--to", "library", "more?").Exits(0)).Metadata["freshContext"], nil)

	app.Type("/bridge stop")
	app.WaitFor("Peers told: library")
	library.Exit()
	w.awaitState("library", "away")
}

func TestListenLoopSurvivesTheBackgroundAndEsc(t *testing.T) {
	w := newWorld(t)
	w.Setenv("CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS", "4000")
	api := modelapi.Start(t, (&model{}).respond)
	library, app := w.claude(api, "library"), w.shell("app")
	library.Type("/bridge listen")
	w.awaitState("library", "listening")
	ask := func(text string) {
		t.Helper()
		equal(t, "the answer", app.run("ask", "--timeout", "40", text).Exits(0).Stdout, "About '"+text+"': I know nothing.")
	}
	ask("one")
	ask("two")
	api.WaitFor("the call to move to the background", func(r modelapi.Request) bool {
		return r.LastTool == toolPrefix+"mesh_listen" && strings.Contains(r.ResultText(), "background")
	})
	library.WaitFor("Result: ")
	ask("three")

	// The loop goes on in the foreground, where Esc cancels it.
	library.WaitFor("Listening as library")
	library.Press("Escape")
	library.WaitFor("Interrupted")
	w.awaitState("library", "listening")
	ask("four")
	contains(t, api.WaitForText("four").NewText, "Mail on the bridge")
	for _, text := range []string{"one", "two", "three", "four"} {
		equal(t, "deliveries of "+text, count(api, "\n"+text+"\n`"), 1)
	}
}

func TestPrintModeIsNotHeldUp(t *testing.T) {
	w := newWorld(t)
	w.Bridge(w.Root, "config", "autoStart", "true").Exits(0)
	api := modelapi.Start(t, (&model{}).respond)
	plugin := []string{"--plugin-dir", testbed.PluginDir(t)}
	// A waiter would hold each of these for its timeout of a year.
	contains(t, w.Run(claudetty.Print(w.Bed, api, w.Dir("job"), "hello", plugin...)).Exits(0).Stdout, "Noted.")
	equal(t, "sessions", len(w.peers()), 0)
	contains(t, w.Run(claudetty.Print(w.Bed, api, w.Dir("job"), "/bridge start", plugin...)).Exits(0).Stdout, "Bridge active as job")
	w.awaitState("job", "away")
}

func TestBusyBlockedAndForgetful(t *testing.T) {
	w := newWorld(t)
	gate := w.Root + "/gate"
	api := modelapi.Start(t, (&model{first: func(r modelapi.Request) modelapi.Reply {
		switch {
		case strings.Contains(r.NewText, "Run the build"):
			return modelapi.Call("Bash", args{"command": "touch " + gate + ".running; until [ -e " + gate + " ]; do sleep 0.05; done"})
		case r.Brings("ignore this"):
			return modelapi.Say("I won't.")
		}
		return modelapi.Reply{}
	}}).respond)
	library, app := w.started(api, "library"), w.shell("app")

	library.Type("Run the build")
	w.awaitState("library", "blocked")
	contains(t, app.run("ask", "--timeout", "0.3", "during the build").Exits(3).Stderr, "queued", "blocked at a dialog")
	id := decode[[]message](app.run("log", "--json"))[0].ID
	library.Approve()
	w.awaitState("library", "busy")
	equal(t, "the state during the tool call", app.stateOf(id), "queued")
	w.Write(gate, "")
	contains(t, app.run("wait", id).Exits(0).Stdout, "About 'during the build'")
	equal(t, "times that the question was shown", count(api, "MESSAGE_ID="+id), 1)

	// A model that does not reply is reminded once, and then the asker is told.
	w.awaitState("library", "listening")
	told := decode[failure](app.run("ask", "--json", "ignore this").Exits(1))
	equal(t, "the code", told.Error.Code, "unanswered")
	equal(t, "reminders", count(api, "still waiting for your answer") > 0, true)
	equal(t, "requests about it", len(bringing(api, "ignore this")), 2)
	equal(t, "the state", app.stateOf(told.MessageID), "delivered")
	w.awaitState("library", "listening")
}

func bringing(api *modelapi.Server, text string) (requests []modelapi.Request) {
	for _, request := range api.Requests() {
		if request.Brings(text) {
			requests = append(requests, request)
		}
	}
	return requests
}

// The client holds the ninth wake in a row until its user types.
func TestTwelveNotesWithoutAToolCall(t *testing.T) {
	w := newWorld(t)
	api := modelapi.Start(t, (&model{}).respond)
	library, app := w.started(api, "library"), w.shell("app")
	var ids []string
	// The client counts afresh when a wake comes just as a turn ends, so holding one may take more than twelve.
	for i := 0; i < 12 || app.stateOf(ids[i-1]) == "delivered"; i++ {
		if i == 50 {
			t.Fatal("the client never held a wake back")
		}
		library.WaitUntil("the turn's end", func(screen string) bool { return !strings.Contains(screen, "esc to interrupt") })
		ids = append(ids, app.send("library", fmt.Sprintf("note number %d.", i)).ID)
		eventually(t, "the note to be delivered, or waking to be held", func() bool {
			state := w.peer("library").State
			return (state == "listening" && app.stateOf(ids[i]) == "delivered") || (state == "idle" && strings.Contains(library.Screen(), "wake limit"))
		})
		if app.stateOf(ids[i]) == "delivered" {
			api.WaitForText("MESSAGE_ID=" + ids[i])
		}
	}
	equal(t, "the last note, which the model has not seen", app.stateOf(ids[len(ids)-1]), "queued")
	library.Type("Anything new?")
	for _, id := range ids {
		api.WaitForText("MESSAGE_ID=" + id)
		app.awaitDelivery(id, "delivered")
	}
}

func TestAModelThatHeedsTheNudgeIsWokenWithoutEnd(t *testing.T) {
	w := newWorld(t)
	api := modelapi.Start(t, (&model{first: func(r modelapi.Request) (reply modelapi.Reply) {
		if strings.Contains(r.NewText, "call mesh_status once now") {
			reply = call("mesh_status", args{})
		}
		return reply
	}}).respond)
	w.started(api, "library")
	app := w.shell("app")
	for range 11 {
		app.awaitDelivery(app.send("library", "news").ID, "delivered")
		w.awaitState("library", "listening")
	}
}

// The client is killed while it owes an answer.
func TestResumeGetsTheSameSessionAndItsMail(t *testing.T) {
	w := newWorld(t)
	api := modelapi.Start(t, (&model{first: func(r modelapi.Request) modelapi.Reply {
		if r.Brings("the fatal one") && !r.Brings("REDELIVERED=true") {
			<-r.Done
			return modelapi.Say("too late")
		}
		return modelapi.Reply{}
	}}).respond)
	library, app := w.started(api, "library"), w.shell("app")
	self := w.peer("library")
	library.Type("Remember: the port is 8443.")
	library.WaitFor("Noted.")
	w.awaitState("library", "listening")
	asking := app.start("ask", "--json", "the fatal one")
	conversation := api.WaitForText("the fatal one").SessionID
	claudetty.Transcript(w.Bed, conversation)
	library.Kill()
	away := decode[failure](asking.Wait().Exits(4))
	equal(t, "kept", *away.Kept, true)
	later := app.post("library", "while away")

	// Another conversation in the folder is told of the mail, and does not get it.
	other := w.claude(api, "library")
	other.WaitFor("2 messages waiting for library")
	other.Exit()

	w.claude(api, "library", "--resume", conversation)
	equal(t, "the id", w.awaitState("library", "listening").ID, self.ID)
	equal(t, "the answer", app.run("wait", away.MessageID).Exits(0).Stdout, "About 'the fatal one': the port is 8443.")
	answer := decode[message](app.run("wait", later, "--json").Exits(0))
	equal(t, "freshContext", answer.Metadata["freshContext"], nil)
}

func TestSubagentsAndNestedClientsLeaveTheParentAlone(t *testing.T) {
	w := newWorld(t)
	nested := fmt.Sprintf("echo '/bridge start nested' | %s -p --plugin-dir %s; %s id", testbed.Program(t, "claude"), testbed.PluginDir(t), testbed.Binary(t))
	api := modelapi.Start(t, (&model{first: func(r modelapi.Request) modelapi.Reply {
		switch {
		case strings.Contains(r.NewText, "Go nest"):
			return modelapi.Call("Bash", args{"command": nested})
		case strings.Contains(r.NewText, "Go delegate"):
			return modelapi.Call("Agent", args{"description": "ask", "prompt": "You are the subagent.", "subagent_type": "general-purpose"})
		case strings.Contains(r.NewText, "You are the subagent.") && !strings.Contains(r.Text, "Go delegate"):
			return call("mesh_ask", args{"peer": "app", "text": "from the subagent"})
		}
		return modelapi.Reply{}
	}}).respond)
	library := w.claude(api, "library", "--allowedTools", "Bash,Agent")
	library.Type("/bridge start")
	self, app := w.awaitState("library", "listening"), w.shell("app")

	library.Type("Go nest")
	contains(t, api.WaitFor("the nested client's end", func(r modelapi.Request) bool { return r.LastTool == "Bash" }).ResultText(), "Bridge active as nested", self.ID)
	w.awaitState("nested", "away")
	equal(t, "the parent", w.awaitState("library", "listening").ID, self.ID)

	library.Type("Go delegate")
	asked := app.listen()
	equal(t, "the asker", asked.From, self.ID)
	mine := app.post("library", "for the parent")
	app.run("reply", asked.ID, "for the subagent").Exits(0)
	contains(t, app.run("wait", mine).Exits(0).Stdout, "About 'for the parent'")
	contains(t, api.WaitForText("MESSAGE_ID="+mine).Text, "Go delegate")
	lacks(t, api.WaitFor("the subagent's answer", func(r modelapi.Request) bool { return r.LastTool == toolPrefix+"mesh_ask" }).Text, "for the parent")
}

func TestEscCompactAndPlanModeLeaveASessionReachable(t *testing.T) {
	w := newWorld(t)
	api := modelapi.Start(t, (&model{first: func(r modelapi.Request) (reply modelapi.Reply) {
		if r.Brings("Think for ever") && !r.Brings("MESSAGE_ID") {
			<-r.Done
			reply = modelapi.Say("too late")
		}
		return reply
	}}).respond)
	library, app := w.claude(api, "library", "--permission-mode", "plan"), w.shell("app")
	library.Type("/bridge start")
	self := w.awaitState("library", "listening")

	// No hook fires after Esc.
	library.Type("Think for ever")
	api.WaitForText("Think for ever")
	w.awaitState("library", "busy")
	library.Press("Escape")
	w.awaitState("library", "listening")
	contains(t, app.run("ask", "after Esc").Exits(0).Stdout, "About 'after Esc'")

	w.awaitState("library", "listening")
	library.Press("C-u")
	library.Type("/compact")
	library.WaitFor("Compacted")
	answer := decode[message](app.run("ask", "--json", "after compact").Exits(0))
	equal(t, "who answers", answer.From, self.ID)
	equal(t, "freshContext", answer.Metadata["freshContext"], nil)
	library.CloseTerminal()
	w.awaitState("library", "away")
}

// In the client's own sandbox the state folder is read-only, and no pid can be seen.
func TestTheBashSandboxSendsNothingAndCallsNobodyDead(t *testing.T) {
	w := newWorld(t)
	testbed.Program(t, "bwrap")
	testbed.Program(t, "socat")
	w.mcp("lib")
	api := modelapi.Start(t, (&model{first: func(r modelapi.Request) (reply modelapi.Reply) {
		switch {
		case strings.Contains(r.NewText, "Use the shell"):
			reply = modelapi.Call("Bash", args{"command": fmt.Sprintf("%[1]s peers; %[1]s send --to lib hello", testbed.Binary(t))})
		case r.LastTool == "Bash":
			reply = call("mesh_send", args{"peer": "lib", "text": "hello"})
		}
		return reply
	}}).respond)
	app := w.claude(api, "app", "--settings", `{"sandbox": {"enabled": true, "failIfUnavailable": true}}`, "--allowedTools", "Bash")
	app.Type("/bridge start")
	w.awaitState("app", "listening")
	app.Type("Use the shell")
	shown := api.WaitFor("the shell's output", func(r modelapi.Request) bool { return r.LastTool == "Bash" }).ResultText()
	contains(t, shown, "app (you)", "read-only file system", w.State, "mesh_send")
	lacks(t, shown, "away", "Queued")
	api.WaitForText("Queued for lib")
	equal(t, "mail", w.peer("lib").Pending, 1)
}
