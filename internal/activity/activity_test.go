package activity

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"session-bridge/internal/agent"
)

func TestWhichWordsEndWithAQuestion(t *testing.T) {
	for words, want := range map[string]bool{
		"Shall I go on?":                          true,
		"Done.\r\n\r\n**Push it now?** 🙂\r\n":     true,
		"Which one?\n\n1. Postgres\n2) SQLite\n":  true,
		"Which?\n- **A.** fast\n(b) small":        true,
		"Should I use `ctx`? It would be tidier.": true,
		"続けますか？はい。":                               true,
		"Why did it fail?\n\nThe port was taken.": false,
		"It matches `colou?` now.":                false,
		"See https://host/path?page=2 for more.":  false,
		"Run:\n```\nls what?\n```":                false,
		"":                                        false,
	} {
		if got := LastQuestion(words) != ""; got != want {
			t.Errorf("%q: got %v", words, got)
		}
	}
}

type session struct {
	Record
	now time.Time
}

func (s *session) on(turn agent.Activity, event agent.Event) {
	s.now = s.now.Add(time.Second)
	s.Apply(&event, Facts{Now: s.now, Turn: turn, FromPeer: event.Prompt == "mail"})
}

func (s *session) turn(prompt string, end agent.Event) {
	s.on(agent.Busy, agent.Event{Kind: agent.Prompt, Prompt: prompt, Woken: prompt == "mail" || prompt == "task"})
	s.on(agent.Idle, end)
}

func says(words string, tasks ...string) agent.Event {
	return agent.Event{Kind: agent.TurnEnding, LastWords: words, Tasks: tasks}
}

func TestWhatATurnLeavesForItsUser(t *testing.T) {
	var s session
	expect := func(ending Need, prompt, words string) {
		t.Helper()
		if s.Ending != ending || s.LastPrompt != prompt || s.LastWords != words {
			t.Fatalf("got %q, %q, %q", s.Ending, s.LastPrompt, s.LastWords)
		}
	}
	s.turn("mail", says("Answered."))
	expect("", "", "Answered.")
	s.turn("Fix it", says("Push?"))
	s.turn("mail", says("Answered."))
	s.Seen()
	expect(Question, "Fix it", "Push?")
	s.turn("Test it", says("Started.", "go test"))
	expect("", "Test it", "Started.")
	if doing := s.Doing(agent.Idle); doing != "in the background: go test" {
		t.Fatal(doing)
	}
	s.turn("task", says("They pass."))
	expect(Finished, "Test it", "They pass.")
	s.Seen()
	expect("", "Test it", "They pass.")
	s.turn("mail", agent.Event{Kind: agent.TurnFailed, LastWords: "API Error: 500"})
	expect(Failure, "Test it", "API Error: 500")
	s.on(agent.Idle, agent.Event{Kind: agent.ConversationCleared})
	expect("", "", "")
}

func TestWhatASessionIsDoing(t *testing.T) {
	var s session
	expect := func(doing string, since int) {
		t.Helper()
		if got := s.Doing(s.Turn); got != doing || s.Since.Second() != since {
			t.Fatalf("got %q since %d", got, s.Since.Second())
		}
	}
	test := agent.Tool{ID: "1", Name: "Bash", Subject: "TOKEN=abc go\n  test", Command: true}
	edit := agent.Tool{ID: "2", Name: "Edit", Subject: "a.go", Writes: []string{"/p/a.go"}}
	s.on(agent.Busy, agent.Event{Kind: agent.Prompt})
	expect("thinking", 1)
	s.on(agent.Busy, agent.Event{Kind: agent.ToolStarting, Tool: test})
	s.on(agent.Busy, agent.Event{Kind: agent.ToolStarting, Tool: edit})
	s.on(agent.Busy, agent.Event{Kind: agent.ToolFinished, Tool: edit})
	s.on(agent.Busy, agent.Event{Kind: agent.Prompt, Woken: true, Prompt: "mail"})
	expect("Bash: TOKEN=[masked] go test", 1)
	s.on(agent.Busy, agent.Event{Kind: agent.ToolFinished, Tool: test})
	s.on(agent.Busy, says("Not yet the end."))
	expect("thinking, after Bash: TOKEN=[masked] go test", 1)
	s.on(agent.Idle, says("Done."))
	expect("", 8)
	if got := fmt.Sprint(s.Files, s.Commands, s.Ending); got != "[/p/a.go] [TOKEN=[masked] go test]finished" {
		t.Fatal(got)
	}
}

func TestARecordStaysSmall(t *testing.T) {
	var s session
	long := "start " + strings.Repeat("é ", 1<<20) + "end?"
	for i := range 150 {
		tool := agent.Tool{ID: fmt.Sprint(i), Name: "Bash", Subject: long[:600], Command: true, Writes: []string{fmt.Sprint("/p/", i)}}
		s.on(agent.Busy, agent.Event{Kind: agent.ToolStarting, Tool: tool})
		s.on(agent.Busy, agent.Event{Kind: agent.ToolFinished, Tool: agent.Tool{Writes: tool.Writes}})
		s.StartedJob(tool.ID)
	}
	s.turn(long, says(long, long))
	stored, _ := json.Marshal(s.Record)
	if len(stored) > 12<<10 || !strings.HasPrefix(s.LastWords, "start é") || !strings.HasSuffix(s.LastWords, "end?") || s.Files[MaxFiles-1] != "/p/149" {
		t.Fatalf("%d bytes: %.300s", len(stored), stored)
	}
}
