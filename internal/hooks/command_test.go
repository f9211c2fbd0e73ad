package hooks

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"session-bridge/internal/agent"
	"session-bridge/internal/app"
	"session-bridge/internal/claudecode"
	"session-bridge/internal/testbed"
)

// Claude Code calls itself busy while a prompt's hook runs, and may write that down after the hook has begun.
func TestLookingDoesNotCountAsATurn(t *testing.T) {
	bed := testbed.New(t)
	bed.Setenv("CLAUDE_PID", strconv.Itoa(os.Getpid()))
	bed.Setenv("CLAUDE_CODE_SESSION_ATTENDED", "1")
	bed.Setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
	hook := func(name, prompt string) string {
		input := agent.JSON(map[string]string{"hook_event_name": name, "session_id": "c1", "source": "startup", "prompt": prompt})
		event, err := claudecode.Agent{}.ParseEvent([]byte(input), bed.Getenv)
		testbed.Must(t, err)
		a, err := app.New(app.Options{Role: app.Hook, Getenv: bed.Getenv, Folder: bed.Dir("library"), HookOf: claudecode.Agent{}, Event: event})
		testbed.Must(t, err)
		defer a.Close()
		var stdout strings.Builder
		testbed.Must(t, Handle(t.Context(), a, event, &stdout))
		return stdout.String()
	}
	hook("SessionStart", "")
	bed.Write(fmt.Sprintf("home/.claude/sessions/%d.json", os.Getpid()),
		fmt.Sprintf(`{"sessionId": "c1", "status": "busy", "statusUpdatedAt": %d}`, time.Now().Add(time.Hour).UnixMilli()))
	testbed.Contains(t, hook("UserPromptSubmit", "/bridge peers"), "library (you)  idle")

	hook("UserPromptSubmit", "Fix the typo")
	testbed.Contains(t, hook("UserPromptSubmit", "/bridge peers"), "library (you)  busy")
}
