package release

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
	"session-bridge/internal/testbed/nvimbed"
)

const toolPrefix = "mcp__plugin_bridge_bridge__"

type args = testbed.Args

// day plays the model of every client. It makes the call that a prompt is meant to lead to, and answers peers' questions.
type day struct {
	*testbed.Bed
	api   *modelapi.Server
	calls sync.Map
}

var questionID = regexp.MustCompile(`MESSAGE_ID=(\S+)\n\S+ asks `)

func (d *day) respond(r modelapi.Request) (reply modelapi.Reply) {
	if asked := questionID.FindStringSubmatch(r.NewText); asked != nil {
		d.T.Logf("The library's model is woken with:\n%s", r.NewText[strings.Index(r.NewText, "MESSAGE_ID="):])
		return modelapi.Call(toolPrefix+"mesh_reply", args{"id": asked[1], "text": "Login takes a context."})
	}
	reply = modelapi.Say("In auth.go.")
	d.calls.Range(func(prompt, call any) bool {
		if r.LastTool == "" && strings.Contains(r.NewText, strings.TrimPrefix(prompt.(string), "/bridge ")) {
			d.calls.Delete(prompt)
			reply = call.(modelapi.Reply)
		}
		return true
	})
	return reply
}

// terminal is one person's Claude Code.
type terminal struct {
	*claudetty.Client
	day *day
}

func (d *day) opens(folder string, flags ...string) terminal {
	return terminal{claudetty.Start(d.Bed, d.api, folder, append([]string{"--plugin-dir", testbed.PluginDir(d.T)}, flags...)...), d}
}

// types enters a prompt, and returns the result of the call that it leads to. Only a write tool may show a dialog.
func (c terminal) types(prompt, tool string, input args, writes bool) string {
	t := c.day.T
	t.Helper()
	before := len(c.day.api.Requests())
	c.day.calls.Store(prompt, modelapi.Call(toolPrefix+tool, input))
	if c.Type(prompt); writes {
		c.Approve()
	}
	var result string
	testbed.Eventually(t, "the result of "+tool, func() bool {
		for _, r := range c.day.api.Requests()[before:] {
			if r.LastTool == toolPrefix+tool {
				result = r.ResultText()
			}
		}
		return result != ""
	})
	t.Logf("> %s\n%s", prompt, result)
	return result
}

func (d *day) awaits(name, state string) {
	d.T.Helper()
	row := regexp.MustCompile(`(?m)^` + name + ` +\w+ +` + state)
	testbed.Eventually(d.T, name+" to be "+state, func() bool { return row.MatchString(d.Bridge(d.Root, "peers", "--all").Stdout) })
}

// With -v this prints all that the two models are told, which is the way to proofread it.
func TestADaysWork(t *testing.T) {
	const reads, writes = false, true
	t.Parallel()
	testbed.Program(t, "gopls")
	testbed.Program(t, "chromium")
	d := &day{Bed: testbed.New(t)}
	d.api = modelapi.Start(t, d.respond)
	d.UseGo()
	d.Write(d.State+"/config.toml", `browser.flags = ["--disable-background-networking", "--disable-component-update"]`)
	auth := d.Write("library/auth.go", "package auth\n\nconst Timeout = 30\n\nfunc Login() int { return Timeout }\n")
	d.Write("library/go.mod", "module auth\n\ngo 1.22\n")
	d.Write("app/go.mod", "module app\n\ngo 1.22\n")
	d.Write("app/user.go", "package main\n\nfunc loadUser() string { return \"\" }\n")
	main := d.Write("app/main.go", "package main\n\nfunc main() { println(loadUser()) }\n")
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!DOCTYPE html><title>Sign in</title><script>session.start()</script>`)
	}))
	defer site.Close()

	editor := nvimbed.Start(d.Bed, filepath.Dir(auth), "")
	editor.Lua(t, `vim.cmd.edit(args[1]); vim.fn.setline(3, "const Timeout = 90"); vim.fn.cursor(3, 7)`, auth)
	library, app := d.opens(filepath.Dir(auth)), d.opens(filepath.Dir(main))
	testbed.Contains(t, library.types("/bridge start", "mesh_start", args{"summary": "Reworking the auth API"}, reads), "Bridge active as library")
	conversation := d.api.Requests()[0].SessionID
	library.types("Open the sign-in page", "browser_launch", args{"url": site.URL}, writes)
	d.awaits("library", "listening")

	testbed.Contains(t, app.types("/bridge connect library", "mesh_connect", args{"peer": "library"}, reads), "listening")
	testbed.Contains(t, app.types("Who is here?", "mesh_peers", nil, reads), "nvim", "Reworking the auth API")
	for _, question := range []string{"What changed?", "Since which version?"} {
		testbed.Contains(t, app.types("/bridge ask "+question, "mesh_ask", args{"text": question}, reads), "library: Login takes a context.")
	}

	d.awaits("library", "listening")
	turns := func() int { return strings.Count(fmt.Sprint(d.api.Requests()), "session "+conversation) }
	before := turns()
	testbed.Contains(t, app.types("/bridge editor library", "editor_context", args{"peer": "library"}, reads), "auth.go", "nsaved")
	testbed.Contains(t, app.types("Read its auth.go", "editor_read", args{"peer": "library", "file": "auth.go"}, reads), "Timeout = 90", "unsaved")
	testbed.Contains(t, app.types("Why is its page broken?", "browser_console", args{"peer": "library"}, reads), "session is not defined")
	if turns() != before {
		t.Fatal("reading the library cost it a turn")
	}

	preview := args{"file": "user.go", "symbol": "loadUser", "newName": "fetchUser", "preview": true}
	testbed.Contains(t, app.types("What would a rename change?", "edit_rename", preview, reads), "fetchUser")
	app.types("Rename loadUser to fetchUser", "edit_rename", args{"file": "user.go", "symbol": "loadUser", "newName": "fetchUser"}, writes)
	renamed, _ := os.ReadFile(main)
	testbed.Contains(t, string(renamed), "println(fetchUser())")
	testbed.Contains(t, app.types("Hand the search to a job", "claude_task", args{"workspace": filepath.Dir(main), "prompt": "Where is the user loaded?"}, writes), "succeeded", "In auth.go.")

	library.CloseTerminal()
	d.awaits("library", "away")
	testbed.Contains(t, app.types("/bridge ask Is it released?", "mesh_ask", args{"text": "Is it released?"}, reads), "peer_away", "when it is resumed")
	d.opens(filepath.Dir(auth), "--resume", conversation)
	late := d.api.WaitForText(`to your message "Is it released?"`)
	testbed.Contains(t, late.NewText, "Login takes a context.")
	t.Logf("The app's model is woken with:\n%s\nIts terminal shows:\n%s", late.NewText, app.Screen())
	testbed.Contains(t, app.types("Show the mail", "mesh_log", nil, reads), `answered: "Is it released?"`)
}
