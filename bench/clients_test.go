//go:build bench

package bench

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
)

const (
	toolPrefix  = "mcp__plugin_bridge_bridge__"
	theQuestion = "What changed in Login?"
	theAnswer   = "It takes a context now."
)

var (
	asksBy    = regexp.MustCompile(`Ask by (ours|theirs) (\d+)`)
	roundSaid = regexp.MustCompile(`\[(\d+)\]`)
)

// conversing plays both models. The built-in messaging drops a repeated text, so each carries its round's number.
func conversing(called *atomic.Int64) modelapi.Script {
	return func(r modelapi.Request) modelapi.Reply {
		if by := asksBy.FindStringSubmatch(r.NewText); by != nil && r.LastTool == "" {
			defer func() { called.Store(time.Now().UnixNano()) }()
			words := theQuestion + "[" + by[2] + "]"
			if by[1] == "ours" {
				return modelapi.Call(toolPrefix+"mesh_ask", testbed.Args{"peer": "library", "text": words})
			}
			return modelapi.Call("SendMessage", testbed.Args{"to": "library", "message": words})
		}
		_, asked, isQuestion := strings.Cut(r.NewText, theQuestion)
		if !isQuestion {
			return modelapi.Say("Done.")
		}
		words := theAnswer + roundSaid.FindString(asked)
		if id := messageID.FindStringSubmatch(r.NewText); id != nil {
			return modelapi.Call(toolPrefix+"mesh_reply", testbed.Args{"id": id[1], "text": words})
		}
		return modelapi.Call("SendMessage", testbed.Args{"to": "app", "message": words})
	}
}

func bothListen(bed *testbed.Bed) {
	testbed.Eventually(bed.T, "both clients to listen", func() bool { return strings.Count(bed.Bridge(bed.Root, "peers").Stdout, "listening") == 2 })
}

// settle lets the clients finish drawing and writing, which would compete with the next measurement.
func settle() { time.Sleep(700 * time.Millisecond) }

// The two clients have the plugin in both halves, as a user's would.
func TestMeshBesideTheBuiltInMessaging(t *testing.T) {
	const rounds = 25
	bed := testbed.New(t)
	var called atomic.Int64
	api := modelapi.Start(t, conversing(&called))
	bed.Bridge(bed.Root, "config", "wakesPerHour", "1000").Exits(0)
	claudetty.Start(bed, api, bed.Dir("library"), "--plugin-dir", testbed.PluginDir(t), "-n", "library")
	app := claudetty.Start(bed, api, bed.Dir("app"), "--plugin-dir", testbed.PluginDir(t), "-n", "app")

	times, characters := map[string][]time.Duration{}, map[string]int{}
	for round := range 2 * (rounds + 1) {
		way := []string{"ours", "theirs"}[round%2]
		bothListen(bed)
		before, mark := len(api.Requests()), fmt.Sprintf("[%d]", round)
		// Type would keep reading the screen, which would compete too.
		app.Draft(fmt.Sprint("Ask by ", way, " ", round))
		settle()
		app.Press("Enter")
		woken := api.WaitFor("the wake", func(r modelapi.Request) bool {
			return r.LastTool == "" && strings.Contains(r.NewText, theQuestion+mark)
		})
		times[way] = append(times[way], woken.Received.Sub(time.Unix(0, called.Load())))
		api.WaitForText(theAnswer + mark)
		bothListen(bed)
		settle()
		characters[way] = 0
		for _, r := range api.Requests()[before+1:] {
			characters[way] += len([]rune(r.NewText + r.ResultText()))
			if round/2 == 1 {
				t.Logf("%s:\n%s%s", way, r.NewText, r.ResultText())
			}
		}
	}
	reportRatio(t, "from the asker's call to the woken request / the built-in", median(times["ours"][1:]), median(times["theirs"][1:]), 1)
	ratio := float64(characters["ours"]) / float64(characters["theirs"])
	report(t, "characters that both models read / the built-in", fmt.Sprintf("%d / %d = %.2f ×", characters["ours"], characters["theirs"], ratio), "at most 0.6 ×", ratio <= 0.6)
}

