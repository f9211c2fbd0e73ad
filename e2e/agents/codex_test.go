package agents

import (
	"strings"
	"testing"

	"session-bridge/internal/agent"
	"session-bridge/internal/proc"
	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/agenttty"
)

func TestCodexThreadsAreToldApart(t *testing.T) {
	if !testbed.Isolated(t) {
		return
	}
	w := newWorld(t)
	folder := w.Dir("app")
	m := w.use(agenttty.Codex, folder)
	w.run("install", "--agent", "codex").Exits(0)
	first := w.start(m, folder, "app")
	w.awaitState("app", "listening")
	second := w.start(m, folder, "app-2")
	w.awaitState("app-2", "listening")
	contains(t, strings.Join(strings.Fields(w.run("doctor").Stdout), " "), "ok codex Codex CLI 0.177.3")

	// Both share the daemon, and one MCP server.
	first.turn(does(m.Bridge("mesh_ask", args{"peer": "app-2", "text": "Are you the other one?"})))
	contains(t, m.api.WaitForText("app-2: codex on: Are you the other one?").Text, "Task 1")
	lacks(t, m.api.WaitForText("app asks").Text, "Task 1")
	second.awaitRest()
	contains(t, w.run("audit", "--json").Stdout, w.awaitState("app-2", "listening").SessionID)

	// The daemon keeps the thread of a terminal that was closed, and would run a turn in it.
	first.CloseTerminal()
	w.awaitState("app", "away")
	if kept := w.ask("app", "Anyone there?"); kept.Error.Code != "peer_away" {
		t.Fatalf("the ask gave %+v", kept)
	}

	solo := w.start(m, folder, "app-3", "--no-daemon")
	w.awaitState("app-3", "listening")
	solo.turn()
	solo.Submit("/new", func() bool { return !strings.Contains(solo.Screen(), "Task ") })
	w.await("app-3", "in its new thread", func(s session) bool { return s.LastPrompt == "" })
	// The queue takes nothing for a thread that has had no turn. The mail then comes with the user's prompt.
	early := w.ask("app-3", "Before any prompt?")
	contains(t, early.Error.Code+": "+early.Error.Message, "unanswered", "did not take the wake")
	contains(t, w.awaitState("app-3", "idle").Reason, "did not take the last wake")
	solo.turn()
	contains(t, w.run("wait", early.MessageID).Exits(0).Stdout, "codex on: Before any prompt?")
	contains(t, w.ask("app-3", "Without a daemon?").Content, "codex on: Without a daemon?")
	woken := m.api.WaitForText("Without a daemon?")
	contains(t, woken.UserText, agent.Marker)
	lacks(t, woken.UserText, "Without a daemon?", "Task 1")
	solo.awaitRest()
	solo.Quit()
	w.awaitState("app-3", "away")

	for _, r := range m.api.Requests() {
		if r.Brings("Anyone there?") {
			t.Error("a thread that nobody sees has had a turn")
		}
	}
	second.Kill()
	w.Run(w.Command(folder, "/usr/bin/env", "codex", "app-server", "daemon", "stop")).Exits(0)
	eventually(t, "bridge's processes to end with the daemon", func() bool {
		// Every pid is small in the test's own namespace.
		for pid := range 20_000 {
			if line := proc.Args(pid); len(line) > 0 && strings.HasSuffix(line[0], "/build/bridge") {
				return false
			}
		}
		return true
	})

	// Codex has recorded the review of the hooks in its settings.
	settings := w.Getenv("CODEX_HOME") + "/config.toml"
	contains(t, read(t, settings), "trusted_hash")
	w.run("uninstall", "--agent", "codex").Exits(0)
	lacks(t, read(t, settings), "bridge", "hooks")
	contains(t, read(t, settings), "# The user's own comment.")
}
