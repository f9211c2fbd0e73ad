package doctor

import (
	"os"
	"strings"
	"testing"

	"session-bridge/internal/agent"
	"session-bridge/internal/app"
	"session-bridge/internal/testbed"
)

func TestAnotherVersionOfAnAgentIsNamed(t *testing.T) {
	for version, want := range map[string]string{"1.19.0": "ok X 1.19.0", "1.2.9": "warn X 1.2.9 is older", "2.0.0": "ok X 2.0.0 is newer", "": "warn the version"} {
		check := judgeRelease("x", agent.Release{Title: "X", Tested: "1.19.5"}, version, true)
		said := string(check.Status) + " " + check.Detail + check.Fix
		if !strings.HasPrefix(said, want) || strings.Contains(said, "next prompt") == (version == "1.19.0") {
			t.Errorf("%q: got %s", version, said)
		}
	}
}

func TestAnAgentsOwnSettingsOnlyWarn(t *testing.T) {
	bed := testbed.New(t)
	testbed.Must(t, os.WriteFile(bed.Dir("bin")+"/codex", []byte("#!/bin/sh\n"), 0o700))
	t.Setenv("PATH", bed.Dir("bin"))
	t.Setenv("CODEX_HOME", bed.Dir("codex"))
	a, err := app.New(app.Options{Role: app.Command, Getenv: bed.Getenv, Folder: bed.Root})
	testbed.Must(t, err)
	defer a.Close()
	for _, settings := range []string{"[oops", "[mcp_servers.bridge]\ncommand = 'session-bridge'"} {
		bed.Write("codex/config.toml", settings)
		if checks := checkAgents(t.Context(), a); len(checks) != 1 || checks[0].Status != Warning {
			t.Errorf("%q: got %+v", settings, checks)
		}
	}
}
