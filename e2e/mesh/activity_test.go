package mesh

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// doings holds the JSON keys that tell what a session is doing.
type doings struct {
	Name       string    `json:"name"`
	State      string    `json:"state"`
	Since      time.Time `json:"since"`
	Doing      string    `json:"doing"`
	WaitingFor string    `json:"waitingFor"`
	NeedsUser  bool      `json:"needsUser"`
	Need       string    `json:"need"`
	LastPrompt string    `json:"lastPrompt"`
	LastWords  string    `json:"lastWords"`
	Unanswered int       `json:"unanswered"`
	Pane       string    `json:"pane"`
	Repository string    `json:"repository"`
	Files      []string  `json:"files"`
	Commands   []string  `json:"commands"`
	Jobs       []string  `json:"jobs"`
}

// asTool is what another session's tools see of a session.
func (w *world) asTool(name string) doings {
	w.t.Helper()
	return decode[[]doings](w.Bridge(w.Root, "call", "--json", "mesh_peers", "peer="+name).Exits(0))[0]
}

// works has a client go through a turn up to a dialog, with secrets in all of its words.
func (c *client) works() {
	c.hook("UserPromptSubmit", args{"prompt": "Deploy, private prompt, with API_TOKEN=hunter2"})
	c.hook("PostToolUse", args{"tool_name": "Edit", "tool_input": args{"file_path": "private.go"}})
	deploy := args{"tool_name": "Bash", "tool_use_id": "t1", "tool_input": args{"command": "./private-deploy --password hunter2"}}
	c.hook("PreToolUse", deploy)
	c.hook("PermissionRequest", deploy)
}

func TestActivityIsShownOnlyWhereItIsShared(t *testing.T) {
	w := newWorld(t)
	repository := w.repository("open")
	w.git(repository, "worktree", "add", "-q", w.Root+"/unstarted")
	open, closed, app := w.startedClient("open"), w.client("closed", "c2"), w.mcp("app")
	closed.OK("mesh_start", args{"shareNothing": true})
	before := time.Now()
	for _, c := range []*client{open, closed, w.opened("unstarted", "")} {
		c.works()
	}
	w.shell("ops").post("closed", "a private question")

	seen := w.asTool("open")
	equal(t, "what it is at", toJSON([]any{seen.State, seen.Need, seen.WaitingFor, seen.Files, seen.Commands, seen.Repository}),
		toJSON([]any{"blocked", "dialog", "Bash: ./private-deploy --password [masked]", []string{repository + "/private.go"},
			[]string{"./private-deploy --password [masked]"}, repository}))
	equal(t, "whether the state began during the test", seen.Since.After(before) && seen.Since.Before(time.Now()), true)
	contains(t, app.OK("mesh_peers", args{"peer": "open"}), "Last prompt: Deploy, private prompt", "waits at a dialog: Bash", "Changed: private.go")
	stored, err := os.ReadFile(w.State + "/sessions/" + w.peer("open").ID + "/recent.json")
	must(t, err)
	lacks(t, string(stored), "hunter2")

	for _, name := range []string{"closed", "unstarted"} {
		equal(t, "whether "+name+" needs its user", w.asTool(name).NeedsUser, true)
		lacks(t, toJSON(w.asTool(name))+app.OK("mesh_peers", args{"peer": name}), "private")
	}
	equal(t, "rows with words", strings.Count(app.OK("mesh_peers", nil), "private prompt"), 1)
	contains(t, app.OK("mesh_peers", args{"peer": "closed"}), "Owes an answer: to ops")
	contains(t, open.OK("mesh_peers", args{"peer": "unstarted"}), "private prompt")
	contains(t, closed.OK("mesh_peers", args{"peer": "closed"}), "private prompt", "a private question")
}

func TestAModelsListOfPeersStaysShort(t *testing.T) {
	w := newWorld(t)
	app := w.mcp("app")
	for i := range 50 {
		w.Write(fmt.Sprintf("%s/sessions/peer%d/manifest.json", w.State, i),
			toJSON(args{"sessionId": "x", "name": fmt.Sprint("worker-", i), "projectPath": "/code/worker", "summary": strings.Repeat("long ", 100)}))
	}
	listed := app.OK("mesh_peers", nil)
	contains(t, listed, "app (you)", "And 39 more", "worker-0", "worker-49")
	equal(t, "under 4 KB", len(listed) < 4000, true)
}

func TestTheUserIsToldOnceOfEachNeed(t *testing.T) {
	w := newWorld(t)
	told := w.Write("told", "")
	w.Write(w.State+"/config.toml", fmt.Sprintf("[notify]\nafterSeconds = 0\ncommand = %q\n",
		`{ printf '%s|%s|%s|' "$BRIDGE_NAME" "$BRIDGE_NEED" "$BRIDGE_TEXT"; cat; } >> `+told))
	c := w.opened("lib", "")
	notices := func(count int) (lines []string) {
		t.Helper()
		eventually(t, fmt.Sprint(count, " notices"), func() bool {
			data, _ := os.ReadFile(told)
			lines = strings.SplitAfter(string(data), "\n")
			return len(lines) > count
		})
		equal(t, "the notices", len(lines)-1, count)
		return lines
	}
	c.works()
	contains(t, notices(1)[0], "lib|dialog|waits at a dialog: Bash: ./private-deploy", `"needsUser":true`)
	c.hook("Stop", args{"last_assistant_message": "Done.\n\nRun $(touch pwned) `touch pwned` now?"})
	contains(t, notices(2)[1], "lib|question|asks: Run $(touch pwned)")

	// A peer's turn in between is no new need.
	w.shell("app").send("lib", "news")
	c.woken(c.waiter().Wait().Exits(2).Stderr)
	c.hook("Stop", args{"last_assistant_message": "Noted."})
	equal(t, "the need after that", w.asTool("lib").Need, "question")
	c.hook("UserPromptSubmit", args{"prompt": "Yes"})
	c.hook("StopFailure", args{"error": "rate_limit"})
	contains(t, notices(3)[2], "lib|failed|failed: rate_limit")
	if _, err := os.Stat(c.folder + "/pwned"); err == nil {
		t.Fatal("a model's words ran in a shell")
	}
}
