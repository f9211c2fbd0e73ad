//go:build bench

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"session-bridge/internal/testbed"
)

// hookedClient stands in for an agent's client: a process with our server, which takes the events of its tool calls.
type hookedClient struct {
	*testbed.MCP
	folder string
}

func startHooked(bed *testbed.Bed, folder string) hookedClient {
	cmd := bed.Command(folder, "sh", "-c", `exec 3<&0; "$0" mcp --approvals client <&3 & exec sleep 3600 2>&-`, testbed.Binary(bed.T))
	cmd.Env = bed.Env("CLAUDECODE=1", "CLAUDE_PROJECT_DIR="+folder, "CLAUDE_CODE_SESSION_ID="+filepath.Base(folder))
	c := hookedClient{bed.ConnectMCP(cmd, nil), folder}
	bed.T.Cleanup(c.Kill)
	c.OK("mesh_start", nil)
	return c
}

// call gives the server the events around a tool call, and returns the time that they took and the last reply.
func (c hookedClient) call(event testbed.Args, work func()) (took time.Duration, reply string) {
	event["cwd"], event["tool_use_id"], event["hook_event_name"] = c.folder, "t1", "PreToolUse"
	took = timed(func() { c.OK("hook", event) })
	work()
	event["hook_event_name"] = "PostToolUse"
	return took + timed(func() { reply = c.OK("hook", event) }), reply
}

func source(i int, fifth string) string {
	return fmt.Sprintf("package p%d\n\n// A file.\n\n%s\n%s", i, fifth, strings.Repeat("// Some more text.\n", 55))
}

func sourcePath(i int) string { return fmt.Sprintf("pkg%d/part%d/file%d.go", i/1000, i/50%20, i) }

// Each worktree has a session, a commit of 20 files on its own branch, and 5 uncommitted files.
func TestOverlap(t *testing.T) {
	const files, worktrees, rounds = 50_000, 8, 41
	bed := testbed.New(t)
	git := func(folder string, args ...string) {
		process(bed, folder, "", "git", append([]string{"-c", "user.name=b", "-c", "user.email=b@example.com", "-c", "gc.auto=0"}, args...)...)()
	}
	for i := range files {
		bed.Write("w0/"+sourcePath(i), source(i, "var x = 0"))
	}
	main := bed.Dir("w0")
	git(main, "init", "-q")
	git(main, "add", ".")
	git(main, "commit", "-qm", "first")
	git(main, "gc", "-q")
	var folders []string
	for w := range worktrees {
		if folders = append(folders, fmt.Sprint(bed.Root, "/w", w)); w > 0 {
			git(main, "worktree", "add", "-q", folders[w])
		}
	}
	// A file of the same second as the index is read again by every `git status`.
	time.Sleep(1100 * time.Millisecond)
	for w, folder := range folders {
		git(folder, "status")
		for n := range 25 {
			i := 1000 + n*1900 + w
			if bed.Write(folder+"/"+sourcePath(i), source(i, "var x = 1")); n == 19 {
				git(folder, "commit", "-qam", "work")
			}
		}
	}

	me, version := startHooked(bed, main), process(bed, bed.Root, "", testbed.Binary(t), "version")
	serial := 0
	edit := func(i int) func() (time.Duration, string) {
		return func() (time.Duration, string) {
			path := main + "/" + sourcePath(i)
			serial++
			return me.call(testbed.Args{"tool_name": "Edit", "file_path": path}, func() { bed.Write(path, source(i, fmt.Sprint("var y = ", serial))) })
		}
	}
	command := func() (time.Duration, string) {
		serial++
		return me.call(testbed.Args{"tool_name": "Bash", "command": "make"}, func() { bed.Write(main+"/"+sourcePath(9), source(9, fmt.Sprint(serial))) })
	}
	// added takes turns between the setting on and off, and a process start.
	added := func(call func() (time.Duration, string), says string) (time.Duration, time.Duration) {
		var on, off, starts []time.Duration
		for round := range rounds {
			bed.Write(bed.State+"/config.toml", "overlap = true\n")
			took, reply := call()
			if round == 0 && says != "" {
				testbed.Contains(t, reply, says)
			} else {
				testbed.Lacks(t, reply, "bridge:")
			}
			bed.Write(bed.State+"/config.toml", "overlap = false\n")
			without, _ := call()
			on, off, starts = append(on, took), append(off, without), append(starts, timed(version))
		}
		testbed.Must(t, os.Remove(bed.State+"/config.toml"))
		// A check that has run out of time is left out for a while, and would then seem to cost nothing.
		testbed.Lacks(t, bed.Run(bed.Command(bed.State, "sh", "-c", "cat sessions/*/overlap.json")).Exits(0).Stdout, `"paused"`)
		return median(on) - median(off), median(starts)
	}
	measure := func(what string, call func() (time.Duration, string), says string, most float64) {
		got, start := added(call, says)
		reportRatio(t, "what overlap adds to "+what+" / bridge version", got, start, most)
	}
	measure("an edit, alone", edit(7), "", 0.6)
	measure("a shell command, alone", command, "", 0.6)
	for _, folder := range folders[1:] {
		startHooked(bed, folder)
	}
	measure("an edit that no peer has met", edit(7), "", 1)
	measure("an edit that conflicts with a commit", edit(1001), "will conflict", 5)
	measure("an edit that conflicts with a file on disk", edit(1000+24*1900+2), "will conflict", 5)

	status := func() {
		for _, folder := range folders {
			git(folder, "--no-optional-locks", "status")
		}
	}
	testbed.Contains(t, bed.Bridge(main, "overlap").Exits(0).Stdout, "w0, w1", "w0, w2")
	times := medians(9, status, process(bed, main, "", testbed.Binary(t), "overlap"))
	reportRatio(t, "bridge overlap / git status in each worktree", times[1], times[0], 1.5)
	got, _ := added(command, "")
	reportRatio(t, "what overlap adds to a shell command that may write / one git status", got, times[0]/worktrees, 1.5)
}
