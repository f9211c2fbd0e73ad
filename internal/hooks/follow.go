package hooks

import (
	"context"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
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
	f := following{app: a, waiters: map[string]func(){}}
	return a.Mesh().AsFollower(process, func() error {
		err := follower.Follow(ctx, process, a.Getenv, func(event *agent.Event) { f.handle(ctx, event) })
		trace.Dropped("following an agent's process", err, "pid", process.PID)
		for _, stop := range f.waiters {
			stop()
		}
		return err
	})
}

type following struct {
	app *app.App
	// waiters has the function that ends each client's waiter.
	waiters map[string]func()
}

func (f following) handle(ctx context.Context, event *agent.Event) {
	trace.Log("followed", "event", event.Kind, "conversation", event.Conversation, "status", event.Status.Activity)
	event.Followed = true
	options := f.app.Options
	options.Folder, options.Event = workspace.Real(event.Folder), event
	a, err := app.New(options)
	if err != nil || !joinsMesh(a) {
		trace.Dropped("following an event", err)
		return
	}
	key := peers.ClientKey(a.Mesh().Client())
	if stop := f.waiters[key]; stop != nil && (event.Opens() || event.Kind == agent.ClientEnded) {
		stop()
		delete(f.waiters, key)
	}
	trace.Dropped("following an event", a.Mesh().OnEvent(ctx, event, &agent.Reply{}), "event", event.Kind)
	if !event.Opens() {
		a.Close()
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	var waiter sync.WaitGroup
	waiter.Go(func() {
		defer a.Close()
		_, _ = Wait(ctx, a, event, io.Discard, io.Discard)
	})
	f.waiters[key] = func() {
		cancel()
		waiter.Wait()
	}
}
