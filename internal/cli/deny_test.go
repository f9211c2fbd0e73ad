package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
)

// deniable has the arguments to try each command with. A new command belongs here, or in usesNoTool.
var deniable = map[string][]string{
	"start": {"", "--share editor"}, "stop": {""}, "id": {""}, "connect": {"api"}, "disconnect": {"api"},
	"ask": {"why", "--to api why", "--fork why", "--to api --fork why", "--fork --list"}, "wait": {"msg-1"},
	"listen": {"", "--follow", "--exec cat"}, "reply": {"msg-1 so"}, "send": {"--to api hi", "--all hi"},
	"peers": {"", "--watch", "api"}, "status": {"", "msg-1"}, "log": {"", "msg-1", "--all", "--all --follow"},
	"withdraw": {"msg-1"}, "watch": {"api"}, "trust": {"api", "api --revoke"}, "spawn": {"", "why"},
	"top": {""}, "overlap": {"", "a.go"}, "focus": {"", "api"},
	"editor": {"", "api"}, "call": {"mesh_peers"}, "relay": {"--url nats://127.0.0.1:1"},
	"job run": {"why", "--detach why"}, "job continue": {"job-1 why"}, "job list": {""}, "job health": {""},
	"job status": {"job-1", "job-1 --follow"}, "job result": {"job-1", "job-1 --wait"},
	"job cancel": {"job-1"}, "job forget": {"job-1"},
}

// usesNoTool are the commands for set-up, and those that only serve tools, each call of which is checked.
var usesNoTool = []string{
	"install", "uninstall", "doctor", "config", "version", "completion", "tools", "audit",
	"mcp", "hook", "extension", "job runner",
}

func denyEverything(t *testing.T) (*testbed.Bed, func(line ...string) (code int, stdout string)) {
	bed := testbed.New(t)
	t.Chdir(bed.Dir("project"))
	testbed.Must(t, os.MkdirAll(bed.State, 0o700))
	settings := "[permissions]\nmesh = 'deny'\nclaude = 'deny'\neditor = 'deny'\n"
	run := func(line ...string) (int, string) {
		var stdout, stderr strings.Builder
		return Main(line, strings.NewReader(""), &stdout, &stderr, bed.Getenv), stdout.String()
	}
	if code, said := run("start", "--name", "api", "--json"); code != 0 {
		t.Fatal(said)
	}
	if _, offered := run("__complete", "log", "--session", ""); !strings.Contains(offered, "api") {
		t.Fatalf("before the denial, completion offers %q", offered)
	}
	testbed.Must(t, os.WriteFile(filepath.Join(bed.State, "config.toml"), []byte(settings), 0o600))
	t.Chdir(bed.Dir("elsewhere"))
	return bed, run
}

func TestEveryCommandObeysDeny(t *testing.T) {
	bed, run := denyEverything(t)
	var walk func(*cobra.Command)
	walk = func(cmd *cobra.Command) {
		name := strings.TrimPrefix(cmd.CommandPath(), "bridge ")
		if slices.Contains(usesNoTool, name) {
			return
		} else if !cmd.HasSubCommands() && deniable[name] == nil {
			t.Errorf("%s is in neither of this test's lists", name)
		}
		for _, arguments := range deniable[name] {
			code, said := run(strings.Fields(name + " --json " + arguments)...)
			if code != 1 || !strings.Contains(said, `"code":"denied"`) {
				t.Errorf("%s %s exits %d with %s", name, arguments, code, said)
			}
		}
		for _, below := range cmd.Commands() {
			walk(below)
		}
	}
	walk(rootCommand(&shell{}))
	if sessions := statedir.Names(statedir.Dir(bed.State).Sessions()); len(sessions) != 1 {
		t.Errorf("a denied command has made or ended a session: %q", sessions)
	}
	if _, offered := run("__complete", "log", "--session", ""); strings.Contains(offered, "api") {
		t.Errorf("completion offers %q", offered)
	}
}
