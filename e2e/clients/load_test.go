package clients

import (
	"encoding/json"
	"strings"
	"testing"

	"session-bridge/internal/mcpserver"
	"session-bridge/internal/statedir"
	"session-bridge/internal/testbed"
	"session-bridge/internal/tool"
)

// serverWithPeer returns a started MCP session, and the inbox of its peer lib, which never reads it.
func serverWithPeer(t *testing.T) (bed *testbed.Bed, server *testbed.MCP, inbox string) {
	t.Parallel()
	bed = testbed.New(t)
	var lib struct{ SessionID string }
	bed.Bridge(bed.Dir("lib"), "start", "--json").Exits(0).JSON(&lib)
	server = bed.MCP(bed.Dir("app"))
	server.OK("mesh_start", nil)
	return bed, server, statedir.Dir(bed.State).Session(lib.SessionID, "inbox")
}

func TestEveryCallOfABurstIsAnswered(t *testing.T) {
	_, server, inbox := serverWithPeer(t)
	var burst []*testbed.Pending
	for range 400 {
		burst = append(burst, server.Begin("mesh_send", testbed.Args{"peer": "lib", "text": "note"}))
	}
	for _, call := range burst {
		if result := call.Result(); result.IsError {
			t.Fatal(result.Text())
		}
	}
	if stored := len(statedir.Names(inbox)); stored != len(burst) {
		t.Errorf("%d notes were acknowledged, and %d stored", len(burst), stored)
	}
}

func TestBlockedCallsDoNotStallOtherTools(t *testing.T) {
	testbed.Slow(t)
	_, server, _ := serverWithPeer(t)
	wait := testbed.Args{"waitSeconds": 100}
	var blocked []*testbed.Pending
	for range 120 {
		server.Begin("mesh_ask", testbed.Args{"peer": "lib", "text": "why?", "timeoutSeconds": 0})
	}
	for range mcpserver.MaxCallsPerTool {
		blocked = append(blocked, server.Begin("bridge_events", wait))
	}
	testbed.Contains(t, server.Begin("bridge_events", wait).Refusal(), "overloaded: 500 calls of this tool")
	testbed.Contains(t, server.OK("mesh_peers", nil), "lib")
	blocked[0].Cancel()
	blocked[0].Result()
}

func TestOversizedRequestsAreRefusedAndTheServerGoesOn(t *testing.T) {
	bed, server, inbox := serverWithPeer(t)
	huge := testbed.Args{"peer": "lib", "text": strings.Repeat("x", tool.MaxRequest)}
	testbed.Contains(t, server.Begin("mesh_send", huge).Refusal(), "too_large", "32 MiB")
	name := strings.Repeat("n", 1<<20)
	for _, call := range []*testbed.Pending{server.Send("tools/call", testbed.Args{"name": name}), server.Send(name, nil)} {
		if said := call.Refusal(); len(said) > 300 || !strings.Contains(said, "256 bytes") {
			t.Errorf("a long name got %.400s", said)
		}
	}
	server.OK("mesh_send", testbed.Args{"peer": "lib", "text": "small"})

	input, _ := json.Marshal(huge)
	for words, code := range map[string]int{"call mesh_send -": 1, "hook": 0} {
		cmd := bed.Command(bed.Dir("app"), testbed.Binary(t), strings.Fields(words)...)
		cmd.Stdin = strings.NewReader(string(input))
		testbed.Contains(t, bed.Run(cmd).Exits(code).Stderr, "larger than 32 MiB")
	}
	if stored := len(statedir.Names(inbox)); stored != 1 {
		t.Errorf("%d notes were stored", stored)
	}
}
