package opencode

import (
	"context"
	"os/exec"
	"testing"

	"session-bridge/internal/agent"
	"session-bridge/internal/testbed"
)

// host stands in for the client, and prints what the plugin asks of it. Node.js ends once no hook is running.
const host = `
import { Bridge } from "./plugin.mjs";
const log = (name) => async ({ path, body }) => console.log(name, path?.id ?? "", body.agent ?? body.message);
const client = {
  session: { get: async () => ({ data: { title: "Retries" } }), create: async () => ({ data: { id: "new" } }), messages: async () => ({}), promptAsync: log("prompt") },
  tui: { showToast: log("toast"), publish: async () => {} },
};
const load = () => Bridge({ client, directory: "/shop" });
`

// runPlugin runs the script after host. Without a launcher's text there is no launcher.
func runPlugin(t *testing.T, launcher, script string) string {
	t.Helper()
	folder := t.TempDir()
	setup := agent.Setup{Launcher: folder + "/launcher"}
	written := agent.Files{folder + "/plugin.mjs": files(setup)[pluginPath(setup)], folder + "/host.mjs": host + script}
	if launcher != "" {
		written[setup.Launcher] = launcher
	}
	testbed.Must(t, written.Write())
	ctx, cancel := context.WithTimeout(t.Context(), testbed.Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, testbed.Program(t, "node"), "host.mjs")
	cmd.Dir, cmd.Env = folder, []string{"PATH=/usr/bin:/bin"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func TestOnlyBridgesOwnOutputWakes(t *testing.T) {
	for _, launcher := range []string{"", "echo 'fatal error' >&2; exit 2"} {
		if out := runPlugin(t, launcher, "await load();"); out != "" {
			t.Errorf("with the launcher %q: %s", launcher, out)
		}
	}
}

func TestAWakeAfterAReloadKeepsTheConversationAndNamesIt(t *testing.T) {
	const wakesOnce = `case "$*" in *--wait) rm mail 2>/dev/null || exit 0; echo {}; echo news >&2; exit 2;; esac; echo {}`
	out := runPlugin(t, wakesOnce, `
import { writeFileSync } from "node:fs";
const first = await load();
await first["chat.message"]({ sessionID: "ses_1" }, { message: { agent: "plan" }, parts: [] });
process.once("beforeExit", async () => {
  await first.dispose();
  writeFileSync("mail", "");
  await load();
});`)
	testbed.Contains(t, out, "prompt ses_1 plan", `toast  bridge: a peer has woken "Retries"`)
}
