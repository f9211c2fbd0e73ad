package mesh

import (
	"strings"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
)

func TestAWakeThatAnotherHookRefusesIsNotDelivered(t *testing.T) {
	w := newWorld(t)
	api := modelapi.Start(t, (&model{}).respond)
	refuse := args{"type": "command", "command": `! grep -q forbidden || { echo refused >&2; exit 2; }`}
	library := w.claude(api, "library", "--settings", toJSON(args{"hooks": args{"UserPromptSubmit": []args{{"hooks": []args{refuse}}}}}))
	app := w.shell("app")
	w.awaitState("library", "listening")

	told := decode[failure](app.run("ask", "--json", "forbidden?").Exits(1))
	equal(t, "the code", told.Error.Code, "unanswered")
	contains(t, told.Error.Message, "hooks refused")
	equal(t, "the question's state, and the requests", toJSON([]any{app.stateOf(told.MessageID), len(api.Requests())}), `["queued",0]`)
	contains(t, w.awaitState("library", "idle").Reason, "refused the last wake")
	contains(t, app.run("doctor").Stdout, "library is idle: one of its own hooks refused")

	// A prompt of the user's that is refused delivers nothing either.
	library.Draft("Also forbidden")
	library.PressUntil("Enter", "the refusal", func(screen string) bool { return strings.Contains(screen, "Original prompt") })
	eventually(t, "another wake to be refused", func() bool {
		return strings.Count(library.Screen(), "operation blocked") == 3 && strings.Contains(w.peer("library").Reason, "refused")
	})
	library.ClearInput()
	eventually(t, "the refusal to be noticed", func() bool { return strings.Count(w.trace(), `"SeenIdle"`) == 3 })
	library.Type("Anything new?")
	contains(t, app.run("wait", told.MessageID).Exits(0).Stdout, "About 'forbidden?'")
	equal(t, "times that the question was shown", count(api, "MESSAGE_ID="+told.MessageID), 1)
	w.awaitState("library", "listening")

	contains(t, w.trace(), `"msg":"waking"`, told.MessageID, "refused or lost it", "wake_refused")
	lacks(t, w.trace(), "forbidden", "Anything new")
}

func TestTheAskerIsToldOfEscAndOfNoAtADialog(t *testing.T) {
	w := newWorld(t)
	api := modelapi.Start(t, (&model{first: func(r modelapi.Request) (reply modelapi.Reply) {
		switch {
		case strings.Contains(r.NewText, "after all that"), strings.Contains(r.NewText, "still waiting"):
		case strings.Contains(r.NewText, "run it"):
			reply = modelapi.Call("Bash", args{"command": "touch made"})
		case strings.Contains(r.NewText, "think long"):
			<-r.Done
			reply = modelapi.Say("too late")
		}
		return reply
	}}).respond)
	library, app := w.claude(api, "library"), w.shell("app")
	interrupted := func(asking *testbed.Process) {
		t.Helper()
		told := decode[failure](asking.Wait().Exits(1))
		equal(t, "the code", told.Error.Code, "unanswered")
		contains(t, told.Error.Message, "interrupted by its user")
		equal(t, "the question's state", app.stateOf(told.MessageID), "delivered")
		w.awaitState("library", "listening")
	}
	w.awaitState("library", "listening")
	asking := app.start("ask", "--json", "think long")
	api.WaitForText("think long")
	library.Press("Escape")
	interrupted(asking)

	asking = app.start("ask", "--json", "run it")
	library.WaitFor("1. Yes")
	blocked := decode[failure](w.shell("ops").run("ask", "--json", "--to", "library", "--unless-blocked", "after all that?").Exits(1))
	equal(t, "the code", blocked.Error.Code, "peer_blocked")
	library.Press("Escape")
	// The second question was waiting behind the dialog, and must not be lost with it.
	contains(t, w.Bridge(w.Dir("ops"), "wait", "--timeout", "50", blocked.MessageID).Exits(0).Stdout, "About 'after all that?'")
	interrupted(asking)

	asking = app.start("ask", "--json", "--to", "library", "run it again")
	library.WaitFor("1. Yes")
	library.Press("Escape")
	interrupted(asking)
}

func TestASuspendedClientIsBlocked(t *testing.T) {
	w := newWorld(t)
	api := modelapi.Start(t, (&model{}).respond)
	library := claudetty.StartFromShell(w.Bed, api, w.Dir("library"), "--plugin-dir", testbed.PluginDir(t))
	app := w.shell("app")
	w.awaitState("library", "listening")
	library.Press("C-z")
	contains(t, w.awaitState("library", "blocked").Reason, "suspended")
	contains(t, app.run("peers").Stdout, "library is blocked: its client is suspended")
	told := decode[failure](app.run("ask", "--json", "--timeout", "0.3", "there?").Exits(3))
	contains(t, told.Error.Message, "queued", "suspended")
	library.Press("fg", "Enter")
	contains(t, app.run("wait", told.MessageID).Exits(0).Stdout, "About 'there?'")
}

func TestAQuestionThatAWakeAndACallBothMeetIsShownOnce(t *testing.T) {
	w := newWorld(t)
	offered := make(chan struct{})
	api := modelapi.Start(t, (&model{first: func(r modelapi.Request) (reply modelapi.Reply) {
		if strings.Contains(r.NewText, "Think, then ask") {
			select {
			case <-offered:
			case <-r.Done:
			}
			reply = call("mesh_ask", args{"peer": "app", "text": "mine"})
		}
		return reply
	}}).respond)
	library, app := w.claude(api, "library"), w.shell("app")
	library.Type("Think, then ask")
	api.WaitForText("Think, then ask")
	id := app.post("library", "theirs")
	eventually(t, "the wake", func() bool {
		return strings.Contains(w.trace(), `"msg":"waking"`)
	})
	close(offered)
	app.awaitDelivery(id, "answered")
	equal(t, "times that the question was shown", count(api, "\ntheirs\n"), 1)
}
