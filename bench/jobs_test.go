//go:build bench

package bench

import (
	"os"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
	"session-bridge/internal/tools/claude"
)

// The API answers at once, so this is the shortest job there is, and the worst case for the ratio.
func TestJobsOverhead(t *testing.T) {
	const prompt, rounds, most = "Say hello.", 40, 1.15
	bed := testbed.New(t)
	api := modelapi.Start(t, func(modelapi.Request) modelapi.Reply { return modelapi.Say("Hello.") })
	claudetty.Use(bed, api)
	project, bridge := bed.Dir("project"), testbed.Binary(t)
	bed.Run(bed.Command(project, "git", "init", "-q")).Exits(0)
	server := bed.MCP(project, "--approvals", "client")

	times := medians(rounds,
		sameClient(bed, project, prompt, "job", "run", prompt),
		func() {
			testbed.Contains(t, server.OK("claude_task", testbed.Args{"workspace": project, "prompt": prompt}), `"result": "Hello."`)
		},
		process(bed, project, "", bridge, "job", "run", prompt))
	reportRatio(t, "claude_task, against the same claude -p", times[1], times[0], most)
	reportRatio(t, "bridge job run, against the same claude -p", times[2], times[0], most)

	write := []string{"job", "run", "--write", prompt}
	times = medians(rounds, sameClient(bed, project, prompt, write...), process(bed, project, "", bridge, write...))
	reportRatio(t, "bridge job run --write, against the same claude -p", times[1], times[0], most)

	var first claude.Report
	bed.Bridge(project, "job", "run", "--json", prompt).Exits(0).JSON(&first)
	follow := []string{"job", "continue", first.Job.ID, prompt}
	times = medians(rounds, sameClient(bed, project, prompt, follow...), process(bed, project, "", bridge, follow...))
	reportRatio(t, "bridge job continue, against the same claude -p", times[1], times[0], most)

	// Removing this mark makes each job the first after an upgrade of Claude Code.
	resume := process(bed, project, "", bridge, follow...)
	times = medians(rounds, sameClient(bed, project, prompt, follow...), func() {
		testbed.Must(t, os.Remove(bed.State+"/jobs/registry-seen"))
		resume()
	})
	reportRatio(t, "bridge job continue that has to ask `claude agents`, against the same claude -p", times[1], times[0], most)

	live := claudetty.Start(bed, api, project)
	live.Type("Stay open.")
	open := []string{"job", "run", "--resume", api.WaitForText("Stay open.").SessionID, prompt}
	live.WaitFor("Hello.")
	times = medians(rounds, sameClient(bed, project, prompt, open...), process(bed, project, "", bridge, open...))
	reportRatio(t, "bridge job run --resume of an open conversation, against the same claude -p", times[1], times[0], most)
}

// sameClient runs a bridge command once, and returns work that runs the client
// directly, with the arguments and the environment that the job gave it.
func sameClient(bed *testbed.Bed, dir, prompt string, command ...string) func() {
	client := testbed.Program(bed.T, "claude")
	spy := bed.Write("spy", "#!/bin/sh\nprintf '%s\\0' \"$@\" >\"$0.args\"; env >\"$0.env\"; exec '"+client+"' \"$@\"\n")
	testbed.Must(bed.T, os.Chmod(spy, 0o700))
	job := bed.Command(dir, testbed.Binary(bed.T), command...)
	job.Env = bed.Env("BRIDGE_CLAUDE=" + spy)
	bed.Run(job).Exits(0)
	noted := func(suffix, separator string) []string {
		data, err := os.ReadFile(spy + suffix)
		testbed.Must(bed.T, err)
		return strings.Split(strings.TrimSuffix(string(data), separator), separator)
	}
	args, env := noted(".args", "\x00"), noted(".env", "\n")
	return func() {
		direct := bed.Command(dir, client, args...)
		direct.Env, direct.Stdin = env, strings.NewReader(prompt)
		testbed.Must(bed.T, direct.Run())
	}
}
