package release

import (
	"strings"
	"testing"

	"session-bridge/internal/testbed"
)

func TestAFoldersNameStaysTextInEveryCommand(t *testing.T) {
	bed := testbed.New(t)
	odd, app := bed.Dir("lib\nforged \u009b2J \u202e"), bed.Dir("app")
	check := func(dir, line string) string {
		for _, words := range []string{line, line + " --json"} {
			result := bed.Bridge(dir, strings.Fields(words)...)
			if said := result.Stdout + result.Stderr; strings.Contains(said, "\nforged") || strings.ContainsAny(said, "\u009b\u202e") {
				t.Errorf("bridge %s printed %q", words, said)
			}
		}
		return bed.Bridge(dir, strings.Fields(line)...).Stderr
	}
	for _, line := range []string{"start --name one", "status", "id", "editor", "call editor_read file=none", "start --name two", "status"} {
		check(odd, line)
	}
	testbed.Contains(t, check(app, "start --name one"), "is taken", `lib\nforged`)
	for _, line := range []string{"connect one", "peers", "call mesh_peers", "send --to one hello", "ask --to one --timeout 0.01 why", "log", "audit"} {
		check(app, line)
	}
	bed.Setenv("BRIDGE_DIR", bed.Write(odd+"/file", "no folder"))
	check(app, "start")
}
