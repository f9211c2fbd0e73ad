package mesh

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"session-bridge/internal/testbed"
)

func TestKillsLeaveAttachmentsWholeAndWithdrawalsTrue(t *testing.T) {
	testbed.Slow(t)
	w := newWorld(t)
	app, lib := w.shell("app"), w.shell("lib")
	k := &killer{random: rand.New(rand.NewPCG(2026, 14)), runTime: map[string]time.Duration{}}
	filler := strings.Repeat("0123456789", 50_000)
	file := w.Write("app/data", filler)
	sent, withdrawn, shown := map[string]bool{}, map[string]bool{}, map[string]bool{}
	read := func(result testbed.Result) {
		for _, m := range wholeLines(t, result.Stdout) {
			if m.Type == "note" {
				shown[m.ID] = true
				equal(t, "whether the attachment is whole", content(t, m.Attachments[0].Path) == filler, true)
			}
		}
	}
	for n := 0; k.kills < 150; n++ {
		for _, m := range wholeLines(t, k.run(app, "send", "--json", "--to", "lib", "--attach", file, fmt.Sprint(n)).Stdout) {
			if sent[m.ID] = true; n%2 == 0 && k.run(app, "withdraw", m.ID).Code == 0 {
				withdrawn[m.ID] = true
			}
		}
		if entries(w.inbox(lib.ID)) > 0 {
			read(k.run(lib, "listen", "--json", "--timeout", "1ms"))
		}
	}
	read(lib.run("listen", "--follow", "--json", "--timeout", "1ms").Exits(3))
	states := map[string]string{}
	for _, m := range decode[[]message](app.run("log", "--json")) {
		states[m.ID] = m.State
	}
	for id := range sent {
		state := states[id]
		if (withdrawn[id] && state != "withdrawn") || (state == "withdrawn" && shown[id]) || (state == "delivered" && !shown[id]) || state == "queued" || state == "" {
			t.Fatalf("%s is %q, with withdrawn %v and shown %v", id, state, withdrawn[id], shown[id])
		}
	}
	t.Logf("%d kills, %d acknowledged, %d withdrawn, %d shown", k.kills, len(sent), len(withdrawn), len(shown))
	equal(t, "whether both have happened", len(withdrawn) > 0 && len(shown) > 0, true)
}

func TestAKilledWaiterNeitherLosesNorRepeatsNews(t *testing.T) {
	testbed.Slow(t)
	w := newWorld(t)
	lead, worker, app := w.startedClient("lead"), w.shell("worker"), w.mcp("app")
	lead.awaitsNews("lead").Kill()
	k := &killer{random: rand.New(rand.NewPCG(2026, 15)), runTime: map[string]time.Duration{}}
	// The first guess at a waiter's run is that of a hook, since one with no news would never end.
	k.runCommand(w, "hook", lead.command(testbed.PlainBinary(t), lead.event("Stop", nil), "hook"))
	news := func() int { return len(decode[[]message](w.Bridge(lead.folder, "log", "--json"))) }
	for round := 1; k.kills < 20; round++ {
		app.OK("mesh_send", args{"peer": "worker", "text": "work"})
		contains(t, lead.OK("mesh_watch", args{"peer": "worker"}), "You will be woken")
		worker.listen()
		for entries(w.State+"/sessions/"+w.peer("lead").ID+"/watches") > 0 {
			k.runCommand(w, "hook", lead.command(testbed.PlainBinary(t), lead.event("Stop", nil), "hook", "--wait"))
		}
		equal(t, "the news so far", news(), round)
		lead.hook("UserPromptSubmit", args{"prompt": "go on"})
		lead.hook("Stop", nil)
		lead.awaitsNews("lead").Kill()
	}
}
