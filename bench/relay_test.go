//go:build bench

package bench

import (
	"strings"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/natsd"
)

func TestRelayRoundTrip(t *testing.T) {
	server, near, far := natsd.Start(t, ""), testbed.New(t), testbed.New(t)
	near.StartBridge(near.Root, "relay", "--url", server.URL(), "--host", "near")
	far.StartBridge(far.Root, "relay", "--url", server.URL(), "--host", "far")
	answering(far)
	app := near.MCP(near.Dir("app"))
	app.OK("mesh_start", nil)
	testbed.Eventually(t, "the far session", func() bool { return strings.Contains(app.OK("mesh_peers", nil), "library@far") })
	times := medians(1000, floorTrip(near), func() {
		app.OK("mesh_ask", testbed.Args{"peer": "library@far", "text": "What changed in Login?"})
	})
	reportRatio(t, "question to answer through two relays / the floor", times[1], times[0], 12)
}
