package claudecode

import (
	"reflect"
	"strings"
	"testing"

	"session-bridge/internal/agent"
	"session-bridge/internal/testbed"
)

func TestEventsAreTranslated(t *testing.T) {
	env := Environ{"CLAUDE_CODE_ENTRYPOINT=cli", "CLAUDE_CODE_SESSION_ATTENDED=1"}
	for input, want := range map[string]agent.Event{
		`"SessionStart","source":"startup","session_title":"auth"`:   {Kind: agent.ConversationStarted, Title: "auth"},
		`"SessionStart","source":"resume","session_title":"Made up"`: {Kind: agent.ConversationStarted},
		`"SessionStart","source":"fork","session_title":"auth (2)"`:  {Kind: agent.ConversationStarted, Title: "auth"},
		`"SessionStart","source":"fork","session_title":"auth (v2)"`: {Kind: agent.ConversationStarted, Title: "auth (v2)"},
		`"SessionStart","source":"clear"`:                            {Kind: agent.ConversationCleared},
		`"SessionStart","source":"compact"`:                          {Kind: agent.ConversationCompacted},
		`"SessionEnd","reason":"resume"`:                             {},
		`"SessionEnd","reason":"other"`:                              {Kind: agent.ClientEnded},
		`"Future","tool_input":7`:                                    {},
		`"UserPromptSubmit","prompt":"<task-notification>"`:          {Kind: agent.Prompt, Prompt: "<task-notification>", Woken: true},
		`"UserPromptSubmit","prompt":"/bridges"`:                     {Kind: agent.Prompt, Prompt: "/bridges"},
		`"UserPromptSubmit","prompt":"/bridge:bridge\nlog x "`: {
			Kind: agent.Prompt, Prompt: "/bridge:bridge\nlog x ", Command: &agent.SlashCommand{Words: "log x", Answerable: true},
		},
		`"PreToolUse","tool_name":"NotebookEdit","tool_input":{"notebook_path":"n"}`:                            {Kind: agent.ToolStarting, Tool: agent.Tool{Name: "NotebookEdit", Subject: "n", Writes: []string{"n"}}},
		`"PostToolUse","tool_name":"Read","file_path":"f","agent_id":""`:                                        {Kind: agent.ToolFinished, Tool: agent.Tool{Name: "Read", Subject: "f", Reads: "f"}},
		`"PostToolUseFailure","tool_name":"Edit","file_path":"f"`:                                               {Kind: agent.ToolFinished, Tool: agent.Tool{Name: "Edit", Subject: "f"}},
		`"Stop","last_assistant_message":"Hi.","background_tasks":[{"command":"make"}]`:                         {Kind: agent.TurnEnding, LastWords: "Hi.", Tasks: []string{"make"}},
		`"PreToolUse","tool_name":"` + toolPrefix + `mesh_ask","agent_id":"a","arguments":"{\"peer\":\"lib\"}"`: {Kind: agent.ToolStarting, Subagent: true, Tool: agent.Tool{Name: toolPrefix + "mesh_ask", Own: "mesh_ask", Subject: "lib", Arguments: `{"peer":"lib"}`}},
	} {
		got, err := Agent{}.ParseEvent([]byte("\ufeff"+`{"hook_event_name":`+input+"}\r\n"), env.Get)
		testbed.Must(t, err)
		if want.Name = got.Name; !reflect.DeepEqual(*got, want) {
			t.Errorf("%s\ngot  %+v\nwant %+v", input, *got, want)
		}
	}
}

func TestOnlyAClientThatStaysIsAttended(t *testing.T) {
	for _, c := range []struct {
		attendedVar, entrypoint, flags string
		attended, hosted               bool
	}{
		{"1", "cli", "claude -n x", true, false},
		{"0", "cli", "claude --session-id x -- -p", true, false},
		{"0", "sdk-cli", "claude -p", false, false},
		{"0", "sdk-ts", "claude --input-format stream-json", false, false},
		{"1", "claude-desktop", "claude --print hello", false, false},
		{"1", "claude-vscode", "claude -p --input-format stream-json", true, true},
		{"1", "claude-vscode", "claude --input-format=stream-json", true, true},
	} {
		env := Environ{"CLAUDE_CODE_SESSION_ATTENDED=" + c.attendedVar, "CLAUDE_CODE_ENTRYPOINT=" + c.entrypoint}
		if attended, hosted := attendance(env.Get, strings.Fields(c.flags)); attended != c.attended || hosted != c.hosted {
			t.Errorf("%+v: got %v and %v", c, attended, hosted)
		}
	}
}

func TestATranscriptShowsOnlyWhatJoinedTheConversation(t *testing.T) {
	before := `{"type":"user","message":{"content":"early"}}` + "\n"
	path := testbed.New(t).Write("transcript", before+`{"type":"queue-operation","content":"queued woken"}
{"type":"system","content":"refused"}
{"type":"user","message":{"content":"woken"}}
{"type":"attachment","attachment":{"content":["added"]}}
{"type":"user","message":{"content":"half`)
	shown, err := Agent{}.Shown(agent.Position{Path: path, Offset: int64(len(before))}, strings.Fields("early queued refused woken added half"))
	if err != nil || strings.Join(shown, " ") != "woken added" {
		t.Fatalf("got %q, %v", shown, err)
	}
}
