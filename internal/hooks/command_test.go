package hooks

import (
	"fmt"
	"os"
	"strconv"
	"testing"
	"time"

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
		return runHook(t, bed, claudecode.Agent{}, map[string]string{"hook_event_name": name, "session_id": "c1", "source": "startup", "prompt": prompt})
	}
	hook("SessionStart", "")
	bed.Write(fmt.Sprintf("home/.claude/sessions/%d.json", os.Getpid()),
		fmt.Sprintf(`{"sessionId": "c1", "status": "busy", "statusUpdatedAt": %d}`, time.Now().Add(time.Hour).UnixMilli()))
	testbed.Contains(t, hook("UserPromptSubmit", "/bridge peers"), "library (you)  idle")

	hook("UserPromptSubmit", "Fix the typo")
	testbed.Contains(t, hook("UserPromptSubmit", "/bridge peers"), "library (you)  busy")
}
