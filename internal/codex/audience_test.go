package codex

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"session-bridge/internal/agent"
	"session-bridge/internal/proc"
)

func TestOnlyAThreadThatIsShownIsAClient(t *testing.T) {
	one, _ := proc.Find(os.Getpid())
	two, _ := proc.Find(os.Getppid())
	ended := one
	ended.Start = "0"
	daemon := map[string]followed{}
	var events []string
	threads := &audience{
		threads: map[string]*followed{}, onShown: func(*followed) {},
		inspect: func(id string) (*followed, bool) {
			found, known := daemon[id]
			return &found, known
		},
		report: func(e *agent.Event) {
			events = append(events, strings.Join(strings.Fields(fmt.Sprint(e.Conversation, " ", e.Kind, " ", e.Continues, " ", e.Status.Activity)), " "))
		},
	}
	for _, step := range []struct {
		what, id, preview, status string
		terminal                  proc.ID
		want                      string
	}{
		{"a terminal opens", "a", "", "idle", one, "a conversation started, a status changed idle"},
		{"a second opens", "b", "", "idle", two, "b conversation started, b status changed idle"},
		{"a turn", "a", "hi", "active", one, "a status changed busy"},
		{"it fails", "a", "hi", "systemError", one, "a turn failed, a status changed idle"},
		{"/new", "c", "", "idle", one, "c conversation cleared a, c status changed idle, a client ended"},
		{"news of the thread that was left", "a", "hi", "idle", one, "a client ended"},
		{"the user prompts it again", "a", "hi", "active", one, "c client ended, a conversation started, a status changed busy"},
		{"/new during its turn", "d", "", "idle", one, "a client ended, d conversation started, d status changed idle"},
		{"that turn goes on", "a", "hi", "active", one, "a client ended"},
		{"its terminal has gone", "e", "hi", "idle", ended, "e client ended"},
		{"a turn begins there unseen", "e", "hi", "active", ended, "e client ended"},
		{"another terminal resumes it", "e", "hi", "idle", two, "b client ended, e conversation started, e status changed idle"},
		{"it is unloaded", "e", "hi", "notLoaded", two, "e client ended"},
	} {
		status := threadStatus{Type: step.status}
		daemon[step.id], events = followed{thread: thread{ID: step.id, Preview: step.preview, Status: status}, terminal: step.terminal}, nil
		if threads.apply(change{step.id, status}); strings.Join(events, ", ") != step.want {
			t.Fatalf("%s: got %q", step.what, events)
		}
	}
	events = nil
	if threads.apply(change{Thread: "a side request"}); events != nil {
		t.Errorf("a thread that is no user's gave %q", events)
	}
}
