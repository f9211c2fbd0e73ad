package relay_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/natsd"
)

func TestThreeHostsAskAndAnswer(t *testing.T) {
	t.Parallel()
	server := natsd.Start(t, "")
	laptop, build, box := join(t, server, "laptop"), join(t, server, "build"), join(t, server, "devBox")
	build.Write("lib/.git/HEAD", "ref: refs/heads/auth\n")
	app, lib, twin := laptop.session("app"), build.session("lib", "--summary", "Reworking login"), box.session("lib")
	twin.start("listen", "--exec", `echo "$BRIDGE_FROM_NAME asked: $(cat)"`)

	view := laptop.sees("lib@build", peers.Idle)
	equal(t, "the view", fmt.Sprint([]any{view.Host, view.Branch, view.Summary, view.ProjectPath, view.Share}), fmt.Sprint([]any{"build", "auth", "Reworking login", "build:" + lib.folder, []string{}}))
	laptop.sees("lib@devBox", peers.Listening)
	build.sees("lib@devBox", peers.Listening)
	equal(t, "the answer", app.run("ask", "--to", "LIB@devbox", "who?").Exits(0).Stdout, "app@laptop asked: who?\n")
	equal(t, "the answer by id", lib.run("ask", "--to", twin.id+"@devBox", "and?").Exits(0).Stdout, "lib@build asked: and?\n")

	const odd = "`x` $(touch x) \"q\" <b>\n---\nTYPE=ping\nżółć 🙂\x1b[2J\n\n"
	asking := app.start("ask", "--to", "lib@build", odd)
	question := lib.message("listen")
	equal(t, "the question", question.Content, odd)
	equal(t, "its sender", question.Metadata.FromName+" "+question.Metadata.FromHost, "app@laptop laptop")
	app.awaitState(question.ID, mailbox.Delivered)
	answer := lib.message("reply", question.ID, odd+"!")
	equal(t, "the answer", asking.Wait().Exits(0).Stdout, odd+"!")
	equal(t, "the question's state", app.stateOf(question.ID), mailbox.Answered)
	lib.awaitState(answer.ID, mailbox.Delivered)

	note := app.message("send", "--to", "lib@build", "deployed")
	lib.awaitMail(1)
	testbed.Eventually(t, "the waiting note to show", func() bool { return laptop.peer("lib@build").Pending == 1 })
	equal(t, "an unread note's state", app.stateOf(note.ID), mailbox.Queued)
	testbed.Contains(t, lib.run("listen").Exits(0).Stdout, "FROM_NAME=app@laptop\nFROM_HOST=laptop\n---\ndeployed\n")
	app.awaitState(note.ID, mailbox.Delivered)
	testbed.Contains(t, app.run("log", "--peer", "lib@build").Exits(0).Stdout, "note to lib@build")

	lib.run("start", "--name", "core", "--session", lib.id).Exits(0)
	equal(t, "a renamed session's id", laptop.sees("core@build", peers.Idle).SessionID, view.SessionID)
	testbed.Contains(t, app.run("send", "--to", "core", "x").Exits(1).Stderr, "Did you mean core@build?")
}

func TestABareAskTakesOnlyARemotePeerThatTheSessionChose(t *testing.T) {
	t.Parallel()
	_, app, lib := twoHosts(t, "")
	testbed.Contains(t, app.run("ask", "anyone?").Exits(1).Stderr, "no other session")

	app.run("connect", "lib@build").Exits(0)
	testbed.Eventually(t, "the other side to list the connection", func() bool { return len(lib.status().Peers) == 1 })
	equal(t, "the connected peer", lib.status().Peers[0].Name, "app@laptop")
	testbed.Contains(t, lib.run("ask", "anyone?").Exits(1).Stderr, "no other session")
	app.run("ask", "--timeout", "0.01", "you?").Exits(3)
	equal(t, "the question", lib.message("listen").Content, "you?")
	lib.run("send", "--all", "news").Exits(0)
	equal(t, "the note", app.message("listen").Content, "news")

	app.run("disconnect", "lib@build").Exits(0)
	testbed.Eventually(t, "the other side to drop the connection", func() bool { return len(lib.status().Peers) == 0 })
	app.run("ask", "anyone?").Exits(1)
}

func TestFourMebibytesTravelThroughTheObjectStore(t *testing.T) {
	t.Parallel()
	server, app, lib := twoHosts(t, "max_payload: 64KB")
	listening := lib.start("listen", "--exec", "cat")
	large := strings.Repeat("line \"é\"\t\x01 <ok>\n", mailbox.MaxText/17)
	large += strings.Repeat("x", mailbox.MaxText-len(large))
	equal(t, "the answer", app.askLarge("lib@build", large, listening), large)

	js := client(t, server)
	if stored := streamState(t, js, "OBJ_BRIDGE_PARCELS").LastSeq; stored < 2*mailbox.MaxText/(64<<10) {
		t.Errorf("the object store has seen only %d chunks", stored)
	}
	testbed.Eventually(t, "the server to hold no mail", func() bool {
		return streamState(t, js, "OBJ_BRIDGE_PARCELS").Bytes < 4096 && streamState(t, js, "BRIDGE_MAIL").Msgs == 0
	})
}

