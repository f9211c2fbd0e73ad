package agent_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"testing"

	"session-bridge/internal/agent"
	"session-bridge/internal/app"
	"session-bridge/internal/hooks"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/mcpserver"
	"session-bridge/internal/mesh"
	"session-bridge/internal/peers"
	"session-bridge/internal/proc"
	"session-bridge/internal/testbed"
)

// threaded is an agent as unlike Claude Code as the boundary allows. One daemon, which is this process, runs every
// conversation as a thread. A wake is a call to its socket, and each tool call says which thread makes it.
type threaded struct{}

func init() { agent.Register(threaded{}) }

func (threaded) Name() string { return "threaded" }

func (threaded) Limits() agent.Limits { return agent.Limits{Context: 10_000, WakeText: 10_000} }

func (threaded) Identify(p agent.Process) (agent.Identity, bool) {
	daemon, _ := proc.Find(os.Getpid())
	who := agent.Identity{Client: &agent.Client{ID: daemon}, Attended: true}
	if p.Role == agent.Hook {
		who.Client.Thread, who.Conversation = p.Event.Conversation, p.Event.Conversation
	}
	return who, p.Getenv("THREADED") != ""
}

func (threaded) ParseEvent(data []byte, _ func(string) string) (*agent.Event, error) {
	thread, kind, _ := strings.Cut(string(data), " ")
	return &agent.Event{Kind: agent.EventKind(kind), Conversation: thread}, nil
}

func (threaded) FormatReply(_ *agent.Event, reply *agent.Reply) []byte {
	return []byte(reply.KeepGoing + strings.Join(reply.Context, "\n"))
}

func (threaded) ReadCall(meta map[string]any) agent.Call {
	thread, _ := meta["threadId"].(string)
	return agent.Call{Thread: thread}
}

// Wake uses a thread's id as the path of its socket.
func (threaded) Wake(_ context.Context, wake agent.Wake) (agent.Woken, error) {
	conn, err := net.Dial("unix", wake.Client.Thread)
	if err == nil {
		defer conn.Close()
		err = wake.Begin()
	}
	if err == nil {
		_, err = io.WriteString(conn, wake.Mail)
	}
	return agent.Directly, err
}

type thread struct {
	bed        *testbed.Bed
	id, folder string
	wakes      net.Listener
}

func open(bed *testbed.Bed, options app.Options) *app.App {
	options.Getenv = func(key string) string {
		if key == "THREADED" && options.Role != app.Command {
			return "1"
		}
		return bed.Getenv(key)
	}
	a, err := app.New(options)
	testbed.Must(bed.T, err)
	bed.T.Cleanup(a.Watcher.Close)
	return a
}

func (th thread) event(kind agent.EventKind) (*app.App, *agent.Event) {
	event, _ := threaded{}.ParseEvent([]byte(th.id+" "+string(kind)), nil)
	return open(th.bed, app.Options{Role: app.Hook, Folder: th.folder, HookOf: threaded{}, Event: event}), event
}

func (th thread) hook(kind agent.EventKind) string {
	a, event := th.event(kind)
	var stdout strings.Builder
	testbed.Must(th.bed.T, hooks.Handle(context.Background(), a, event, &stdout))
	return stdout.String()
}

func startThread(t *testing.T, bed *testbed.Bed, folder string) thread {
	th := thread{bed: bed, id: bed.Root + "/" + folder + ".sock", folder: bed.Dir(folder)}
	var err error
	th.wakes, err = net.Listen("unix", th.id)
	testbed.Must(t, err)
	th.hook(agent.ConversationStarted)
	a, event := th.event(agent.ConversationStarted)
	var waiter sync.WaitGroup
	waiter.Go(func() {
		if mustExit, err := hooks.Wait(t.Context(), a, event, io.Discard, io.Discard); mustExit || err != nil {
			t.Errorf("the waiter ended with %v, %v", mustExit, err)
		}
	})
	t.Cleanup(func() {
		waiter.Wait()
		_ = th.wakes.Close()
	})
	return th
}

