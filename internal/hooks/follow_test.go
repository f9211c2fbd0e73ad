package hooks

import (
	"io"
	"os"
	"testing"

	"session-bridge/internal/agent"
	"session-bridge/internal/app"
	"session-bridge/internal/codex"
	"session-bridge/internal/peers"
	"session-bridge/internal/proc"
	"session-bridge/internal/testbed"
)

// soloCodex is Codex without its daemon, with this process as the client.
type soloCodex struct{ codex.Agent }

func (soloCodex) Identify(p agent.Process) (agent.Identity, bool) {
	self, _ := proc.Find(os.Getpid())
	return agent.Identity{Client: &agent.Client{ID: self}, Conversation: p.Event.Conversation, Attended: true}, true
}

func TestAFollowedClientKeepsListening(t *testing.T) {
	bed := testbed.New(t)
	folder := bed.Dir("library")
	a, err := app.New(app.Options{Role: app.Hook, Getenv: bed.Getenv, Folder: folder, HookOf: soloCodex{}, Event: &agent.Event{}})
	testbed.Must(t, err)
	defer a.Close()
	f, key := following{app: a, waiters: map[string]*waiter{}}, peers.ClientKey(a.Mesh().Client())
	hook := func(kind agent.EventKind, conversation string) {
		event := &agent.Event{Kind: kind, Conversation: conversation, Folder: folder}
		own := f.open(folder, event)
		defer own.Close()
		testbed.Must(t, Handle(t.Context(), own, event, io.Discard))
	}
	listens := func() bool {
		views := a.Mesh().Peers(t.Context(), true)
		return len(views) == 1 && views[0].State == peers.Listening
	}
	f.handle(t.Context(), &agent.Event{Kind: agent.ConversationStarted, Conversation: "old", Folder: folder})
	defer func() { f.waiters[key].stop() }()
	f.handle(t.Context(), &agent.Event{Kind: agent.ConversationCleared, Conversation: "new", Folder: folder})
	testbed.Eventually(t, "the waiter", listens)
	if hook(agent.ClientEnded, "old"); !listens() {
		t.Fatal("the end of a conversation that the client has left has ended its session")
	}

	hook(agent.ClientEnded, "new")
	testbed.Eventually(t, "the waiter to return", f.waiters[key].hasReturned)
	hook(agent.ConversationLoaded, "new")
	f.handle(t.Context(), &agent.Event{Kind: agent.StatusChanged, Conversation: "new", Status: agent.Status{Activity: agent.Idle}})
	testbed.Eventually(t, "another waiter", listens)
}
