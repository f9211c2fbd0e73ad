package jobs_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
	"session-bridge/internal/tools/claude"
)

func (r *rig) health() (health claude.Health) {
	r.T.Helper()
	testbed.Must(r.T, json.Unmarshal([]byte(r.mcp().OK("claude_health", args{})), &health))
	return health
}

func TestHealthRunsNoModel(t *testing.T) {
	r := withModel(t, says("ok"))
	health := r.health()
	version := r.Run(r.Command(r.Root, health.Binary, "--version")).Exits(0).Stdout
	if !health.Ready || health.Version == "" || !strings.HasPrefix(version, health.Version+" ") || health.Capacity.MaxRunning != 2 ||
		!health.Flags["--max-turns"] || len(health.Warnings) > 0 || len(r.api.Requests()) > 0 {
		t.Errorf("%d requests, health %s", len(r.api.Requests()), health.Text())
	}

	r.Setenv("ANTHROPIC_API_KEY", "")
	testbed.Contains(t, r.Bridge(r.Root, "job", "health").Exits(1).Stderr, "not signed in", "claude auth login")
	testbed.Contains(t, r.Bridge(r.Root, "doctor").Stdout, "not signed in")
}

func TestHealthNamesTheFlagsThatAnOldClientLacks(t *testing.T) {
	r := withStandIn(t, `case $1 in --version) echo 1.0.0;; --help) echo "-p, --print --model --tools-old";; auth) echo '{"loggedIn":true}';; esac`)
	health := r.health()
	if health.Ready || !health.Flags["--model"] {
		t.Fatalf("health: %s", health.Text())
	}
	testbed.Contains(t, health.Problems[0].Message, "--tools,", "--max-turns", "--fork-session")
}

func TestHealthOutlastsAClientThatPrintsForEver(t *testing.T) {
	r := withStandIn(t, `exec yes`)
	// A probe that ran into its time limit would have been killed.
	testbed.Contains(t, r.health().Problems[0].Message, "--version failed", "broken pipe")
}

func TestAKeyThatHidesASubscriptionIsNamedAndNeverShown(t *testing.T) {
	r := withModel(t, says("I found "+modelapi.Key))
	r.Write(filepath.Join(claudetty.ConfigDir(r.Bed), ".credentials.json"),
		`{"claudeAiOauth":{"accessToken":"made-up","refreshToken":"made-up","expiresAt":9999999999999,"scopes":["user:inference"],"subscriptionType":"max"}}`)
	health, report := r.health(), r.succeeded(r.task("hello"))
	if health.Auth.Source != "ANTHROPIC_API_KEY" || report.Job.AuthSource != "ANTHROPIC_API_KEY" || len(health.Warnings) != 1 {
		t.Fatalf("health %s\njob %s", health.Text(), report.Text())
	}
	testbed.Contains(t, health.Warnings[0].Message, "subscription")
	testbed.Contains(t, report.Result, "I found $ANTHROPIC_API_KEY")
	testbed.Lacks(t, health.Text()+report.Text(), modelapi.Key)
	testbed.Must(t, filepath.WalkDir(r.State, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			testbed.Lacks(t, r.read(path), modelapi.Key)
		}
		return err
	}))
}
