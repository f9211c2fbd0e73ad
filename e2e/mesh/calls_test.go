package mesh

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"session-bridge/internal/testbed"
)

// browser_tabs without a browser stands for any shared tool here: only the peer's own process can give its error.
func TestPeersCallsRunInThePeersResident(t *testing.T) {
	w := newWorld(t)
	app, lib := w.mcp("app"), w.mcp("lib")
	libID := w.peer("lib").ID
	contains(t, app.Fails("browser_tabs", args{"peer": "lib"}, "no_browser"), "lib: ")
	contains(t, w.Bridge(w.Root, "call", "browser_tabs", "peer=lib").Exits(1).Stderr, "lib: ")
	var audited []string
	for _, record := range decode[[]struct{ Session, Caller, Tool string }](w.Bridge(w.Root, "audit", "--json")) {
		if record.Tool == "browser_tabs" {
			audited = append(audited, fmt.Sprint(record.Caller, record.Session == libID))
		}
	}
	equal(t, "the audit log", toJSON(audited), `["peer:apptrue","mcpfalse","peer:shelltrue","clifalse"]`)
	equal(t, "what is left behind", entries(w.State+"/sessions/"+libID+"/calls")+entries(w.inbox(libID)), 0)

	// The peer's own process refuses what it does not serve, whatever a file asks for.
	call := w.State + "/sessions/" + libID + "/calls/mine"
	must(t, os.Rename(w.Write("call", `{"from": "x", "tool": "mesh_stop", "arguments": {}, "deadline": "2999-01-01T00:00:00Z"}`), call+".call"))
	eventually(t, "the refusal", func() bool { return strings.Contains(toJSON(readObject(call+".result")), "never served to a peer") })
	app.Fails("mesh_stop", args{"peer": "lib"}, "invalid_argument")

	w.Bridge(w.Root, "start", "--session", "lib", "--share", "editor").Exits(0)
	contains(t, app.Fails("browser_tabs", args{"peer": "lib"}, "denied"), "does not share its browser")

	must(t, lib.Cmd.Process.Signal(syscall.SIGSTOP))
	eventually(t, "the server to be suspended", func() bool {
		return strings.HasPrefix(w.Run(w.Command(w.Root, "ps", "-o", "stat=", "-p", fmt.Sprint(lib.Cmd.Process.Pid))).Stdout, "T")
	})
	pending := app.Begin("browser_tabs", args{"peer": "lib"})
	eventually(t, "the call's file", func() bool { return entries(w.State+"/sessions/"+libID+"/calls") == 2 })
	lib.Kill()
	contains(t, pending.Result().Text(), "peer_away")

	shell := w.shell("shell")
	contains(t, app.Fails("browser_tabs", args{"peer": "shell"}, "unsupported"), "no resident process")
	shell.start("listen", "--follow")
	w.awaitState("shell", "listening")
	app.Fails("browser_tabs", args{"peer": "shell"}, "no_browser")
}

func TestAWriteToolNeedsApproval(t *testing.T) {
	w := newWorld(t)
	share := args{"groups": []string{}}
	contains(t, w.mcp("plain").Fails("mesh_share", share, "denied"), "permissions.mesh", "--approvals client")

	for action, want := range map[string]string{"accept": "nothing but its answers", "decline": "denied: the user did not approve"} {
		asked := make(chan string, 1)
		client := w.ConnectMCP(w.Command(w.Dir(action), testbed.Binary(t), "mcp"), func(_ string, params json.RawMessage) any {
			asked <- string(params)
			return args{"action": action, "content": args{}}
		})
		client.OK("mesh_start", nil)
		contains(t, client.Call("mesh_share", share).Text(), want)
		contains(t, <-asked, "Allow mesh_share?")
	}
}

func TestTheServerOffersTheChosenFamilies(t *testing.T) {
	w := newWorld(t)
	var listed struct {
		Tools []struct {
			Name string
			Meta map[string]any `json:"_meta"`
		}
	}
	must(t, json.Unmarshal(w.MCP(w.Root, "--tools", "mesh").Request("tools/list", args{}), &listed))
	var loaded []string
	for _, tool := range listed.Tools {
		equal(t, tool.Name+" is the mesh's", strings.HasPrefix(tool.Name, "mesh_"), true)
		if tool.Meta["anthropic/alwaysLoad"] == true {
			loaded = append(loaded, tool.Name)
		}
	}
	equal(t, "always loaded", toJSON(loaded), `["mesh_ask","mesh_reply"]`)
	contains(t, w.Bridge(w.Root, "mcp", "--tools", "mseh").Exits(2).Stderr, "Did you mean mesh")
}

func TestAuditFollows(t *testing.T) {
	w := newWorld(t)
	following := w.StartBridge(w.Root, "audit", "--follow", "--json")
	w.shell("app").run("status").Exits(0)
	eventually(t, "both calls", func() bool { return strings.Count(following.Stdout.String(), "\n") == 2 })
	contains(t, following.Stdout.String(), `"tool":"mesh_start"`, `"tool":"mesh_status"`)
}