func (th thread) nextWake() string {
	conn, err := th.wakes.Accept()
	testbed.Must(th.bed.T, err)
	defer conn.Close()
	mail, err := io.ReadAll(conn)
	testbed.Must(th.bed.T, err)
	return string(mail)
}

// serve starts the daemon's one MCP server, and returns a function that calls it as a thread.
func serve(t *testing.T, bed *testbed.Bed) func(as thread, tool string, arguments testbed.Args) string {
	server, err := mcpserver.New(open(bed, app.Options{Role: app.Server, Folder: bed.Root}), []string{"mesh"})
	testbed.Must(t, err)
	stdin, requests := io.Pipe()
	responses, stdout := io.Pipe()
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.ServeStdio(t.Context(), stdin, stdout, io.Discard) })
	t.Cleanup(func() {
		_ = requests.Close()
		serving.Wait()
	})
	lines, id := bufio.NewReader(responses), 0
	request := func(method string, params testbed.Args) string {
		id++
		testbed.Must(t, json.NewEncoder(requests).Encode(testbed.Args{"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
		line, err := lines.ReadString('\n')
		testbed.Must(t, err)
		return line
	}
	request("initialize", testbed.Args{"protocolVersion": "2025-06-18"})
	return func(as thread, tool string, arguments testbed.Args) string {
		return request("tools/call", testbed.Args{"name": tool, "arguments": arguments, "_meta": testbed.Args{"threadId": as.id}})
	}
}

func TestASecondAgentIsWokenAndAnswers(t *testing.T) {
	bed := testbed.New(t)
	library, docs, call := startThread(t, bed, "library"), startThread(t, bed, "docs"), serve(t, bed)
	shell := open(bed, app.Options{Role: app.Command, Folder: bed.Dir("app")}).Mesh()
	states := func() (all string) {
		for _, view := range shell.Peers(t.Context(), true) {
			all += fmt.Sprintln(view.Name, view.Agent, view.State)
		}
		return all
	}
	testbed.Eventually(t, "both threads to listen", func() bool { return states() == "docs threaded listening\nlibrary threaded listening\n" })

	for _, words := range []string{"What changed?", "And since?"} {
		answers := make(chan mesh.Exchange, 1)
		go func() {
			exchange, _ := shell.Ask(t.Context(), "library", mesh.Draft{Text: words}, mesh.WaitOptions{Timeout: testbed.Patience})
			answers <- exchange
		}()
		mail := library.nextWake()
		testbed.Contains(t, mail, "app asks", words)
		id := strings.TrimPrefix(strings.Fields(mail)[0], "MESSAGE_ID=")
		testbed.Eventually(t, "the turn", func() bool { return strings.Contains(states(), "library threaded "+string(peers.Busy)) })
		testbed.Contains(t, library.hook(agent.TurnEnding), "still waiting", id)

		testbed.Contains(t, call(docs, "mesh_reply", testbed.Args{"id": id, "text": "Not mine."}), "not_started")
		testbed.Contains(t, call(library, "mesh_reply", testbed.Args{"id": id, "text": "Login did."}), "Answered app")
		answer := (<-answers).Answer
		if answer == nil || answer.Type != mailbox.Response || answer.Sender()+": "+answer.Content != "library: Login did." {
			t.Fatalf("the answer is %+v", answer)
		}
		answer.Delivered()
		library.hook(agent.TurnEnding)
	}
}

func TestMailComesWithTheNextPromptIfAWakeFails(t *testing.T) {
	bed := testbed.New(t)
	library := startThread(t, bed, "library")
	shell := open(bed, app.Options{Role: app.Command, Folder: bed.Dir("app")}).Mesh()
	testbed.Must(t, library.wakes.Close())

	_, err := shell.Ask(t.Context(), "library", mesh.Draft{Text: "What changed?"}, mesh.WaitOptions{Timeout: testbed.Patience})
	testbed.Contains(t, fmt.Sprint(err), "its client did not take the wake")
	testbed.Eventually(t, "the reason in the list", func() bool {
		return shell.Peers(t.Context(), true)[0].Reason == "its client did not take the last wake, so mail comes with its user's next prompt"
	})
	testbed.Contains(t, library.hook(agent.Prompt), "What changed?")
}
