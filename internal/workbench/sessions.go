package workbench

import (
	"cmp"
	"context"
	"slices"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// pollEvery is how often a wait looks at the debug sessions.
const pollEvery = 30 * time.Millisecond

// session is one of the window's debug sessions. js-debug makes a root for the
// configuration, and below it a child for each process or page; stops come on those.
type session struct {
	ID, Name, Type, Root string
	// Started and Stop.At are times on the extension's counter.
	Started           int
	Ended, Configured bool
	ExitCode          *int
	Output            string
	Port              int
	// Browser marks the root by which a bridge has attached to its own browser.
	Browser *attachment
	Stop    *struct {
		At                        int
		Reason, Description, Text string
		ThreadID                  int
	}
}

func (s session) live() bool    { return !s.Ended }
func (s session) stopped() bool { return s.Stop != nil }
func (s session) isRoot() bool  { return s.ID == s.Root }

// short is the id that callers see.
func (s session) short() string { return text.Head(s.ID, 8) }

// sessions are in the order of their start.
type sessions []session

func (all sessions) under(root string) sessions {
	return filter(all, func(s session) bool { return s.Root == root })
}

// latestStop returns the session that stopped last, if that was after the time.
func (all sessions) latestStop(after int) (found session, ok bool) {
	for _, s := range all {
		if s.stopped() && s.Stop.At > after {
			found, ok, after = s, true, s.Stop.At
		}
	}
	return found, ok
}

// over reports whether the sessions' programs have all ended. A debug terminal's session outlives its command.
func (all sessions) over() bool {
	return len(all) > 0 && !slices.ContainsFunc(all, func(s session) bool {
		return s.live() && (s.Type != "node-terminal" || !s.isRoot() || len(all.under(s.ID)) == 1)
	})
}

// choose returns the live session with that id or name. With "" it is the one that stopped last, else the newest.
func (all sessions) choose(name string) (session, error) {
	live := sessions(filter(all, session.live))
	if name != "" {
		named := filter(live, func(s session) bool { return s.short() == name || s.Name == name })
		if len(named) == 0 {
			return session{}, fault.New(fault.NotFound, "no debug session %q runs", text.Excerpt(name, 100)).WithHint("debug_state lists those that do.")
		}
		if live = named; named[0].isRoot() {
			live = filter(all.under(named[0].ID), session.live)
		}
	}
	if len(live) == 0 {
		return session{}, fault.New(fault.NotFound, "no debug session runs").WithHint("Call debug_start.")
	}
	stopped, ok := live.latestStop(0)
	if !ok {
		return slices.MaxFunc(live, func(a, b session) int { return cmp.Compare(a.Started, b.Started) }), nil
	}
	return stopped, nil
}

type snapshot struct {
	Now      int
	Sessions sessions
}

func (w *Window) sessions(ctx context.Context) (snapshot, error) {
	return ask[snapshot](ctx, w.code, "debug/sessions", nil)
}

// awaitSessions returns the sessions once the condition holds, or at the deadline.
func (w *Window) awaitSessions(ctx context.Context, deadline time.Time, holds func(sessions) bool) (sessions, error) {
	for {
		now, err := w.sessions(ctx)
		if err != nil || holds(now.Sessions) || time.Now().After(deadline) {
			return now.Sessions, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pollEvery):
		}
	}
}

// stoppedSession is choose for what only a stopped program can do.
func (w *Window) stoppedSession(ctx context.Context, name string) (session, error) {
	s, _, err := w.chosen(ctx, name)
	if err == nil && !s.stopped() {
		err = errRunning(s)
	}
	return s, err
}

func (w *Window) chosen(ctx context.Context, name string) (session, snapshot, error) {
	now, err := w.sessions(ctx)
	if err != nil {
		return session{}, now, err
	}
	s, err := now.Sessions.choose(name)
	return s, now, err
}

// NotStopped is the code for asking a running program what only a stopped one can tell.
const NotStopped fault.Code = "not_stopped"

func errRunning(s session) error {
	return fault.New(NotStopped, "%s is running", text.ForModel(text.Excerpt(s.Name, 100))).WithHint("debug_state with waitSeconds waits for a stop, and debug_control can pause it.")
}

// request sends a request of the debug adapter protocol.
func request[T any](ctx context.Context, w *Window, s session, command string, args object) (T, error) {
	return ask[T](ctx, w.code, "debug/request", object{"session": s.ID, "command": command, "args": args})
}
