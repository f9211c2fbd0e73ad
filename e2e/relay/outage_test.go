package relay_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"

	"session-bridge/internal/doctor"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/natsd"
)

// arrivals counts how often each file appears in an inbox. A reader alone would not tell, since it drops a second copy.
func arrivals(t *testing.T, inbox string) (stop func() map[string]int) {
	watcher, err := fsnotify.NewWatcher()
	testbed.Must(t, err)
	testbed.Must(t, watcher.Add(inbox))
	counts := map[string]int{}
	var watching sync.WaitGroup
	watching.Go(func() {
		for event := range watcher.Events {
			if event.Has(fsnotify.Create) {
				counts[filepath.Base(event.Name)]++
			}
		}
	})
	return func() map[string]int {
		testbed.Must(t, watcher.Close())
		watching.Wait()
		return counts
	}
}

// undelivered counts the mail in a host's state folder that no reader is known to have.
func undelivered(h *host) int {
	return len(must(filepath.Glob(h.State+"/sessions/*/inbox/*"))) + len(must(filepath.Glob(h.State+"/sessions/*/taken/*")))
}

func TestAThousandMessagesOutliveKills(t *testing.T) {
	t.Parallel()
	const total, perRound = 1000, 50
	server := natsd.Start(t, "max_payload: 64KB")
	hosts := []*host{join(t, server, "one"), join(t, server, "two"), join(t, server, "hub")}
	reader := hosts[2].session("reader")
	var senders []*testbed.MCP
	for i := range 4 {
		h := hosts[i%2]
		h.sees("reader@hub", peers.Idle)
		senders = append(senders, h.MCP(h.Dir(fmt.Sprint("sender", i))))
	}
	counted := arrivals(t, reader.inbox())
	listening := reader.start("listen", "--follow", "--json")
	heard := func() int { return strings.Count(listening.Stdout.String(), "\n") }

	// Each victim dies amid a burst, and stays dead for the rest of it.
	for round, sent := 0, 0; sent < total; round++ {
		victim, killAt := round%4, sent+5+rand.IntN(perRound/2)
		testbed.Eventually(t, "the last round's mail to flow", func() bool { return sent == 0 || heard() > sent-perRound/3 })
		for range perRound {
			if sent == killAt && victim == len(hosts) {
				server.Kill()
			} else if sent == killAt {
				hosts[victim].relay.Kill()
			}
			padding := strings.Repeat("x", 100_000*max(0, sent%37-35))
			senders[sent%4].OK("mesh_send", testbed.Args{"peer": "reader@hub", "text": fmt.Sprint(sent/4, " ", padding)})
			sent++
		}
		if victim == len(hosts) {
			server.Restart()
		} else {
			hosts[victim].startRelay()
		}
	}

	testbed.Eventually(t, "all mail", func() bool { return heard() >= total })
	js := client(t, server)
	testbed.Eventually(t, "every sender to know that its mail is delivered", func() bool {
		return undelivered(hosts[0])+undelivered(hosts[1]) == 0 && streamState(t, js, "BRIDGE_MAIL").Msgs == 0
	})
	counts, next := counted(), map[string]int{}
	for line := range strings.Lines(listening.Stdout.String()) {
		var m mailbox.Message
		testbed.Must(t, json.Unmarshal([]byte(line), &m))
		number, _, _ := strings.Cut(m.Content, " ")
		equal(t, "the next message of "+m.Sender(), number, fmt.Sprint(next[m.From]))
		equal(t, "how often "+m.ID+" arrived", counts[m.ID+".json"], 1)
		next[m.From]++
	}
	equal(t, "the messages", heard(), total)
	equal(t, "the senders", len(next), len(senders))
	equal(t, "the letters set aside", len(statedir.Dir(hosts[2].State).Quarantined("")), 0)
	testbed.Lacks(t, senders[0].OK("mesh_log", nil), "queued", "undeliverable")
}

func TestACutOffHostIsUnknownAndItsMailWaits(t *testing.T) {
	t.Parallel()
	server, asker, lib := twoHosts(t, "")
	laptop, build := asker.host, lib.host
	lib.start("listen", "--exec", "cat")
	laptop.sees("lib@build", peers.Listening)
	equal(t, "the check", laptop.doctor().Status, doctor.Passed)

	build.relay.Kill()
	equal(t, "a peer's state without a relay", build.peer("app@laptop").State, peers.Unknown)
	testbed.Contains(t, build.doctor().Fix, "bridge relay --url "+server.URL()+" --host build")
	laptop.logs("The host build has gone silent")
	laptop.sees("lib@build", peers.Unknown)
	var failure struct{ MessageID string }
	timedOut := asker.run("ask", "--to", "lib@build", "--timeout", "0.1", "--json", "patience").Exits(3)
	timedOut.JSON(&failure)
	testbed.Contains(t, timedOut.Stderr, "build is cut off")
	testbed.Contains(t, laptop.doctor().Detail, "cut off: build (1 message waiting)")
	asker.run("call", "browser_tabs", "peer=lib@build").Exits(4)

	// The server loses the question with its store, and a relay starts while it is down.
	js := client(t, server)
	testbed.Eventually(t, "the question to be in the stream", func() bool { return streamState(t, js, "BRIDGE_MAIL").Msgs == 1 })
	server.Kill()
	server.Wipe()
	laptop.logs("Disconnected")
	equal(t, "the check", laptop.doctor().Status, doctor.Failed)
	build.startRelay()
	build.logs("Disconnected")
	server.Restart()
	equal(t, "the answer", asker.run("wait", failure.MessageID).Exits(0).Stdout, "patience")
	laptop.sees("lib@build", peers.Listening)
}

