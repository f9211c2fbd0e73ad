package agent_test

import (
	"fmt"
	"testing"

	"session-bridge/internal/agent"
)

func TestAToolsPathsBecomeAbsolute(t *testing.T) {
	for folder, want := range map[string]string{"/now": "/now/r [/now/a /b]", "": "/start/r [/start/a /b]"} {
		event := agent.Event{Folder: folder, Tool: agent.Tool{Reads: "r", Writes: []string{"a", "", "/b"}}}
		event.ResolvePaths("/start")
		if got := fmt.Sprint(event.Tool.Reads, " ", event.Tool.Writes); got != want {
			t.Errorf("in %q: got %s", folder, got)
		}
	}
}
