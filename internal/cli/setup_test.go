package cli

import (
	"os"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
)

// withOldAgents has agents on PATH that know no command but --version. run fails the test for another exit code.
func withOldAgents(t *testing.T) (bed *testbed.Bed, run func(line string, code int) string) {
	bed = testbed.New(t)
	for _, name := range []string{"codex", "gemini", "opencode"} {
		testbed.Must(t, os.WriteFile(bed.Dir("bin")+"/"+name, []byte("#!/bin/sh\necho 0.1.0; test $1 = --version\n"), 0o700))
	}
	// Installing gives the agents this process's own environment.
	for _, name := range []string{"CODEX_HOME", "GEMINI_CLI_HOME", "OPENCODE_CONFIG_DIR", "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "BRIDGE_CLAUDE"} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", bed.Home)
	t.Setenv("PATH", bed.Dir("bin"))
	t.Chdir(bed.Dir("project"))
	return bed, func(line string, code int) string {
		t.Helper()
		var out strings.Builder
		if got := Main(strings.Fields(line), strings.NewReader(""), &out, &out, bed.Getenv); got != code {
			t.Errorf("%s exits %d with %s", line, got, &out)
		}
		return strings.Join(strings.Fields(out.String()), " ")
	}
}

func TestAnAgentThatWasNotNamedFailsNoInstall(t *testing.T) {
	bed, run := withOldAgents(t)
	bed.Write(bed.Home+"/.codex/config.toml", "[oops")
	testbed.Contains(t, run("install", 0), "Codex CLI was passed over", "config.toml, line 1", "Gemini CLI was passed over", "is older than", "Wrote the plugin for OpenCode")
	run("install --agent codex", 1)
	run("uninstall --agent codex", 1)
	testbed.Contains(t, run("uninstall", 0), "Codex CLI was passed over", "bridge.js.", "Mail and settings stay")

	bed.Write(bed.Home+"/.codex/config.toml", "")
	run("install", 0)
	bed.Write(bed.Home+"/.codex/config.toml", "[oops")
	testbed.Contains(t, run("uninstall", 0), "which that agent still runs")
}

func TestWhatTheUserHasCalledBridgeStays(t *testing.T) {
	bed, run := withOldAgents(t)
	own := map[string]string{
		"/.config/opencode/plugins/bridge.js":                       "export const Mine = 1;",
		"/.gemini/extensions/bridge/.gemini-extension-install.json": `{"source": "/src/mine"}`,
		"/.gemini/policies/bridge.toml":                             "# Mine.",
		"/.codex/config.toml":                                       "[marketplaces.bridge]\nsource = '/src/mine'",
	}
	for path, content := range own {
		bed.Write(bed.Home+path, content)
	}
	// An agent's command to remove anything would fail here.
	for _, name := range []string{"codex", "gemini", "opencode"} {
		testbed.Contains(t, run("install --agent "+name, 1), "was not made by `bridge install`", "rename or remove it")
		testbed.Contains(t, run("uninstall --agent "+name, 0), "so it stays")
	}
	for path, content := range own {
		if now, _ := os.ReadFile(bed.Home + path); string(now) != content {
			t.Errorf("%s has become %q", path, now)
		}
	}
}
