package mesh

import (
	"os/exec"
	"strings"
	"testing"

	"session-bridge/internal/agent"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
	"session-bridge/internal/proc"
	"session-bridge/internal/testbed"
)

// A client's death puts its open questions back in the inbox, and its waiter may see those before it hears of the death.
func TestAWaiterDoesNotWakeADeadClient(t *testing.T) {
	r := newRig(t)
	process := exec.CommandContext(t.Context(), "sleep", "1000")
	testbed.Must(t, process.Start())
	client, _ := proc.Find(process.Process.Pid)
	identity := agent.Identity{Client: &agent.Client{ID: client}, Conversation: "c1", Attended: true}
	lib, app := r.mesh(peers.Identity{Kind: "waker", Folder: r.root + "/lib", Identity: identity}), r.shell("app")
	r.hook(lib, agent.ConversationStarted)
	_, err := lib.Join(t.Context())
	testbed.Must(t, err)
	me := r.member(lib)
	id := r.ask(app, lib)
	r.hook(lib, agent.Prompt)
	r.hook(lib, agent.ToolFinished)
	r.expectState(app, id, mailbox.Delivered)

	var stderr strings.Builder
	woke := make(chan bool, 1)
	go func() {
		mustExit, _ := lib.AwaitWake(t.Context(), &agent.Event{Kind: agent.TurnEnding, Conversation: "c1"}, &stderr)
		woke <- mustExit
	}()
	testbed.Eventually(t, "the waiter", func() bool { return lib.Registry.Taken(me.ID, peers.Waiter) })
	testbed.Must(t, process.Process.Kill())
	_ = process.Wait()

	if <-woke || stderr.Len() > 0 {
		t.Fatalf("the waiter woke its dead client with %q", &stderr)
	}
	r.expectState(app, id, mailbox.Queued)
}
