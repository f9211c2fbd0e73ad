package mesh

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"session-bridge/internal/testbed/claudetty"
	"session-bridge/internal/testbed/modelapi"
)

func sixAgents(gate string) modelapi.Script {
	return func(r modelapi.Request) modelapi.Reply {
		switch {
		case strings.Contains(r.NewText, "Clean up"):
			return modelapi.Call("Bash", args{"command": "rm -r build"})
		case strings.Contains(r.NewText, "Pick a database"):
			return modelapi.Say("Both would work.\n\nPostgres or SQLite?")
		case strings.Contains(r.NewText, "Run the tests"):
			return modelapi.Call("Bash", args{"command": "sh " + gate})
		case strings.Contains(r.NewText, "Fix the typo"):
			return modelapi.Say("Fixed.")
		case r.Brings(" asks (") && r.LastTool != "":
			// Its own ask has returned with the other's question, about which it is still thinking.
			<-r.Done
		}
		if asking := plainAsk.FindStringSubmatch(r.NewText); asking != nil && r.LastTool == "" {
			return call("mesh_ask", args{"peer": asking[1], "text": asking[2], "timeoutSeconds": 600})
		} else if r.Brings(" asks (") {
			return call("mesh_ask", args{"peer": "web", "text": "Which page?", "timeoutSeconds": 600})
		}
		return modelapi.Say("Noted.")
	}
}

func TestSixAgentsAtAGlance(t *testing.T) {
	w := newWorld(t)
	api := modelapi.Start(t, sixAgents(w.Write("run-tests", `while [ -e "$0" ]; do sleep 0.2; done`)))
	for _, name := range []string{"api", "web", "docs"} {
		w.git(w.repository(name), "worktree", "add", "-q", w.Root+"/"+name+"-next")
	}
	clients := map[string]*claudetty.Client{}
	for _, name := range []string{"api", "api-next", "web", "web-next", "docs", "docs-next"} {
		clients[name] = w.claude(api, name, "--allowedTools", "Bash(sh:*)")
	}
	w.awaitState("api", "listening")
	for name, prompt := range map[string]string{
		"web-next": "Clean up", "docs": "Pick a database", "api-next": "Run the tests", "docs-next": "Fix the typo", "web": "ask api What changed?",
	} {
		clients[name].Type(prompt)
	}
	inRepository := func(name string) (seen doings) {
		t.Helper()
		return decode[[]doings](w.Bridge(w.Dir(name), "call", "--json", "mesh_peers", "peer="+name).Exits(0))[0]
	}
	for name, want := range map[string]string{
		"web-next": "blocked dialog Bash: rm -r build", "docs": "listening question", "docs-next": "listening finished",
		"api-next": "busy  Bash: sh", "api": "busy  mesh_ask: web", "web": "busy  thinking, after mesh_ask: api",
	} {
		eventually(t, name+" to be "+want, func() bool {
			seen := inRepository(name)
			return strings.HasPrefix(seen.State+" "+seen.Need+" "+seen.Doing, want)
		})
		seen := inRepository(name)
		equal(t, "the repository and pane of "+name, seen.Repository+seen.Pane, w.Root+"/"+strings.TrimSuffix(name, "-next")+"%0")
	}
	equal(t, "the questions that the two owe", inRepository("api").Unanswered+inRepository("web").Unanswered, 2)

	top := w.terminal(w.Root, 110, "$B top")
	screen := ansi.Strip(top.shows("3 need you"))
	t.Log("\n" + screen)
	inOrder(t, screen, "> web-next", "! dialog", "Bash: rm -r build", "docs ", "! question", "Postgres or SQLite?", "docs-next", "! finished", "busy")
	contains(t, screen, "Bash: sh ", "mesh_ask: web")
	top.tmux("send-keys", "Enter")
	top.shows("Do you want to proceed?")

	// Once the dialog is answered, and the user is back, those two need nobody.
	clients["web-next"].Press("Escape")
	clients["docs-next"].Type("/bridge peers")
	contains(t, clients["docs-next"].WaitFor("docs-next (you)"), "asks: Postgres or SQLite?")
	eventually(t, "the needs to pass", func() bool { return !inRepository("web-next").NeedsUser && !inRepository("docs-next").NeedsUser })
}