func TestMeshHooksOnARead(t *testing.T) {
	const calls, runs = 40, 9
	bed := testbed.New(t)
	for i := range calls {
		bed.Write(fmt.Sprint("app/", i, ".txt"), "text")
	}
	var made atomic.Int64
	api := modelapi.Start(t, func(r modelapi.Request) modelapi.Reply {
		switch {
		case r.LastTool == "":
			made.Store(0)
			return modelapi.Call(toolPrefix+"mesh_start", testbed.Args{})
		case made.Load() == calls:
			return modelapi.Say("Done.")
		}
		return modelapi.Call("Read", testbed.Args{"file_path": fmt.Sprint(bed.Dir("app"), "/", made.Add(1)-1, ".txt")})
	})
	perCall := func(flags ...string) time.Duration {
		flags = append(flags, "--plugin-dir", testbed.PluginDir(t), "--allowedTools", toolPrefix+"mesh_start")
		bed.Run(claudetty.Print(bed, api, bed.Dir("app"), "Read them all", flags...)).Exits(0)
		requests := api.Requests()
		var gaps []time.Duration
		for i := len(requests) - calls; i < len(requests); i++ {
			gaps = append(gaps, requests[i].Received.Sub(requests[i-1].Received))
		}
		return median(gaps)
	}
	var with, without []time.Duration
	for range runs {
		with, without = append(with, perCall()), append(without, perCall("--settings", `{"disableAllHooks":true}`))
	}
	version := medians(200, process(bed, bed.Root, "", testbed.Binary(t), "version"))[0]
	reportRatio(t, "what the hooks add to a Read call / bridge version", median(with)-median(without), version, 0.6)
}

// proportionalMB counts each page once among the processes that share it.
func proportionalMB(t *testing.T, pid int) float64 {
	rollup, err := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
	if err != nil {
		t.Skip("this system has no /proc/PID/smaps_rollup")
	}
	kilobytes, _ := strconv.ParseFloat(regexp.MustCompile(`Pss:\s+(\d+)`).FindStringSubmatch(string(rollup))[1], 64)
	return kilobytes * 1024 / 1e6
}

func TestMeshUnusedClient(t *testing.T) {
	const window = 20 * time.Second
	bed := testbed.New(t)
	api := modelapi.Start(t, func(modelapi.Request) modelapi.Reply { return modelapi.Say("Done.") })
	client := claudetty.Start(bed, api, bed.Dir("app"), "--plugin-dir", testbed.PluginDir(t))
	client.Type("Hello")
	client.WaitFor("Done.")
	var pids []int
	testbed.Eventually(t, "only the server and the waiter", func() bool {
		pids = nil
		for word := range strings.FieldsSeq(bed.Run(bed.Command(bed.Root, "pgrep", "-P", strconv.Itoa(client.PID), "bridge")).Stdout) {
			pid, _ := strconv.Atoi(word)
			pids = append(pids, pid)
		}
		return len(pids) == 2
	})
	used := func() time.Duration { return cpuTime(t, pids[0]) + cpuTime(t, pids[1]) }
	before := used()
	time.Sleep(window)
	share, resident := 100*float64(used()-before)/float64(window), residentMB(t, pids[0])+residentMB(t, pids[1])
	figure := fmt.Sprintf("%.1f MB resident, %.1f MB with shared pages counted once, %.2f%% of a core", resident, proportionalMB(t, pids[0])+proportionalMB(t, pids[1]), share)
	report(t, "an unused client's server and waiter", figure, "45 MB", resident <= 45)
}

func TestMeshStartBesideTheLastRelease(t *testing.T) {
	bed := testbed.New(t)
	times := medians(600, process(bed, bed.Root, "", testbed.Binary(t), "version"), process(bed, bed.Root, "", testbed.Program(t, "bridge-1.0.0"), "version"))
	reportRatio(t, "bridge version / that of 1.0.0", times[0], times[1], 1.1)
}
