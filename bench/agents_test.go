//go:build bench

package bench

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/agenttty"
	"session-bridge/internal/testbed/modelapi"
)

// wakeRig is one client whose model answers every question.
type wakeRig struct {
	*testbed.Bed
	api    *modelapi.Server
	folder string
}

func newWakeRig(t *testing.T, agent *agenttty.Agent) wakeRig {
	rig := wakeRig{Bed: testbed.New(t)}
	rig.folder = rig.Dir("library")
	rig.api = modelapi.Start(t, func(r modelapi.Request) modelapi.Reply {
		if id := messageID.FindStringSubmatch(r.NewText + "\n" + r.ResultText()); id != nil {
			return agent.Bridge("mesh_reply", testbed.Args{"id": id[1], "text": theAnswer})
		} else if r.Brings("[bare ") {
			// Both conversations grow alike.
			return agent.Bridge("mesh_peers", testbed.Args{})
		}
		return modelapi.Say("Done.")
	})
	agent.Use(rig.Bed, rig.api, rig.folder)
	return rig
}

// untilRequest times a wake up to the model's request, and then lets that turn end.
func (rig wakeRig) untilRequest(words string, wake func()) time.Duration {
	before, began := len(rig.api.Requests()), time.Now()
	wake()
	took := rig.api.WaitForText(words).Received.Sub(began)
	testbed.Eventually(rig.T, "the turn's last request", func() bool { return len(rig.api.Requests()) >= before+2 })
	settle()
	settle()
	return took
}

// compareWakes takes turns between an ask through a running `bridge mcp`, as an agent makes it, and the bare wake.
func compareWakes(t *testing.T, agent *agenttty.Agent, setUpBare func(ours wakeRig) (wakeRig, func(words string))) {
	const rounds = 20
	ours := newWakeRig(t, agent)
	ours.Bridge(ours.Root, "install", "--agent", agent.Name).Exits(0)
	ours.Bridge(ours.Root, "config", "wakesPerHour", "1000").Exits(0)
	agent.Start(ours.Bed, ours.folder)
	listens := func() bool { return strings.Contains(ours.Bridge(ours.Root, "peers").Stdout, "listening") }
	testbed.Eventually(t, "the client to listen", listens)
	asker := ours.MCP(ours.Dir("app"))
	var asked, bare []time.Duration
	ask := func(round int) {
		words := fmt.Sprintf("%s [%d]", theQuestion, round)
		asked = append(asked, ours.untilRequest(words, func() { asker.Call("mesh_ask", testbed.Args{"peer": "library", "text": words}) }))
	}
	ask(0)
	floor, wake := setUpBare(ours)
	for round := 1; round <= rounds+1; round++ {
		words := fmt.Sprintf("%s [bare %d]", theQuestion, round)
		bare = append(bare, floor.untilRequest(words, func() { wake(words) }))
		testbed.Eventually(t, "the client to listen", listens)
		ask(round)
	}
	reportRatio(t, "from an ask to the woken request of "+agent.Name+" / its bare wake", median(asked[2:]), median(bare[1:]), 1.3)
}

// The bare wake is one turn/start on a connection to the daemon that is open already.
func TestAgentsWakeCodex(t *testing.T) {
	if !testbed.Isolated(t) {
		return
	}
	compareWakes(t, agenttty.Codex, func(rig wakeRig) (wakeRig, func(string)) {
		socket, err := filepath.EvalSymlinks(rig.Getenv("CODEX_HOME") + "/app-server-control/app-server-control.sock")
		testbed.Must(t, err)
		transport := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", socket) }}
		conn, _, err := websocket.Dial(t.Context(), "ws://localhost/", &websocket.DialOptions{HTTPClient: &http.Client{Transport: transport}})
		testbed.Must(t, err)
		conn.SetReadLimit(-1)
		go func() {
			for err := error(nil); err == nil; {
				_, _, err = conn.Read(t.Context())
			}
		}()
		id := 0
		request := func(method string, params testbed.Args) {
			id++
			testbed.Must(t, wsjson.Write(t.Context(), conn, testbed.Args{"id": id, "method": method, "params": params}))
		}
		request("initialize", testbed.Args{"clientInfo": testbed.Args{"name": "bench", "version": "1"}})
		return rig, func(words string) {
			request("turn/start", testbed.Args{"threadId": rig.api.Requests()[0].SessionID, "input": []any{}, "toolOutput": testbed.Args{"name": "bare", "output": words}})
		}
	})
}

// barePlugin prompts as soon as a file appears. Its client has the same tools, whose schemas are in every request.
const barePlugin = `import fs from "node:fs";
export const Bare = async ({ client }) => {
  const [folder, bridge] = [%q, %q];
  let id;
  fs.watch(folder, async (_, name) => {
    id ??= (await client.session.create({ body: {} })).data.id;
    await client.session.promptAsync({ path: { id }, body: { parts: [{ type: "text", text: name }] } });
    if (name.endsWith(" 1]")) await client.tui.publish({ body: { type: "tui.session.select", properties: { sessionID: id } } });
  });
  return { config: async (config) => void (config.mcp = { bridge: { type: "local", command: [bridge, "mcp"] } }) };
};`

// The bare wake is that of a second client, with barePlugin in place of ours.
func TestAgentsWakeOpenCode(t *testing.T) {
	compareWakes(t, agenttty.OpenCode, func(wakeRig) (wakeRig, func(string)) {
		rig := newWakeRig(t, agenttty.OpenCode)
		triggers := rig.Dir("triggers")
		rig.Write(rig.Getenv("XDG_CONFIG_HOME")+"/opencode/plugins/bare.js", fmt.Sprintf(barePlugin, triggers, testbed.Binary(t)))
		agenttty.OpenCode.Start(rig.Bed, rig.folder).WaitFor("1 MCP")
		return rig, func(words string) { testbed.Must(t, os.Symlink("/", filepath.Join(triggers, words))) }
	})
}
