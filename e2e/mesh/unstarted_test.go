package mesh

import (
	"testing"
)

// opened is a stand-in client whose session has begun, and that nobody has started.
func (w *world) opened(folder, title string) *client {
	w.t.Helper()
	c := w.client(folder, "conversation-"+toJSON(w.conversations.Add(1)))
	c.hook("SessionStart", args{"source": "startup", "session_title": title})
	return c
}

func TestAnUnstartedSessionIsReachedButKeepsToItself(t *testing.T) {
	w := newWorld(t)
	w.repository("lib")
	c, app := w.opened("lib", ""), w.shell("app")
	self := w.peer("lib")
	equal(t, "its agent, and whether it is started", toJSON([]any{self.Agent, self.Started, app.Agent, app.Started}), `["claude",false,"",true]`)
	c.Fails("mesh_status", nil, "not_started")
	c.spawn("", "id").Wait().Exits(1)
	equal(t, "what its model is told", c.hook("SessionStart", args{"source": "compact"})+c.hook("UserPromptSubmit", args{"prompt": "hello"}), "")
	contains(t, app.run("call", "git_status", "peer=lib").Exits(1).Stderr, "does not share")
	contains(t, app.run("ask", "--fork", "--to", "lib", "why?").Exits(1).Stderr, "shares nothing")
	w.git(w.Dir("lib"), "worktree", "add", "-q", w.Root+"/sibling")
	contains(t, w.Bridge(w.Dir("sibling"), "call", "git_status", "peer=lib").Exits(0).Stdout, "main")

	app.run("connect", "lib").Exits(0)
	contains(t, c.OK("mesh_status", nil), "Connected: app")
	equal(t, "whether being reached starts it", w.peer("lib").Started, false)
	contains(t, c.OK("mesh_start", nil), self.ID, "editor, browser")
	app.run("call", "git_status", "peer=lib").Exits(0)
}

func TestTheNextClientInheritsOnlyWhatNobodyStarted(t *testing.T) {
	w := newWorld(t)
	app := w.shell("app")
	first := w.opened("lib", "auth-work")
	first.hook("UserPromptSubmit", args{"prompt": "earlier words"})
	id := app.post("auth-work", "why?")
	self := w.peer("auth-work")
	first.hook("SessionEnd", args{"reason": "other"})
	first.Kill()

	named := w.opened("lib", "docs")
	equal(t, "the mail of a client with another name", named.forModel("UserPromptSubmit", args{"prompt": "hello"}), "")
	next := w.opened("lib", "")
	equal(t, "the next client's session", w.awaitState("auth-work", "idle").ID, self.ID)
	contains(t, next.waiter().Wait().Exits(2).Stderr, id)

	lacks(t, next.OK("mesh_peers", args{"peer": "auth-work"}), "earlier words")

	// Its own send starts it. The next client then gets its name, but not the session.
	next.OK("mesh_reply", args{"id": id, "text": "because"})
	next.OK("mesh_send", args{"peer": "app", "text": "hello"})
	equal(t, "whether it is started", w.peer("auth-work").Started, true)
	next.Kill()
	third := w.opened("lib", "auth-work")
	third.Fails("mesh_status", nil, "not_started")
	equal(t, "whether the third client has that session", w.awaitState("auth-work", "idle").ID == self.ID, false)

	// One that was started on purpose keeps its name too, but a live client of that name gets the mail.
	third.OK("mesh_start", nil)
	third.Kill()
	fourth := w.opened("lib", "auth-work")
	equal(t, "a started session", w.peer("auth-work").State, "away")
	note := app.send("auth-work", "for the live one").ID
	contains(t, fourth.forModel("UserPromptSubmit", args{"prompt": "hello"}), note)
}

func TestTheSettingTakesUnstartedSessionsOffTheList(t *testing.T) {
	w := newWorld(t)
	c, app := w.opened("lib", ""), w.shell("app")
	c.waiter()
	w.startedClient("started")
	w.awaitState("lib", "listening")
	app.run("config", "reachable", "false").Exits(0)
	w.opened("later", "")
	equal(t, "the sessions", toJSON([]string{w.peer("lib").Name, w.peer("later").Name, w.peer("started").Name}), `["","","started"]`)
	equal(t, "the code", decode[failure](app.run("send", "--json", "--to", "lib", "hello").Exits(1)).Error.Code, "not_found")
	app.run("config", "reachable", "true").Exits(0)
	w.awaitState("lib", "listening")
}

func TestAnOldScriptBehavesAsBeforeBesideUnstartedClients(t *testing.T) {
	w := newWorld(t)
	for _, folder := range []string{"lib", "app", "other"} {
		w.opened(folder, "")
	}
	w.Bridge(w.Dir("lib"), "status").Exits(1)
	lib := w.shell("lib")
	equal(t, "the names", lib.Name+" "+w.peer("lib-2").Agent, "lib claude")
	lib.start("listen", "--exec", "tr a-z A-Z")
	w.awaitState("lib", "listening")

	answer := decode[message](w.Bridge(w.Dir("app"), "ask", "--json", "hello").Exits(0))
	equal(t, "who answers a bare ask", answer.From+" "+answer.Content, lib.ID+" HELLO")
	equal(t, "the asker's log", len(decode[[]message](w.Bridge(w.Dir("app"), "log", "--json"))), 2)
	equal(t, "its id", decode[session](w.Bridge(w.Dir("app"), "status", "--json")).ID, answer.To)
	equal(t, "a name that is asked for", decode[session](w.Bridge(w.Root, "start", "--json", "--name", "other").Exits(0)).Name, "other")
	lib.run("stop").Exits(0)
	w.Bridge(w.Dir("app"), "send", "--to", "lib", "hello").Exits(4)
}

func TestAShellsNoteDoesNotHideTheFoldersSession(t *testing.T) {
	w := newWorld(t)
	c, app := w.startedClient("lib"), w.shell("app")
	got := app.send("lib", "for the client").ID
	sent := decode[message](w.Bridge(c.folder, "send", "--json", "--to", "app", "from a shell").Exits(0)).ID
	equal(t, "the session shown", decode[session](w.Bridge(c.folder, "status", "--json")).ID, w.peer("lib").ID)
	equal(t, "its log", decode[[]message](w.Bridge(c.folder, "log", "--json"))[0].ID, got)
	equal(t, "the shell's own note", decode[message](w.Bridge(c.folder, "status", "--json", sent).Exits(0)).State, "queued")
}

func TestTwoClientsWithOneNameAreNotGuessedBetween(t *testing.T) {
	w := newWorld(t)
	w.opened("api", "")
	w.opened("one", "api")
	equal(t, "who has the name", w.peer("api").Path, w.Dir("one"))
	w.opened("two", "api")
	told := decode[failure](w.Bridge(w.Root, "send", "--json", "--to", "api", "hello").Exits(1))
	equal(t, "the code", told.Error.Code, "ambiguous")
	contains(t, told.Error.Hint, "api-2 (idle, claude)", "api-3 (idle, claude)")
}
