package relay_test

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"session-bridge/internal/peers"
	"session-bridge/internal/testbed"
)

func TestAnotherHostSeesOnlyWhatIsStartedAndShared(t *testing.T) {
	t.Parallel()
	_, app, lib := twoHosts(t, "")
	laptop, build := app.host, lib.host
	// This process stands in for an agent's client.
	inClient := func(stdin string, words ...string) {
		cmd := build.Command(build.Dir("core"), testbed.Binary(t), words...)
		cmd.Env, cmd.Stdin = build.Env("CLAUDE_PID="+strconv.Itoa(os.Getpid()), "CLAUDE_CODE_SESSION_ATTENDED=1"), strings.NewReader(stdin)
		build.Run(cmd).Exits(0)
	}
	inClient(`{"hook_event_name":"UserPromptSubmit","session_id":"c1","prompt":"private words"}`, "hook")
	inClient(`{"hook_event_name":"PermissionRequest","session_id":"c1","tool_name":"Bash","tool_input":{"command":"private"}}`, "hook")
	build.sees("core", peers.Blocked)
	build.session("later")
	laptop.sees("later@build", peers.Idle)
	testbed.Lacks(t, app.run("peers", "--all").Exits(0).Stdout, "core")
	app.run("send", "--to", build.peer("core").SessionID+"@build", "hello").Exits(1)

	inClient("", "start")
	equal(t, "whether it needs its user", laptop.sees("core@build", peers.Blocked).NeedsUser, true)
	testbed.Lacks(t, app.run("peers", "--json").Exits(0).Stdout, "private")
	lib.run("config", "relay.share", "activity").Exits(0)
	testbed.Eventually(t, "its words", func() bool { return laptop.peer("core@build").WaitingFor == "Bash: private" })
	inClient("", "start", "--share", "editor")
	testbed.Eventually(t, "its words to go", func() bool { return !strings.Contains(app.run("peers", "--json").Stdout, "private") })
}
