//go:build bench

package bench

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"session-bridge/internal/agent"
	"session-bridge/internal/claudecode"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
	"session-bridge/internal/proc"
	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
)

var messageID = regexp.MustCompile(`MESSAGE_ID=(\S+)`)

// answering starts a `bridge mcp` named library whose client answers every question at once.
func answering(bed *testbed.Bed) { answeringAs(bed, "library") }

func answeringAs(bed *testbed.Bed, name string) {
	library := bed.MCP(bed.Dir(name))
	library.OK("mesh_start", nil)
	listen := library.Begin("mesh_listen", nil)
	done := make(chan struct{})
	bed.T.Cleanup(func() {
		bed.Bridge(bed.Root, "send", "--to", name, "enough").Exits(0)
		<-done
	})
	go func() {
		defer close(done)
		for heard := listen.Await().Text(); strings.Contains(heard, "TYPE=query"); heard = library.Send("tools/call", testbed.Args{"name": "mesh_listen"}).Await().Text() {
			library.Call("mesh_reply", testbed.Args{"id": messageID.FindStringSubmatch(heard)[1], "text": "It takes a context now."})
		}
	}()
}

// mcpTrip returns work that gets one answer between two `bridge mcp` processes.
func mcpTrip(bed *testbed.Bed) func() {
	answering(bed)
	app := bed.MCP(bed.Dir("app"))
	app.OK("mesh_start", nil)
	return func() { app.OK("mesh_ask", testbed.Args{"peer": "library", "text": "What changed in Login?"}) }
}

// addSessions starts sessions in repositories of their own. Every other one is a live client's.
func addSessions(bed *testbed.Bed, count int) (sessions []*peers.Session) {
	registry := peers.Registry{Dir: statedir.Dir(bed.State)}
	for i := range count {
		folder := filepath.Dir(filepath.Dir(bed.Write(fmt.Sprintf("projects/p%d/.git/HEAD", i), "ref: refs/heads/main\n")))
		who := peers.Identity{Kind: peers.Shell, Folder: folder}
		if i%2 == 1 {
			client, _ := proc.Find(os.Getpid())
			who.Kind, who.Client = claudecode.Name, &agent.Client{ID: client}
			_ = os.RemoveAll(registry.ClientFolder(who.Client))
		}
		session, _, err := registry.Start(context.Background(), who, peers.StartOptions{Summary: new("Working on a feature")})
		testbed.Must(bed.T, err)
		sessions = append(sessions, session)
	}
	return sessions
}

func TestMeshRoundTrip(t *testing.T) {
	empty, full := testbed.New(t), testbed.New(t)
	onEmpty, onFull := mcpTrip(empty), mcpTrip(full)
	addSessions(full, 1000)
	for range 10_000 / 2 {
		onFull()
	}
	times := medians(1000, floorTrip(empty), onEmpty, onFull)
	reportRatio(t, "question to answer over MCP / the floor", times[1], times[0], 1.5)
	reportRatio(t, "with 10,000 messages and 1,000 sessions / empty", times[2], times[1], 1.2)
}

func TestMeshProcesses(t *testing.T) {
	bed, crowded := testbed.New(t), testbed.New(t)
	bridge, app := testbed.Binary(t), bed.Dir("app")
	floor := helper(bed, "mcponly")
	answering(bed)
	bed.Bridge(app, "start").Exits(0)
	addSessions(crowded, 1000)
	event := fmt.Sprintf(`{"hook_event_name":"PostToolUse","session_id":"c1","cwd":%q,"tool_name":"Bash","tool_input":{"command":"ls"}}`, app)
	version := process(bed, app, "", bridge, "version")

	times := medians(400, version, process(bed, app, "", floor), process(bed, app, event, bridge, "hook"), process(bed, app, "", bridge, "ask", "--to", "library", "What changed?"))
	reportRatio(t, "bridge ask / bridge version", times[3], times[0], 1.6)
	reportRatio(t, "bridge hook with nothing to do / bridge version", times[2], times[0], 1.2)
	reportRatio(t, "bridge version / only importing mcp-go", times[0], times[1], 1.4)
	times = medians(60, version, process(crowded, crowded.Root, "", bridge, "peers"))
	reportRatio(t, "bridge peers with 1,000 sessions / bridge version", times[1], times[0], 8)
}

func drain(t *testing.T, count int) time.Duration {
	bed := testbed.New(t)
	reader := addSessions(bed, 1)[0]
	sender := mailbox.Open(statedir.Dir(bed.State), mailbox.Owner{ID: "sender", Project: "sender"})
	for i := range count {
		testbed.Must(t, sender.Send(sender.Compose(reader.ID, mailbox.Note, strconv.Itoa(i))))
	}
	follow := bed.Command(reader.Folder, testbed.Binary(t), "listen", "--follow", "--json")
	stdout, err := follow.StdoutPipe()
	testbed.Must(t, err)
	return timed(func() {
		bed.Start(follow)
		lines := bufio.NewScanner(stdout)
		for i := range count {
			if !lines.Scan() || !strings.Contains(lines.Text(), fmt.Sprintf(`"content":"%d"`, i)) {
				t.Fatalf("message %d is %q", i, lines.Text())
			}
		}
	})
}

func TestMeshDrain(t *testing.T) {
	var few, many []time.Duration
	for range 3 {
		few, many = append(few, drain(t, 2000)), append(many, drain(t, 20_000))
	}
	reportRatio(t, "draining 20,000 messages / 2,000", median(many), median(few), 12)
}

// cpuTime sums the time that a process's threads have run.
func cpuTime(t *testing.T, pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	if len(threads) == 0 {
		t.Skip("this system has no /proc/PID/task/*/schedstat")
	}
	for _, thread := range threads {
		var running time.Duration
		data, _ := os.ReadFile(thread)
		_, _ = fmt.Sscan(string(data), &running)
		total += running
	}
	return total
}

func TestMeshIdle(t *testing.T) {
	const window = 30 * time.Second
	bed := testbed.New(t)
	bed.Setenv("CLAUDECODE", "1")
	server := bed.MCP(bed.Dir("app"), "--approvals", "client")
	server.Request("tools/list", testbed.Args{})
	server.OK("mesh_start", nil)
	pid := server.Cmd.Process.Pid
	before := cpuTime(t, pid)
	time.Sleep(window)
	share, memory := 100*float64(cpuTime(t, pid)-before)/float64(window), residentMB(t, pid)
	report(t, "an idle bridge mcp", fmt.Sprintf("%.1f MB, %.3f%% of a core", memory, share), "under 30 MB and 0.1%", memory < 30 && share < 0.1)
}
