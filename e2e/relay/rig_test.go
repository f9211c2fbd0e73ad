// Package relay_test runs real relays against a real nats-server, with a state folder for each host.
package relay_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"session-bridge/internal/doctor"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/mesh"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/natsd"
)

// host is a machine of its own, with a relay.
type host struct {
	*testbed.Bed
	name  string
	flags []string
	relay *testbed.Process
}

// newHost has a relay that is yet to start.
func newHost(t *testing.T, name, url string, flags ...string) *host {
	return &host{Bed: testbed.New(t), name: name, flags: append([]string{"relay", "--url", url, "--host", name}, flags...)}
}

func join(t *testing.T, server *natsd.Server, name string, flags ...string) *host {
	h := newHost(t, name, server.URL(), flags...)
	h.connect()
	return h
}

func (h *host) startRelay() *testbed.Process {
	relay := h.StartBridge(h.Root, h.flags...)
	h.T.Cleanup(func() {
		if h.T.Failed() || strings.Contains(relay.Stderr.String(), "DATA RACE") {
			h.T.Errorf("the relay of %s:\n%s", h.name, &relay.Stderr)
		}
	})
	h.relay = relay
	return relay
}

func (h *host) connect() {
	h.T.Helper()
	h.startRelay()
	h.logs("Connected to")
}

func (h *host) logs(line string) {
	h.T.Helper()
	testbed.Eventually(h.T, h.name+"'s relay to log "+line, func() bool {
		ended := h.relay.Ended()
		logged := strings.Contains(h.relay.Stderr.String(), line)
		if ended && !logged {
			h.T.Fatalf("the relay of %s has ended", h.name)
		}
		return logged
	})
}

func (h *host) stopRelay() {
	h.T.Helper()
	testbed.Must(h.T, h.relay.Cmd.Process.Signal(syscall.SIGTERM))
	h.relay.Wait().Exits(0)
}

func (h *host) peer(name string) (view mesh.View) {
	h.T.Helper()
	var views []mesh.View
	h.Bridge(h.Root, "peers", "--all", "--json").Exits(0).JSON(&views)
	if i := slices.IndexFunc(views, func(v mesh.View) bool { return v.Name == name }); i >= 0 {
		return views[i]
	}
	return view
}

// sees waits until a peer has the state, or with "" until it is not listed.
func (h *host) sees(name string, state peers.State) (view mesh.View) {
	h.T.Helper()
	testbed.Eventually(h.T, h.name+" to see "+name+" as "+string(state), func() bool {
		view = h.peer(name)
		return view.State == state
	})
	return view
}

func (h *host) doctor() doctor.Check {
	h.T.Helper()
	var result struct{ Checks []doctor.Check }
	// With no program to find, the other checks take no time.
	run := h.Command(h.Root, testbed.Binary(h.T), "doctor", "--json")
	run.Env = h.Env("PATH=" + h.Dir("empty"))
	h.Run(run).JSON(&result)
	return result.Checks[slices.IndexFunc(result.Checks, func(c doctor.Check) bool { return c.Name == "relay" })]
}

// session is a shell's session in a folder of its name.
type session struct {
	host       *host
	id, folder string
}

func (h *host) session(name string, flags ...string) session {
	h.T.Helper()
	var view mesh.View
	h.Bridge(h.Dir(name), append([]string{"start", "--json"}, flags...)...).Exits(0).JSON(&view)
	return session{h, view.SessionID, h.Dir(name)}
}

func (s session) run(args ...string) testbed.Result {
	s.host.T.Helper()
	return s.start(args...).Wait()
}

func (s session) start(args ...string) *testbed.Process { return s.host.StartBridge(s.folder, args...) }

// askLarge puts a question of some megabytes to a listener, and returns the
// answer. Under the race detector each way is slow, so each gets its own patience.
func (s session) askLarge(peer, question string, listener *testbed.Process) string {
	s.host.T.Helper()
	cmd := s.host.Command(s.folder, testbed.Binary(s.host.T), "ask", "--to", peer, "--timeout", "0", "-")
	cmd.Stdin = strings.NewReader(question)
	asking := s.host.Start(cmd)
	testbed.Eventually(s.host.T, "the question to be sent", func() bool { return asking.Ended() || len(statedir.Names(s.host.State+"/history/"+s.id+"/sent")) > 0 })
	testbed.Eventually(s.host.T, "the listener to answer", func() bool { return asking.Ended() || strings.Contains(listener.Stderr.String(), "answered") })
	return asking.Wait().Exits(0).Stdout
}

func (s session) message(args ...string) (m mailbox.Message) {
	s.host.T.Helper()
	s.run(append(args, "--json")...).Exits(0).JSON(&m)
	return m
}

func (s session) inbox() string { return filepath.Join(s.host.State, "sessions", s.id, "inbox") }

func (s session) status() (status mesh.Status) {
	s.host.T.Helper()
	s.run("status", "--json").Exits(0).JSON(&status)
	return status
}

func (s session) stateOf(id string) mailbox.State {
	s.host.T.Helper()
	var record mesh.Record
	s.run("status", id, "--json").Exits(0).JSON(&record)
	return record.State
}

func (s session) awaitState(id string, state mailbox.State) {
	s.host.T.Helper()
	testbed.Eventually(s.host.T, id+" to be "+string(state), func() bool { return s.stateOf(id) == state })
}

func (s session) awaitMail(count int) {
	s.host.T.Helper()
	testbed.Eventually(s.host.T, "mail to arrive", func() bool { return s.status().Inbox.Pending == count })
}

// twoHosts has app@laptop and lib@build, which see each other.
func twoHosts(t *testing.T, config string) (server *natsd.Server, app, lib session) {
	server = natsd.Start(t, config)
	app, lib = join(t, server, "laptop").session("app"), join(t, server, "build").session("lib")
	app.host.sees("lib@build", peers.Idle)
	lib.host.sees("app@laptop", peers.Idle)
	return server, app, lib
}

func client(t *testing.T, server *natsd.Server, options ...nats.Option) jetstream.JetStream {
	conn, err := nats.Connect(server.URL(), options...)
	testbed.Must(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	testbed.Must(t, err)
	return js
}

func streamState(t *testing.T, js jetstream.JetStream, name string) jetstream.StreamState {
	stream, err := js.Stream(t.Context(), name)
	testbed.Must(t, err)
	return stream.CachedInfo().State
}

func asJSON(t *testing.T, value any) []byte {
	data, err := json.Marshal(value)
	testbed.Must(t, err)
	return data
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %.300s, want %.300s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}
