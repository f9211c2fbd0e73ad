package spawn_test

import (
	"context"
	"os"
	"strconv"
	"strings"
	"testing"

	"session-bridge/internal/app"
	"session-bridge/internal/fault"
	"session-bridge/internal/proc"
	"session-bridge/internal/spawn"
	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
)

// newRepository makes app, with two files. The script stall writes its pid to the file stalled, and then hangs.
func newRepository(t *testing.T, setUp string) *testbed.Bed {
	bed := testbed.New(t)
	t.Setenv("HOME", bed.Home)
	t.Setenv("PATH", bed.Dir("bin")+":"+bed.Getenv("PATH"))
	bed.Setenv("PATH", os.Getenv("PATH"))
	bed.Write("app/a.txt", "a")
	bed.Write("app/deep/z.txt", "z")
	script(bed, "stall", "echo $$ > $HOME/pid; mv $HOME/pid $HOME/stalled; exec sleep 300")
	script(bed, "claude", `[ "$1" != stop ] || exec touch $HOME/stopped; echo claude attach job; touch $HOME/stalled`)
	inApp(bed, "git init -q -b main; git add .; git -c user.name=test -c user.email=test@example.com commit -qm first; "+setUp)
	return bed
}

func script(bed *testbed.Bed, name, lines string) {
	testbed.Must(bed.T, os.Chmod(bed.Write("bin/"+name, "#!/bin/sh\n"+lines+"\n"), 0o700))
}

func inApp(bed *testbed.Bed, lines string) string {
	return bed.Run(bed.Command(bed.Dir("app"), "sh", "-ec", lines)).Exits(0).Stdout
}

// startAndCancel cancels a spawn once the file stalled is there, and returns its error.
func startAndCancel(t *testing.T, bed *testbed.Bed, request spawn.Request) error {
	a, err := app.New(app.Options{Getenv: bed.Getenv, Folder: bed.Dir("app")})
	testbed.Must(t, err)
	defer a.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	request.Folder, request.Environ = bed.Dir("app"), bed.Env()
	ended := make(chan error, 1)
	go func() {
		_, err := spawn.Start(ctx, a.Mesh(), request)
		ended <- err
	}()
	testbed.Eventually(t, "the start to stall", func() bool { return len(ended) > 0 || statedir.Exists(bed.Home+"/stalled") })
	cancel()
	return <-ended
}

func TestACancelledSpawnLeavesNothing(t *testing.T) {
	const hook = "mkdir -p .git/hooks; h=.git/hooks/post-checkout; touch $h; chmod +x $h; printf '#!/bin/sh\\n%s\\n' >$h "
	for during, test := range map[string]struct {
		setUp        string
		agentStarted bool
	}{
		"the checkout":                     {setUp: "git config filter.slow.smudge stall; echo 'z.txt filter=slow' > .git/info/attributes"},
		"a hook that has written a file":   {setUp: hook + "'touch made; stall'"},
		"the agent's start":                {setUp: "true", agentStarted: true},
		"a start after a hook's own child": {setUp: hook + "'sleep 3 &'", agentStarted: true},
	} {
		t.Run(during, func(t *testing.T) {
			bed := newRepository(t, test.setUp)
			if err := startAndCancel(t, bed, spawn.Request{Branch: "fix"}); !fault.Is(err, fault.Cancelled) {
				t.Errorf("got %s", fault.From(err).Text())
			}
			pid, _ := strconv.Atoi(statedir.ReadLine(bed.Home + "/stalled"))
			testbed.Eventually(t, "git's children to end", func() bool {
				_, running := proc.Find(pid)
				return !running
			})
			testbed.Lacks(t, inApp(bed, "git branch; git worktree list --porcelain | sed 's|/.*/||'; ls ..; ls .git/worktrees || true"), "fix")
			if stopped := statedir.Exists(bed.Home + "/stopped"); stopped != test.agentStarted {
				t.Errorf("whether the agent was stopped: %v", stopped)
			}
		})
	}
}

func TestTheSpawnersSessionReachesNeitherTheWorkerNorANewTmuxServer(t *testing.T) {
	testbed.Program(t, "tmux")
	bed := newRepository(t, "true")
	for _, variable := range []string{"CLAUDECODE=1", "CLAUDE_PID=1", "BRIDGE_RELAY_TOKEN=secret", "TMUX_TMPDIR=" + bed.Dir("tmux"), "GREETING=hello"} {
		name, value, _ := strings.Cut(variable, "=")
		bed.Setenv(name, value)
		t.Setenv(name, value)
	}
	script(bed, "codex", "{ env; tmux show-environment -g; } > $HOME/seen; stall")
	if err := startAndCancel(t, bed, spawn.Request{Agent: "codex"}); !fault.Is(err, fault.Cancelled) {
		t.Fatalf("got %s", fault.From(err).Text())
	}
	seen := inApp(bed, "cut -d= -f1 $HOME/seen")
	testbed.Contains(t, seen, "GREETING")
	testbed.Lacks(t, seen, "CLAUDECODE", "CLAUDE_PID", "BRIDGE_RELAY_TOKEN")
}
