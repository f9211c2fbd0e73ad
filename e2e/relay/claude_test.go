package relay_test

import (
	"regexp"
	"strings"
	"testing"

	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
)

// answerer plays a model that starts, connects and replies when it is told to.
func answerer(r modelapi.Request) modelapi.Reply {
	const tools = "mcp__plugin_bridge_bridge__"
	question := regexp.MustCompile(`MESSAGE_ID=(\S+)\n(?:[A-Z].*\n)*\S+ asks `).FindStringSubmatch(r.NewText)
	switch {
	case question != nil:
		return modelapi.Call(tools+"mesh_reply", testbed.Args{"id": question[1], "text": "It takes a context."})
	case strings.Contains(r.NewText, "Join the bridge"):
		return modelapi.Call(tools+"mesh_start", testbed.Args{})
	case strings.Contains(r.NewText, "Connect to the laptop"):
		return modelapi.Call(tools+"mesh_connect", testbed.Args{"peer": "app@laptop"})
	case strings.Contains(r.NewText, "Leave the laptop"):
		return modelapi.Call(tools+"mesh_disconnect", testbed.Args{"peer": "app@laptop"})
	case strings.Contains(r.NewText, "Ask the laptop"):
		return modelapi.Call(tools+"mesh_ask", testbed.Args{"peer": "app@laptop", "text": "Which endpoint?", "timeoutSeconds": 0.01})
	}
	return modelapi.Say("Done: " + r.ResultText())
}

func TestOnlyAPeerThatClaudeCodeChoseWakesIt(t *testing.T) {
	t.Parallel()
	_, app, local := twoHosts(t, "")
	laptop, build := app.host, local.host
	api := modelapi.Start(t, answerer)
	claude := claudetty.Start(build.Bed, api, build.Dir("core"), "--plugin-dir", testbed.PluginDir(t))
	claude.Type("Join the bridge")
	claude.WaitFor("Bridge active as core")
	build.sees("core", peers.Listening)

	// unheard sends a note that must wake nobody: a local one after it wakes the model, and comes alone.
	unheard := func(words string) {
		t.Helper()
		laptop.sees("core@build", peers.Idle)
		note := app.message("send", "--to", "core@build", words)
		testbed.Eventually(t, "the note to arrive", func() bool { return build.peer("core").Pending == 1 })
		local.message("send", "--to", "core", "after "+note.ID)
		woken := api.WaitForText("after " + note.ID)
		offered, _, _ := strings.Cut(woken.NewText, "after "+note.ID)
		testbed.Lacks(t, offered, words)
		// Once a turn runs anyway, the note joins it.
		shown := api.WaitForText(words)
		equal(t, "whether the note had a turn of its own", shown.Received.Before(woken.Received), false)
		testbed.Contains(t, shown.NewText, "app@laptop", "another machine, the host laptop")
		app.awaitState(note.ID, mailbox.Delivered)
		build.sees("core", peers.Listening)
	}
	app.run("connect", "core@build").Exits(0)
	unheard("from a stranger")

	claude.Type("Connect to the laptop")
	claude.WaitFor("Connected to app@laptop")
	laptop.sees("core@build", peers.Listening)
	equal(t, "the answer", app.run("ask", "What about Login?").Exits(0).Stdout, "It takes a context.")

	requests := len(api.Requests())
	testbed.Contains(t, app.run("ask", "--fork", "--to", "core@build", "And a fork?").Exits(1).Stderr, "on this machine to fork")
	for _, request := range api.Requests()[requests:] {
		testbed.Lacks(t, request.Text, "And a fork?")
	}

	build.sees("core", peers.Listening)
	claude.Type("Leave the laptop")
	claude.WaitFor("Disconnected from app@laptop")
	build.sees("core", peers.Listening)
	unheard("from a former peer")

	claude.Type("Ask the laptop")
	claude.WaitFor("no answer from app@laptop")
	build.sees("core", peers.Listening)
	app.message("reply", app.message("listen").ID, "The orders endpoint.")
	testbed.Contains(t, api.WaitForText("The orders endpoint.").NewText, "The answer of app@laptop")
}
