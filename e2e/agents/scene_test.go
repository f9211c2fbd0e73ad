package agents

import (
	"fmt"
	"strings"
	"testing"

	"session-bridge/internal/testbed"
	"session-bridge/internal/testbed/agenttty"
	"session-bridge/internal/testbed/modelapi"
)

func TestThreeVendorsWorkTogether(t *testing.T) {
	if !testbed.Isolated(t) {
		return
	}
	w := newWorld(t)
	w.Setenv("XDG_DATA_HOME", w.Dir("it's $data"))
	author, reviewer, docs := w.Dir("author"), w.Dir("reviewer"), w.Dir("docs")
	models := []*model{w.use(agenttty.Claude, author), w.use(agenttty.Codex, reviewer), w.use(agenttty.OpenCode)}
	w.run("install").Exits(0)
	opencode := w.start(models[2], docs, "docs", "--agent", "plan", "--model", "scripted/gpt-other")
	claude, _ := w.start(models[0], author, "author"), w.start(models[1], reviewer, "reviewer")
	eventually(t, "all three to be listed", func() bool {
		var rows []string
		for _, s := range w.peers() {
			rows = append(rows, fmt.Sprint(s.Name, " ", s.Agent, " ", s.State))
		}
		return strings.Join(rows, ", ") == "author claude listening, docs opencode listening, reviewer codex listening, user  idle"
	})

	review := claude.turn(does(claude.Bridge("mesh_ask", args{"peer": "reviewer", "text": "Is this diff right?\n-retries := 3\n+retries := 0"})))
	contains(t, review.ResultText(), "reviewer: codex on: Is this diff right?")
	contains(t, models[1].last().Text, "author asks", "+retries := 0")

	// A wake keeps OpenCode's mode and model: first those of its command line, then those of its last prompt.
	inMode := func(mode string) {
		t.Helper()
		contains(t, w.ask("docs", "Which mode?").Content, "opencode on:")
		opencode.awaitRest()
		woken := modelapi.Request{}
		for _, r := range opencode.api.Requests() {
			if r.Brings("Which mode?") && r.LastTool == "" {
				woken = r
			}
		}
		if plans := strings.Contains(woken.NewText, "Plan mode ACTIVE"); woken.Model != "gpt-other" || plans != (mode == "plan") {
			t.Fatalf("a wake in %s mode has used the model %s, with %s", mode, woken.Model, woken)
		}
	}
	inMode("plan")
	answer := opencode.turn(does(opencode.Bridge("mesh_ask", args{"peer": "author", "text": "What has changed?"})))
	contains(t, answer.ResultText(), "author: claude on: What has changed?")
	inMode("plan")
	opencode.Press("Tab")
	opencode.WaitFor("Build · ")
	opencode.turn(does(modelapi.Call("apply_patch", args{"patchText": "*** Begin Patch\n*** Add File: notes.md\n+Retries are off.\n*** End Patch"})))
	contains(t, w.run("peers", "docs", "--json").Exits(0).Stdout, docs+"/notes.md")
	inMode("build")

	// One vendor's agent starts another's, and is woken when that has finished.
	tester := args{"agent": "codex", "name": "tester", "dir": reviewer, "text": "Test the retries."}
	claude.prompt(does(claude.Bridge("mesh_spawn", tester)))
	w.AwaitDialogRecord("mesh_spawn", tester)
	claude.Approve()
	contains(t, models[1].api.WaitForText("Test the retries.").Text, "your user has asked")
	claude.api.WaitForText("tester has finished")
}
