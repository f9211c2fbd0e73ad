package browser_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"session-bridge/internal/proc"
	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
)

// pair starts a front end's session, and a back end's in another project.
func pair(t *testing.T) (front, back *session) {
	front = newSession(t)
	back = (&session{t: t, bed: front.bed, binary: front.binary, project: front.bed.Dir("api"), site: front.site}).another()
	front.ok("mesh_start", args{"name": "web"})
	back.ok("mesh_start", args{"name": "api"})
	return front, back
}

func TestTheBackEndSeesTheFrontEndsFailingCall(t *testing.T) {
	front, back := pair(t)
	web := args{"peer": "web"}
	back.fails("browser_ax_tree", web, "no_browser", "mesh_ask")
	front.fails("browser_tabs", nil, "no_browser")

	front.ok("browser_launch", args{"url": front.site + "/shop.html"}, "Peers may read it")
	front.click("#buy")
	failed := back.ok("browser_network", args{"peer": "web", "failed": true, "filter": "/api/"}, "/api/orders 422")
	order := capture(t, failed, `(r\d+) POST`)
	seen := back.ok("browser_network", args{"peer": "web", "id": order},
		`{"sku":"tea-42","quantity":"two"}`, "quantity must be a number", "authorization: Bearer [masked]", "cookie: sid=[masked]")
	back.ok("browser_console", web, "Order failed with 422")
	back.ok("browser_ax_tree", web, `button "Buy" focused`)
	back.ok("browser_wait", args{"peer": "web", "text": "Terms"})
	picture, _ := back.shoot(web)
	wantSize(t, picture, 1280, 720)
	back.fails("browser_tabs", nil, "no_browser")

	t.Log("A script reads the same as JSON.")
	var request struct {
		Status         int
		RequestHeaders map[string]string
		RequestBody    struct{ Text string }
	}
	called := back.bed.Bridge(back.bed.Dir("shell"), "call", "browser_network", "peer=web", "id="+order, "--json").Exits(0)
	if called.JSON(&request); request.Status != 422 || request.RequestHeaders["x-api-key"] != "[masked]" || !json.Valid([]byte(request.RequestBody.Text)) {
		t.Fatalf("%+v", request)
	}
	testbed.Lacks(t, seen+called.Stdout, "-secret")
	var shot struct{ Path string }
	back.bed.Bridge(back.bed.Dir("shell"), "call", "browser_screenshot", "peer=web", "--json").Exits(0).JSON(&shot)
	if data, _ := os.ReadFile(shot.Path); !strings.HasPrefix(string(data), "\x89PNG") {
		t.Fatalf("%q is no PNG", shot.Path)
	}

	t.Log("A password that is typed and sent stays private.")
	seen = ""
	for _, method := range []string{"method=get", "method=post", "method=post enctype=multipart/form-data"} {
		front.open(inline(`<form action=/login ` + method + `><input name=user value=ada><input name=password type=password><button>Log in</button></form>`))
		seen += front.ok("browser_type", args{"target": "[type=password]", "text": "hunter2", "keys": []string{"Enter"}}, "/login")
		listed := back.ok("browser_network", args{"peer": "web", "filter": "/login document"})
		seen += listed + back.ok("browser_tabs", web) + back.ok("browser_network", args{"peer": "web", "id": capture(t, listed, `(?s).*\n(r\d+) `)}, "ada", "[masked]")
	}
	testbed.Lacks(t, seen+back.ok("browser_console", web)+front.ok("bridge_events", nil), "hunter2")

	t.Log("A peer can't act.")
	back.fails("browser_click", args{"peer": "web", "target": "#buy"}, "invalid_argument", "peer")
	back.fails("browser_evaluate", args{"peer": "web", "expression": "document.cookie"}, "invalid_argument", "peer")
	front.fails("browser_evaluate", args{"expression": "alert('Stop')"}, "dialog_open")
	back.fails("browser_ax_tree", web, "dialog_open", "Stop", "mesh_ask")
	back.ok("browser_network", args{"peer": "web", "id": order}, "tea-42")
}

func TestOnlyASharedBrowserIsRead(t *testing.T) {
	front, back := pair(t)
	readable := func(want bool) {
		t.Helper()
		for _, tool := range []string{"browser_ax_tree", "browser_screenshot", "browser_console", "browser_network", "browser_tabs"} {
			if want {
				back.ok(tool, args{"peer": "web"})
			} else {
				back.fails(tool, args{"peer": "web"}, "denied")
			}
		}
	}
	front.ok("browser_launch", args{"url": front.site + "/done.html", "profile": "work"})
	readable(false)
	front.ok("browser_launch", args{"profile": "work", "share": true}, "Already open", "Peers may read it")
	readable(true)
	front.ok("mesh_share", args{"groups": []string{"editor"}})
	front.ok("browser_launch", args{"profile": "work"}, "if this session shares its browser")
	readable(false)
	front.ok("mesh_share", args{"groups": []string{"browser"}})
	front.ok("browser_close", nil)

	_, endpoint := front.startOwnBrowser(front.site + "/done.html")
	front.ok("browser_connect", args{"url": endpoint})
	readable(false)
	front.ok("browser_connect", args{"url": endpoint, "share": true})
	readable(true)
}

func TestClaudeCodeSeesThePage(t *testing.T) {
	const prefix = "mcp__plugin_bridge_bridge__"
	testbed.Program(t, "chromium")
	t.Parallel()
	bed, site := testbed.New(t), serve(t)
	api := modelapi.Start(t, func(request modelapi.Request) modelapi.Reply {
		switch strings.TrimPrefix(request.LastTool, prefix) {
		case "":
			return modelapi.Call("Skill", args{"skill": "bridge:browser"})
		case "Skill":
			return modelapi.Call(prefix+"browser_launch", args{"url": site + "/story.html"})
		case "browser_launch":
			return modelapi.Call(prefix+"browser_ax_tree", args{})
		case "browser_ax_tree":
			return modelapi.Call(prefix+"browser_screenshot", args{})
		}
		return modelapi.Say("Seen it")
	})
	client := claudetty.Start(bed, api, bed.Dir("project"), "--plugin-dir", testbed.PluginDir(t), "--allowedTools", "Skill")
	client.Type("look at the story")
	api.WaitForText("Never sleep")
	client.WaitFor("Do you want to proceed")
	client.Approve() // for the launch alone: the reads need none
	launched, running := proc.Find(number(t, api.WaitForText("Launched Chrome").ResultText(), `pid (\d+)`))
	api.WaitForText(`combobox "Start date"`)
	testbed.Contains(t, string(api.WaitForText("Screenshot of the viewport").Body), `"media_type":"image/png"`)
	client.WaitFor("Seen it")
	if !running {
		t.Fatal("the browser does not run")
	}
	client.Kill()
	awaitEnd(t, launched)
}