func TestASuspendedRelayIsCutOffOnBothSides(t *testing.T) {
	t.Parallel()
	_, asker, lib := twoHosts(t, "")
	lib.start("listen", "--exec", "cat")
	testbed.Must(t, lib.host.relay.Cmd.Process.Signal(syscall.SIGSTOP))
	asking := asker.start("ask", "--to", "lib@build", "awake?")
	asker.host.logs("The host build has gone silent")
	lib.host.sees("app@laptop", peers.Unknown)
	asker.host.sees("lib@build", peers.Unknown)
	testbed.Must(t, lib.host.relay.Cmd.Process.Signal(syscall.SIGCONT))
	equal(t, "the answer", asking.Wait().Exits(0).Stdout, "awake?")
	lib.host.sees("app@laptop", peers.Idle)
	asker.host.sees("lib@build", peers.Listening)
}

func TestUnreadMailIsNotRepeatedByRestarts(t *testing.T) {
	t.Parallel()
	_, sender, lib := twoHosts(t, "")
	counted := arrivals(t, lib.inbox())
	first := sender.message("send", "--to", "lib@build", "first")
	lib.awaitMail(1)
	lib.host.relay.Kill()
	sender.host.relay.Kill()
	equal(t, "the note", lib.message("listen").ID, first.ID)
	sender.message("send", "--to", "lib@build", "second")
	sender.host.connect()
	lib.host.connect()
	equal(t, "the next note", lib.message("listen").Content, "second")
	sender.awaitState(first.ID, mailbox.Delivered)
	equal(t, "how often the first arrived", counted()[first.ID+".json"], 1)
}

func TestLastWordsArriveBeforeTheNewsOfAStop(t *testing.T) {
	t.Parallel()
	_, asker, lib := twoHosts(t, "")
	asking := asker.start("ask", "--to", "lib@build", "last question")
	question := lib.message("listen")
	note := asker.message("send", "--to", "lib@build", "read while cut off")
	lib.awaitMail(1)
	lib.host.stopRelay()
	asker.host.logs("The host build has left")
	lib.message("listen")
	lib.message("reply", question.ID, "last answer")
	lib.run("stop").Exits(0)
	late := asker.message("send", "--to", "lib@build", "too late")
	lib.host.connect()

	equal(t, "the answer", asking.Wait().Exits(0).Stdout, "last answer")
	returned := asker.message("listen")
	equal(t, "what came back", fmt.Sprint(returned.Type, " ", returned.Metadata.About), "undeliverable "+late.ID)
	asker.host.sees("lib@build", "")
	equal(t, "the read note's state", asker.stateOf(note.ID), mailbox.Delivered)
	equal(t, "further mail", asker.status().Inbox.Pending, 0)
}

func TestARebuiltHostTakesItsNameBack(t *testing.T) {
	t.Parallel()
	server, sender, lib := twoHosts(t, "")
	twin := newHost(t, "build", server.URL())
	testbed.Contains(t, twin.startRelay().Wait().Exits(1).Stderr, "another relay", "--host")
	testbed.Contains(t, lib.run(lib.host.flags...).Exits(1).Stderr, "a relay already runs")
	testbed.Lacks(t, lib.host.relay.Stderr.String(), "Disconnected")

	lib.host.relay.Kill()
	lost := sender.message("send", "--to", "lib@build", "for the old container")
	rebuilt := twin.session("lib", "--summary", "rebuilt")
	twin.connect()
	sender.awaitState(lost.ID, mailbox.Undeliverable)
	testbed.Eventually(t, "the new session", func() bool { return sender.host.peer("lib@build").Summary == "rebuilt" })
	sender.message("send", "--to", "lib@build", "for the new one")
	equal(t, "the note", rebuilt.message("listen").Content, "for the new one")
}

func TestMailForAHostThatNeverReturnsComesBack(t *testing.T) {
	t.Parallel()
	_, sender, lib := twoHosts(t, "")
	laptop := sender.host
	lib.host.stopRelay()
	standIn := laptop.sees("lib@build", peers.Unknown)
	note := sender.message("send", "--to", "lib@build", "anybody?")
	folder := filepath.Join(laptop.State, "sessions", standIn.SessionID)
	testbed.Eventually(t, "the note to be forwarded", func() bool { return len(statedir.Names(folder+"/taken")) == 1 })
	testbed.Must(t, os.Chtimes(folder+"/manifest.json", time.Time{}, time.Now().AddDate(0, 0, -8)))
	sender.run("start").Exits(0)
	returned := sender.message("listen")
	equal(t, "what came back", returned.Metadata.About+" "+returned.Metadata.Reason, note.ID+" expired")

	lib.host.connect()
	laptop.sees("lib@build", peers.Idle)
}
