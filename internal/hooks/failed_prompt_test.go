package hooks

import (
	"os"
	"strings"
	"testing"

	"session-bridge/internal/agent"
	"session-bridge/internal/app"
	"session-bridge/internal/gemini"
	"session-bridge/internal/mesh"
	"session-bridge/internal/proc"
	"session-bridge/internal/testbed"
)

// ownGemini is Gemini CLI, with this process as the client.
type ownGemini struct{ gemini.Agent }

func (ownGemini) Identify(p agent.Process) (agent.Identity, bool) {
	self, _ := proc.Find(os.Getpid())
	return agent.Identity{Client: &agent.Client{ID: self}, Conversation: p.Event.Conversation, Attended: true}, true
}

func TestMailOfAPromptThatGeminiDropsComesAgain(t *testing.T) {
	bed := testbed.New(t)
	hook := func(name, words string) string {
		return runHook(t, bed, ownGemini{}, map[string]string{"hook_event_name": name, "session_id": "c1", "prompt": words, "prompt_response": words})
	}
	shell, err := app.New(app.Options{Role: app.Command, Getenv: bed.Getenv, Folder: bed.Dir("app")})
	testbed.Must(t, err)
	defer shell.Close()
	send := func() string {
		sent, err := shell.Mesh().Send(t.Context(), "library", mesh.Draft{Text: "The port has changed."})
		testbed.Must(t, err)
		return "MESSAGE_ID=" + sent.ID
	}
	const failed = "[no response text]"
	hook("SessionStart", "")

	withPrompt := send()
	testbed.Contains(t, hook("BeforeAgent", "go"), withPrompt)
	hook("AfterAgent", failed)
	testbed.Contains(t, hook("BeforeAgent", "go"), withPrompt)
	afterTool := send()
	testbed.Contains(t, hook("AfterTool", ""), afterTool)
	hook("AfterAgent", failed)
	testbed.Lacks(t, hook("BeforeAgent", "go"), withPrompt, afterTool)

	for _, words := range []string{"Done.", "Done.\nNoted."} {
		withMarker := send()
		// A note waits a moment for others.
		testbed.Eventually(t, "the marker", func() bool { return strings.Contains(hook("AfterAgent", "Done."), agent.Marker) })
		testbed.Contains(t, hook("BeforeAgent", agent.Marker), withMarker)
		testbed.Lacks(t, hook("AfterAgent", words), agent.Marker)
		if again := strings.Contains(hook("BeforeAgent", "go"), withMarker); again != (words == "Done.") {
			t.Errorf("after %q, the mail has come again: %v", words, again)
		}
	}
}
