package hooks

import (
	"context"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"session-bridge/internal/agent"
	"session-bridge/internal/app"
	"session-bridge/internal/peers"
	"session-bridge/internal/trace"
	"session-bridge/internal/workspace"
)

// This file runs the process that follows one of an agent.Follower's.

// StartFollower starts `bridge hook --follow` for the client's process, if that needs a follower and has none.
func StartFollower(a *app.App) {
	if _, needed := a.Agent().(agent.Follower); !needed || !joinsMesh(a) || !a.Mesh().Who.Attended || a.Mesh().Followed(a.Mesh().Client().ID) {
		return
	}
	self, err := os.Executable()
	if err == nil {
		// It must outlast the hook or server that starts it, whose process group the agent ends.
		cmd := exec.Command(self, "hook", "--agent", a.Agent().Name(), "--follow", strconv.Itoa(a.Mesh().Client().PID))
		cmd.Dir, cmd.Env, cmd.SysProcAttr = "/", append(os.Environ(), "BRIDGE_DIR="+string(a.Dir)), &syscall.SysProcAttr{Setsid: true}
		if err = cmd.Start(); err == nil {
			go func() { _ = cmd.Wait() }()
		}
	}
	trace.Dropped("starting a follower", err)
}

// Follow handles the events that the agent reports of its process, and runs a waiter for each client there.
// It ends with that process.
func Follow(ctx context.Context, a *app.App) error {
	follower, able := a.Agent().(agent.Follower)
	if !able || !joinsMesh(a) {
		return nil
	}
	process := a.Mesh().Client().ID
	ctx, cancel := process.While(ctx)
	defer cancel()
	f := following{app: a, waiters: map[string]*waiter{}}
	return a.Mesh().AsFollower(process, func() error {
		err := follower.Follow(ctx, process, a.Getenv, func(event *agent.Event) { f.handle(ctx, event) })
		trace.Dropped("following an agent's process", err, "pid", process.PID)
		for _, each := range f.waiters {
			each.stop()
		}
		return err
	})
}

type following struct {
	app *app.App
	// waiters has the waiter of each client that has opened a conversation.
	waiters map[string]*waiter
}

type waiter struct {
	folder   string
	cancel   func()
	returned chan struct{}
}

func (w *waiter) stop() {
	w.cancel()
	<-w.returned
}

func (w *waiter) hasReturned() bool {
	select {
	case <-w.returned:
		return true
	default:
		return false
	}
}

func (f following) open(folder string, event *agent.Event) *app.App {
	options := f.app.Options
	options.Folder, options.Event = workspace.Real(folder), event
	a, err := app.New(options)
	if err != nil || !joinsMesh(a) {
		trace.Dropped("following an event", err)
		return nil
	}
	return a
}

func (f following) handle(ctx context.Context, event *agent.Event) {
	trace.Log("followed", "event", event.Kind, "conversation", event.Conversation, "status", event.Status.Activity)
	event.Followed = true
	a := f.open(event.Folder, event)
	if a == nil {
		return
	}
	defer a.Close()
	key := peers.ClientKey(a.Mesh().Client())
	if last := f.waiters[key]; last != nil && (event.Opens() || event.Kind == agent.ClientEnded) {
		last.stop()
		delete(f.waiters, key)
	}
	trace.Dropped("following an event", a.Mesh().OnEvent(ctx, event, &agent.Reply{}), "event", event.Kind)
	if event.Opens() {
		f.startWaiter(ctx, key, event.Folder, event)
	} else if last := f.waiters[key]; last != nil && last.hasReturned() {
		// An error has ended it, or its session has left. Hooks may have brought that back since.
		if session := a.Mesh().Registry.OfClient(a.Mesh().Client()); session != nil {
			f.startWaiter(ctx, key, last.folder, &agent.Event{Kind: event.Kind, Conversation: session.Conversation(), Followed: true})
		}
	}
}

func (f following) startWaiter(ctx context.Context, key, folder string, event *agent.Event) {
	a := f.open(folder, event)
	if a == nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	started := &waiter{folder: folder, cancel: cancel, returned: make(chan struct{})}
	f.waiters[key] = started
	go func() {
		defer close(started.returned)
		defer cancel()
		defer a.Close()
		_, _ = Wait(ctx, a, event, io.Discard, io.Discard)
	}()
}
