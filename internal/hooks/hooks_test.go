package hooks

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"strconv"
	"testing"

	"session-bridge/internal/agent"
	"session-bridge/internal/app"
	"session-bridge/internal/claudecode"
	"session-bridge/internal/peers"
	"session-bridge/internal/testbed"
)

// FuzzEvent feeds a started session's hooks any event. They must not crash, and may print only one JSON object.
func FuzzEvent(f *testing.F) {
	for _, seed := range []string{
		`{"hook_event_name":"SessionStart","session_id":"../../x","source":"clear"}`, `{"hook_event_name":"UserPromptSubmit","prompt":"<task-notification>\nMESSAGE_ID=x\n"}`,
		`{"hook_event_name":"PreToolUse","agent_id":"a","tool_use_id":"../../../x","tool_name":"mcp__plugin_bridge_bridge__mesh_ask"}`,
		`{"hook_event_name":"PreToolUse","tool_name":"Edit","tool_input":{"file_path":7}}`, "\ufeff{\"hook_event_name\":\"Stop\"}\r\n", `{"hook_event_name":5}`, "",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		event, err := claudecode.Agent{}.ParseEvent(data, func(string) string { return "" })
		if err != nil {
			return
		}
		bed := testbed.New(t)
		bed.Setenv("CLAUDE_PID", strconv.Itoa(os.Getpid()))
		a, err := app.New(app.Options{Role: app.Hook, Getenv: bed.Getenv, Folder: bed.Dir("project"), HookOf: claudecode.Agent{}, Event: event})
		testbed.Must(t, err)
		defer a.Close()
		_, _, err = a.Mesh().Start(context.Background(), peers.StartOptions{})
		testbed.Must(t, err)
		var stdout bytes.Buffer
		testbed.Must(t, Handle(context.Background(), a, event, &stdout))
		if stdout.Len() > 0 && !json.Valid(stdout.Bytes()) {
			t.Fatalf("printed %q", &stdout)
		}
		for _, folder := range []string{bed.Home, bed.Home + "/.claude"} {
			if entries, _ := os.ReadDir(folder); len(entries) != 1 {
				t.Fatalf("wrote outside the state folder: %v", entries)
			}
		}
	})
}

// runHook handles one event of a client in the folder library, and returns what the hook prints.
func runHook(t *testing.T, bed *testbed.Bed, client agent.Agent, input map[string]string) string {
	t.Helper()
	event, err := client.ParseEvent([]byte(agent.JSON(input)), bed.Getenv)
	testbed.Must(t, err)
	a, err := app.New(app.Options{Role: app.Hook, Getenv: bed.Getenv, Folder: bed.Dir("library"), HookOf: client, Event: event})
	testbed.Must(t, err)
	defer a.Close()
	var stdout bytes.Buffer
	testbed.Must(t, Handle(t.Context(), a, event, &stdout))
	return stdout.String()
}
