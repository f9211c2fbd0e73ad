package claudecode

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyAConversationWithTurnsIsWorthAFork(t *testing.T) {
	user := func(words string) string { return `{"type":"user","message":{"content":"` + words + `"}}` + "\n" }
	command := func(name, args string) string {
		return user(`<command-message>x</command-message>\n<command-name>` + name + `</command-name>\n<command-args>` + args + `</command-args>`)
	}
	const reply = `{"type":"assistant","message":{"model":"m","content":[{"type":"text","text":"Done."}]}}` + "\n"
	const result = `{"type":"user","message":{"content":[{"type":"tool_result","content":"ok"}]}}` + "\n"
	started := command("/bridge:bridge", "start lib") + reply + result + reply
	for name, c := range map[string]struct {
		transcript string
		want       bool
	}{
		"empty":                 {"", false},
		"cleared":               {command("/clear", "") + strings.Replace(reply, `"m"`, `"<synthetic>"`, 1), false},
		"only named":            {`{"type":"custom-title","customTitle":"lib"}` + "\n", false},
		"only started":          {started, false},
		"a prompt in its turn":  {started + user("why?"), true},
		"woken by a peer":       {started + user("<task-notification>") + reply, true},
		"asked a peer":          {command("/bridge", "ask why") + reply, true},
		"ran another's command": {command("/review", "") + reply, true},
	} {
		config := t.TempDir()
		project := filepath.Join(config, "projects", "-gone")
		if err := os.MkdirAll(project, 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(project, "one.jsonl"), []byte(c.transcript), 0o600); err != nil {
			t.Fatal(err)
		}
		if found := WithTurns(config, []string{"one", "missing", "one"}); (len(found) == 1) != c.want {
			t.Errorf("%s: found %v", name, found)
		}
	}
}
