package agent_test

import (
	"strings"
	"testing"

	"session-bridge/internal/agent"
)

func TestAPatchNamesItsFiles(t *testing.T) {
	patch := `*** Begin Patch
  *** Add File: new file.txt
+*** Delete File: only text
*** Update File: old.go
*** Move to: /abs/moved.go
@@
 *** Delete File: only context
-a
+b
*** Delete File: gone: really.txt
*** End Patch`
	for _, saved := range []string{patch, strings.ReplaceAll(patch, "\n", "\r\n")} {
		if got := strings.Join(agent.PatchedFiles(saved), "|"); got != "new file.txt|old.go|/abs/moved.go|gone: really.txt" {
			t.Errorf("got %q", got)
		}
	}
}

func TestEveryAgentSurvivesOddEvents(t *testing.T) {
	for _, name := range []string{"codex", "opencode", "gemini"} {
		each, getenv := agent.Named(name), func(string) string { return "" }
		if _, err := each.ParseEvent([]byte("hello"), getenv); err == nil {
			t.Errorf("%s takes any text for an event", name)
		}
		event, err := each.ParseEvent([]byte("\ufeff"+`{"hook_event_name":"New","event":"new","tool_input":7,"input":[],"cwd":"/a","folder":"/a"}`), getenv)
		if err != nil || event.Kind != "" || event.Folder != "/a" {
			t.Errorf("%s reads an event of a later release as %+v, %v", name, event, err)
		}
		// For our own tools only a denial is passed on. These clients ask by their own rules.
		for decision, passed := range map[agent.Decision]bool{agent.Deny: true, agent.Allow: false, agent.Ask: false} {
			said := each.FormatReply(&agent.Event{Kind: agent.ToolStarting, Tool: agent.Tool{Own: "edit_apply"}}, &agent.Reply{Decision: decision, Reason: "the reason"})
			if strings.Contains(string(said), "the reason") != passed {
				t.Errorf("for %s, %s says %s", decision, name, said)
			}
		}
	}
}
