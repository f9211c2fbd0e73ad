package mesh

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"session-bridge/internal/testbed"
)

var kills = flag.Int("kills", 500, "how many senders and readers TestKillsLoseNothing kills")

// wholeLines decodes the messages that a listener wrote out in full.
func wholeLines(t *testing.T, stdout string) (messages []message) {
	t.Helper()
	for line := range strings.Lines(stdout) {
		if strings.HasSuffix(line, "\n") {
			var m message
			must(t, json.Unmarshal([]byte(line), &m))
			messages = append(messages, m)
		}
	}
	return messages
}

func TestTwentySendersAndTwoListeners(t *testing.T) {
	testbed.Slow(t)
	const senders, each = 20, 50
	w := newWorld(t)
	lib := w.shell("lib")
	listeners := []*testbed.Process{lib.start("listen", "--follow", "--json"), lib.start("listen", "--follow", "--json")}
	var sending sync.WaitGroup
	for s := range senders {
		sender := w.mcp(fmt.Sprint("sender", s))
		sending.Go(func() {
			for n := range each {
				if result := sender.Call("mesh_send", args{"peer": "lib", "text": fmt.Sprint(s, n)}); result.IsError {
					t.Error(result.Text())
				}
			}
		})
	}
	sending.Wait()
	eventually(t, "every message", func() bool {
		return strings.Count(listeners[0].Stdout.String()+listeners[1].Stdout.String(), "\n") >= senders*each
	})
	seen := map[string]bool{}
	for _, listener := range listeners {
		must(t, listener.Cmd.Process.Signal(syscall.SIGTERM))
		next := map[int]int{}
		for _, m := range wholeLines(t, listener.Wait().Exits(0).Stdout) {
			var s, n int
			if _, err := fmt.Sscan(m.Content, &s, &n); err != nil || seen[m.Content] || m.Redelivered || n < next[s] {
				t.Fatalf("%q is torn, doubled or out of order", m.Content)
			}
			seen[m.Content], next[s] = true, n+1
		}
	}
	equal(t, "distinct messages", len(seen), senders*each)
}

// killer ends processes at seeded random instants. It follows how long a run
// takes here, so that most kills fall in the late part, where the work is done.
type killer struct {
	random  *rand.Rand
	runTime map[string]time.Duration
	kills   int
}

// run returns the result of a process that it may have killed.
func (k *killer) run(s shell, words ...string) testbed.Result {
	return k.runCommand(s.w, words[0], s.w.Command(s.Path, testbed.PlainBinary(s.w.t), words...))
}

func (k *killer) runCommand(w *world, kind string, cmd *exec.Cmd) testbed.Result {
	began := time.Now()
	process := w.Start(cmd)
	usual, known := k.runTime[kind]
	if known {
		timer := time.AfterFunc(time.Duration(float64(usual)*(0.6+0.6*k.random.Float64())), func() { _ = process.Cmd.Process.Kill() })
		defer timer.Stop()
	}
	result := process.Wait()
	switch {
	case !known:
		k.runTime[kind] = time.Since(began)
	case result.Code == -1:
		k.kills++
		k.runTime[kind] = usual * 103 / 100
	default:
		k.runTime[kind] = usual * 96 / 100
	}
	return result
}

