package codex

import (
	"slices"
	"strings"
	"testing"

	"session-bridge/internal/agent"
)

func TestACommandWithoutATerminalIsHeadless(t *testing.T) {
	for line, want := range map[string]bool{
		"codex": false, "codex resume --last": false, "codex --no-daemon -p review": false, "codex -C exec": false,
		"codex exec hello": true, "codex -p fast review": true, "codex --no-daemon e": true,
	} {
		if got := isHeadless(strings.Fields(line)); got != want {
			t.Errorf("%s: headless is %v", line, got)
		}
	}
}

func TestAPatchNamesTheFilesThatItWrites(t *testing.T) {
	event, err := Agent{}.ParseEvent([]byte(`{"hook_event_name":"PreToolUse","cwd":"/app","tool_name":"apply_patch","tool_input":
		{"command":"*** Begin Patch\n*** Update File: a.go\n*** Move to: b.go\n@@\n-x\n+y\n*** Delete File: /app/c.go\n*** End Patch"}}`), nil)
	if err != nil {
		t.Fatal(err)
	}
	event.ResolvePaths("/")
	if event.Kind != agent.ToolStarting || !slices.Equal(event.Tool.Writes, []string{"/app/a.go", "/app/b.go", "/app/c.go"}) {
		t.Errorf("got %+v", event)
	}
}

func TestOnlyTheReviewsOfOurHooksAreRemoved(t *testing.T) {
	const ours, theirs = "bridge@bridge:hooks/hooks.json:stop:0:0", "/home/u/.codex/hooks.json:stop:0:0"
	for want, hooks := range map[string]object{
		"":                           {"state": object{theirs: nil}},
		`hooks.state."` + ours + `"`: {"state": object{ours: nil, theirs: nil}},
		"hooks.state":                {"state": object{ours: nil}, "Stop": nil},
		"hooks":                      {"state": object{ours: nil}},
	} {
		if got := strings.Join(reviewKeys(hooks), " "); got != want {
			t.Errorf("%v: got %q, want %q", hooks, got, want)
		}
	}
}

func TestSettingsKeepTheFormInWhichTheyWereSaved(t *testing.T) {
	for before, want := range map[string]string{
		"": "a\nb\n", "a\n": "a\nb\n", "a\r\n": "a\r\nb\r\n", "\ufeffa\n": "\ufeffa\nb\n", "\ufeffa\r\n": "\ufeffa\r\nb\r\n", "a\r\nc\n": "a\nb\n",
	} {
		if got := string(withEncodingOf([]byte(before), []byte("a\nb\n"))); got != want {
			t.Errorf("after %q: got %q", before, got)
		}
		if again := string(withEncodingOf([]byte(before), []byte(want))); again != want {
			t.Errorf("after %q, again: got %q", before, again)
		}
	}
}
