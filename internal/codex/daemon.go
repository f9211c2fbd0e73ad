package codex

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"session-bridge/internal/agent"
	"session-bridge/internal/proc"
	"session-bridge/internal/trace"
)

// Follow implements agent.Follower. An editor's own app server has no socket, so its threads get only their hooks.
func (Agent) Follow(ctx context.Context, process proc.ID, getenv func(string) string, report func(*agent.Event)) error {
	switch args := proc.Args(process.PID); {
	case isDaemon(args):
		return followDaemon(ctx, home(getenv), report)
	case !runsThreads(args):
		followSolo(ctx, process, home(getenv), report)
	}
	return nil
}

// change is news of a thread: its status, or with an empty one that it may have been opened or left.
type change struct {
	Thread string       `json:"threadId"`
	Status threadStatus `json:"status"`
}

// changes is a queue that never blocks the connection's reader, which must go on to the results of calls.
type changes struct {
	mu      sync.Mutex
	waiting []change
	signal  chan struct{}
}

func (c *changes) add(news change) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting = append(c.waiting, news)
	select {
	case c.signal <- struct{}{}:
	default:
	}
}

func (c *changes) take() (news []change) {
	c.mu.Lock()
	defer c.mu.Unlock()
	news, c.waiting = c.waiting, nil
	return news
}

func (c *changes) listen(method string, params json.RawMessage) {
	var news struct {
		change
		Started thread `json:"thread"`
	}
	if json.Unmarshal(params, &news) != nil {
		return
	}
	switch method {
	case "thread/started":
		c.add(change{Thread: news.Started.ID})
	case "thread/status/changed":
		c.add(news.change)
	case "thread/closed":
		c.add(change{news.Thread, threadStatus{Type: "notLoaded"}})
	}
}

func followDaemon(ctx context.Context, home string, report func(*agent.Event)) error {
	queue := &changes{signal: make(chan struct{}, 1)}
	daemon, err := dial(ctx, home, queue.listen)
	if err != nil {
		return err
	}
	defer daemon.Close()
	var loaded struct{ Data []string }
	if err := daemon.call(ctx, "thread/loaded/list", object{}, &loaded); err != nil {
		return err
	}
	// Ids sort by age, and a terminal shows its latest thread.
	for _, id := range slices.Sorted(slices.Values(loaded.Data)) {
		queue.add(change{Thread: id})
	}
	threads := &audience{report: report, threads: map[string]*followed{}, inspect: func(id string) (*followed, bool) {
		return inspect(ctx, daemon, id)
	}, onShown: func(t *followed) {
		go func() {
			whileShown, cancel := t.terminal.While(ctx)
			defer cancel()
			<-whileShown.Done()
			queue.add(change{Thread: t.ID})
		}()
		// The daemon starts a folder's server only when it is first called, and peers' calls need it.
		go func() {
			err := daemon.call(ctx, "mcpServer/tool/call", object{"threadId": t.ID, "server": "bridge", "tool": "hook"}, nil)
			trace.Dropped("introducing a thread to its server", err)
		}()
	}}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-daemon.DisconnectNotify():
			return errors.New("the daemon has closed the connection")
		case <-queue.signal:
		}
		for _, news := range queue.take() {
			threads.apply(news)
		}
	}
}

// inspect returns false for a thread that is no user's, or whose user has not let our hooks run.
func inspect(ctx context.Context, daemon server, id string) (*followed, bool) {
	found, err := daemon.thread(ctx, id)
	if trace.Dropped("reading a thread", err); err != nil || found.Ephemeral || found.Parent != "" || found.Status.Type == "notLoaded" {
		return nil, false
	}
	if set, running, err := daemon.ourHooks(ctx, found.Folder); err != nil || set == 0 || running < set {
		trace.Log("thread not followed", "conversation", id, "hooks", set, "trusted", running, "error", err)
		return nil, false
	}
	port := daemon.terminalPort(ctx, id)
	terminal, _ := proc.Listener(port)
	return &followed{thread: found, terminal: terminal}, port != 0
}
