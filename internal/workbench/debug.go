package workbench

import (
	"context"
	"slices"
	"time"

	"session-bridge/internal/fault"
)

// endTimeout is how long a session has to end after it was told to.
const endTimeout = 10 * time.Second

// DebugSession is a session that runs.
type DebugSession struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Type    string `json:"type"`
	Child   bool   `json:"child"`
	Stopped bool   `json:"stopped"`
}

// DebugState is the debugger's current state.
type DebugState struct {
	// State is stopped, running, ended or none.
	State    string         `json:"state"`
	Sessions []DebugSession `json:"sessions"`
	Stop     *Stop          `json:"stop,omitempty"`
	// ExitCode and Output, its last lines, are given for a program that has ended.
	ExitCode *int   `json:"exitCode,omitempty"`
	Output   string `json:"output,omitempty"`
}

// DebugState describes the named session, or with "" all. It waits for one to stop, if any runs.
func (w *Window) DebugState(ctx context.Context, name string, wait time.Duration) (DebugState, error) {
	s, now, err := w.chosen(ctx, name)
	switch {
	case name == "" && fault.Is(err, fault.NotFound) && len(now.Sessions) > 0:
		return w.describe(ctx, now.Sessions, now.Sessions.under(now.Sessions[len(now.Sessions)-1].Root))
	case name == "" && fault.Is(err, fault.NotFound):
		return DebugState{State: "none", Sessions: []DebugSession{}}, nil
	case err != nil:
		return DebugState{}, err
	case name != "" && s.stopped():
		return w.describe(ctx, now.Sessions, sessions{s})
	}
	return w.awaitStop(ctx, time.Now().Add(wait), 0, func(other session) bool {
		return other.Root == s.Root || (name == "" && other.live())
	})
}

// awaitStop waits until one of the watched sessions stops after the time, or all have ended.
func (w *Window) awaitStop(ctx context.Context, deadline time.Time, after int, watched func(session) bool) (DebugState, error) {
	all, err := w.awaitSessions(ctx, deadline, func(all sessions) bool {
		own := sessions(filter(all, watched))
		_, stopped := own.latestStop(after)
		return stopped || own.over()
	})
	if err != nil {
		return DebugState{}, err
	}
	return w.describe(ctx, all, filter(all, watched))
}

// describe lists all live sessions, and gives the state of own.
func (w *Window) describe(ctx context.Context, all, own sessions) (state DebugState, err error) {
	state = DebugState{State: "running", Sessions: []DebugSession{}}
	for _, root := range filter(all, session.isRoot) {
		for _, s := range filter(all.under(root.ID), session.live) {
			state.Sessions = append(state.Sessions, DebugSession{ID: s.short(), Name: s.Name, Type: s.Type, Child: !s.isRoot(), Stopped: s.stopped()})
		}
	}
	if s, ok := own.latestStop(0); ok {
		state.State = "stopped"
		state.Stop, err = w.inspect(ctx, s)
	} else if own.over() {
		state.State, state.ExitCode, state.Output = "ended", own[0].ExitCode, plain(own[0].Output)
	}
	return state, err
}

// Control sends continue, next, stepIn, stepOut or pause and waits for the next stop or the end, or does stop.
func (w *Window) Control(ctx context.Context, name, action string, wait time.Duration) (DebugState, error) {
	s, now, err := w.chosen(ctx, name)
	if err == nil {
		err = w.follow(ctx, "debug")
	}
	switch {
	case err != nil:
	case action == "stop":
		return w.end(ctx, now.Sessions.under(s.Root)[0])
	case action == "pause" && s.stopped():
		return w.describe(ctx, now.Sessions, sessions{s})
	case action == "pause":
		err = w.pause(ctx, s)
	case !s.stopped():
		err = errRunning(s)
	default:
		_, err = request[any](ctx, w, s, action, object{"threadId": s.Stop.ThreadID})
	}
	if err != nil {
		return DebugState{}, hinted(err, "debug_state shows where the program is.")
	}
	return w.awaitStop(ctx, time.Now().Add(wait), now.Now, func(other session) bool { return other.Root == s.Root })
}

func (w *Window) pause(ctx context.Context, s session) error {
	found, err := request[struct{ Threads []struct{ ID int } }](ctx, w, s, "threads", nil)
	if err != nil {
		return err
	} else if len(found.Threads) == 0 {
		return fault.New(fault.NotFound, "the session has no program to pause")
	}
	_, err = request[any](ctx, w, s, "pause", object{"threadId": found.Threads[0].ID})
	return err
}

// end stops a launched program, and lets go of an attached one.
func (w *Window) end(ctx context.Context, root session) (DebugState, error) {
	if err := tell(ctx, w.code, "debug/stop", object{"session": root.ID}); err != nil && !fault.Is(err, fault.NotFound) {
		return DebugState{}, err
	}
	all, err := w.awaitSessions(ctx, time.Now().Add(endTimeout), func(all sessions) bool { return !slices.ContainsFunc(all.under(root.ID), session.live) })
	if err != nil {
		return DebugState{}, err
	}
	return w.describe(ctx, all, all.under(root.ID))
}