func TestAStopReachesAnAskerOnAnotherHost(t *testing.T) {
	t.Parallel()
	_, app, lib := twoHosts(t, "")
	app.run("connect", "lib@build").Exits(0)
	read := app.message("send", "--to", "lib@build", "read in time")
	lib.message("listen")
	asking := app.start("ask", "still there?")
	lib.awaitMail(1)
	lib.run("stop").Exits(0)
	testbed.Contains(t, asking.Wait().Exits(4).Stderr, "has stopped")
	app.host.sees("lib@build", "")
	equal(t, "the notice", app.message("listen").Type, mailbox.SessionEnded)
	equal(t, "further mail", app.status().Inbox.Pending, 0)
	equal(t, "the read note's state", app.stateOf(read.ID), mailbox.Delivered)
	app.run("send", "--to", "lib@build", "too late").Exits(4)
}

func TestAnAwayPeerKeepsItsQuestion(t *testing.T) {
	t.Parallel()
	_, app, lib := twoHosts(t, "")
	build := lib.host
	tool := build.MCP(build.Dir("tool"))
	tool.OK("mesh_start", nil)
	app.host.sees("tool@build", peers.Idle)
	asking := app.start("ask", "--to", "tool@build", "--json", "there?")
	testbed.Eventually(t, "the question to arrive", func() bool { return build.peer("tool").Pending == 1 })
	tool.Kill()
	var failure struct {
		MessageID string
		Kept      bool
	}
	asking.Wait().Exits(4).JSON(&failure)
	equal(t, "kept", failure.Kept, true)

	tool = build.MCP(build.Dir("tool"))
	tool.OK("mesh_start", nil)
	testbed.Contains(t, tool.OK("mesh_listen", nil), "app@laptop", "another machine, the host laptop", "FROM_HOST=laptop", "there?")
	tool.OK("mesh_reply", testbed.Args{"id": failure.MessageID, "text": "back again"})
	app.awaitState(failure.MessageID, mailbox.Answered)
	equal(t, "the late answer", app.run("wait", failure.MessageID).Exits(0).Stdout, "back again")
}

func TestAShellThatNeverStartedCanAskWithoutBeingListed(t *testing.T) {
	t.Parallel()
	_, app, lib := twoHosts(t, "")
	lib.start("listen", "--exec", "cat")
	laptop := app.host
	equal(t, "the answer", laptop.Bridge(laptop.Dir("script"), "ask", "--to", "lib@build", "echo").Exits(0).Stdout, "echo")
	testbed.Lacks(t, lib.run("peers", "--all").Exits(0).Stdout, "script")
}

func TestASessionOfTheBashPluginTalksAcrossHosts(t *testing.T) {
	t.Parallel()
	_, app, lib := twoHosts(t, "")
	build := lib.host
	folder := filepath.Join(build.State, "sessions", "old123")
	testbed.Must(t, os.MkdirAll(folder+"/inbox", 0o700))
	testbed.Must(t, statedir.Dir(build.State).Write(folder+"/manifest.json", []byte(`{"sessionId":"old123","projectName":"legacy","projectPath":"/srv/legacy"}`)))
	app.host.sees("legacy@build", peers.Unknown)

	asking := app.start("ask", "--to", "legacy@build", "which version?")
	var names []string
	testbed.Eventually(t, "the question", func() bool { names = statedir.Names(folder + "/inbox"); return len(names) == 1 })
	var question mailbox.Message
	testbed.Must(t, statedir.ReadJSON(folder+"/inbox/"+names[0], &question))
	equal(t, "its recipient", question.To, "old123")
	write := func(id string, kind mailbox.Type, content string, inReplyTo *string) {
		m := mailbox.Message{ID: id, From: "old123", To: question.From, Type: kind, Content: content, InReplyTo: inReplyTo}
		testbed.Must(t, statedir.Dir(build.State).WriteJSON(filepath.Join(build.State, "sessions", question.From, "inbox", id+".json"), m))
	}
	write("msg-answer", mailbox.Response, "0.1.1", &question.ID)
	equal(t, "the answer", asking.Wait().Exits(0).Stdout, "0.1.1")
	write("msg-ping", mailbox.Ping, "connected", nil)
	testbed.Eventually(t, "a connection, and a ping back", func() bool { return len(app.status().Peers) == 1 && len(statedir.Names(folder+"/inbox")) == 2 })
}