func TestKillsLoseNothing(t *testing.T) {
	testbed.Slow(t)
	w := newWorld(t)
	app, lib := w.shell("app"), w.shell("lib")
	k := &killer{random: rand.New(rand.NewPCG(2026, 12)), runTime: map[string]time.Duration{}}
	filler := strings.Repeat("0123456789", 6000)
	acknowledged, shown := map[string]bool{}, map[string]int{}
	repeats := 0
	read := func(result testbed.Result) {
		for _, m := range wholeLines(t, result.Stdout) {
			if m.ID == "" {
				continue // The error of a listen that timed out.
			}
			equal(t, "a whole text", strings.HasSuffix(m.Content, ":"+filler), true)
			if shown[m.ID]++; shown[m.ID] > 1 {
				equal(t, "a repeat is flagged", m.Redelivered, true)
			}
			if m.Redelivered {
				repeats++
			}
		}
	}
	for n := 0; k.kills < *kills; n++ {
		for _, m := range wholeLines(t, k.run(app, "send", "--json", "--to", "lib", fmt.Sprint(n, ":", filler)).Stdout) {
			acknowledged[m.ID] = true
		}
		if entries(w.inbox(lib.ID)) > 0 {
			read(k.run(lib, "listen", "--json", "--timeout", "1ms"))
		}
	}
	read(lib.run("listen", "--follow", "--json", "--timeout", "1ms").Exits(3))

	// What a reader never got whole has gone back to its sender, and every state says so.
	returned := map[any]bool{}
	for _, m := range wholeLines(t, app.run("listen", "--follow", "--json", "--timeout", "1ms").Stdout) {
		returned[m.Metadata["about"]] = true
	}
	states := map[string]string{}
	for _, m := range decode[[]message](app.run("log", "--json")) {
		states[m.ID] = m.State
		if want := map[bool]string{true: "delivered", false: "undeliverable"}[shown[m.ID] > 0 && !returned[m.ID]]; m.Type == "note" {
			equal(t, "the state of "+m.ID, m.State, want)
		}
	}
	for id := range acknowledged {
		if (shown[id] == 0 && !returned[id]) || states[id] == "" {
			t.Fatalf("%s was acknowledged, and is lost", id)
		}
	}
	t.Logf("%d kills, %d acknowledged, %d delivered, %d flagged, %d temporary files", k.kills, len(acknowledged), len(shown), repeats, entries(w.State+"/tmp"))
	equal(t, "sends that were acknowledged", len(acknowledged) > 50, true)
	equal(t, "kills that fell inside a delivery", repeats > 0, true)

	w.Write(w.State+"/tmp/left-behind", "")
	w.Write(w.inbox(lib.ID)+"/msg-left.AbC123", "")
	w.age(time.Hour, w.State)
	app.run("start").Exits(0)
	equal(t, "temporary files after a sweep", entries(w.State+"/tmp")+entries(w.inbox(lib.ID)), 0)
}

func TestKilledRepliesAndStopsLeaveTrueStates(t *testing.T) {
	testbed.Slow(t)
	w := newWorld(t)
	app, lib := w.mcp("app"), w.shell("lib")
	k := &killer{random: rand.New(rand.NewPCG(2026, 13)), runTime: map[string]time.Duration{}}
	post := func(peer string) string {
		_, id, _ := strings.Cut(app.Fails("mesh_ask", args{"peer": peer, "text": "why?", "timeoutSeconds": 0.0001}, "timeout"), "bridge wait ")
		return strings.Split(id, "`")[0]
	}
	for k.kills < 60 {
		id := post("lib")
		acknowledged := k.run(lib, "reply", id, "first").Code == 0
		want := "first"
		if answered := strings.Contains(app.OK("mesh_status", args{"id": id}), "State: answered"); !answered {
			equal(t, "acknowledged", acknowledged, false)
			want = "second"
			lib.run("reply", id, want).Exits(0)
		}
		contains(t, app.OK("mesh_listen", nil), "IN_REPLY_TO="+id, "\n"+want+"\n")
	}
	lib.hearsNothing()

	for n := 0; k.kills < 80; n++ {
		doomed := w.shell(fmt.Sprint("doomed", n))
		ids := []string{post(doomed.ID), post(doomed.ID), post(doomed.ID)}
		k.run(doomed, "stop")
		doomed.run("stop")
		for _, id := range ids {
			contains(t, app.Fails("mesh_wait", args{"id": id}, "peer_away"), "has stopped")
			contains(t, app.OK("mesh_status", args{"id": id}), "State: undeliverable")
		}
	}
	app.Fails("mesh_listen", args{"timeoutSeconds": 0.001}, "timeout")
}
