package peers

import (
	"context"
	"path/filepath"
	"slices"

	"session-bridge/internal/agent"
	"session-bridge/internal/fault"
	"session-bridge/internal/gitdir"
	"session-bridge/internal/proc"
	"session-bridge/internal/statedir"
)

// Identity is what a process knows about whose behalf it acts on.
type Identity struct {
	// Explicit is an id or a name that the user gave. It overrides the rest.
	Explicit string
	Kind     Kind
	Folder   string
	// Identity is empty in a shell. For an MCP client without hooks, the client is our own process.
	agent.Identity
	// Title is the name that the user has given the client, if a hook's event has said.
	Title string
}

// NotStarted is the error for a process that has no session.
func NotStarted() error {
	return fault.New(fault.NotStarted, "the bridge is not started here").WithHint("Start it with /bridge start in Claude Code (mesh_start), or `bridge start` in a shell.")
}

// Find returns who's session, or NotStarted. A conversation that has been resumed gets its session back here.
func (r Registry) Find(ctx context.Context, who Identity) (*Session, error) {
	session, err := r.lookUp(who)
	if err != nil || !r.resumes(who, session) {
		return session, err
	}
	return r.Update(ctx, session.ID, func(session *Session) error {
		if !r.resumes(who, session) && !who.Client.Same(session.Client) {
			return NotStarted()
		}
		return r.attach(who, session)
	})
}

func (r Registry) lookUp(who Identity) (*Session, error) {
	switch {
	case who.Explicit != "":
		session, err := r.Resolve(who.Explicit)
		if err == nil && session.Stopped() {
			return nil, fault.New(fault.NotStarted, "%s has stopped", session.Label()).WithHint("Leave out --session and BRIDGE_SESSION_ID, and run `bridge start`.")
		} else if err == nil && !session.Kind.Traits().Ours {
			return nil, fault.New(fault.Unsupported, "%s belongs to the bash plugin or another program", session.Label()).
				WithHint("Leave out --session and BRIDGE_SESSION_ID, and run `bridge start`. That session can be your peer.")
		} else if err == nil && !session.Kind.Traits().Local {
			return nil, fault.New(fault.Unsupported, "%s runs on another host", session.Label()).WithHint("Act as a session of this one. That session can be your peer.")
		}
		return session, err
	case !who.Kind.Traits().HasClient:
		return r.nearestShell(who.Folder)
	}
	if session := r.OfClient(who.Client); session != nil {
		return session, nil
	}
	// A conversation that is live in another process keeps its session there.
	if session := r.ofConversation(who.Conversation); session != nil && !session.Stopped() && !r.SignedOff(who.Client) {
		if r.State(session) == Away || (session.Client != nil && session.Client.Life() == proc.Unknowable) {
			return session, nil
		}
	}
	return nil, NotStarted()
}

func (r Registry) resumes(who Identity, session *Session) bool {
	return who.Explicit == "" && who.Client != nil && !who.Client.Same(session.Client) &&
		slices.Contains(session.Conversations, who.Conversation) && r.State(session) == Away
}

// upwards lists a folder and those above it, no higher than its git worktree's root.
func upwards(folder string) []string {
	root := gitdir.Root(folder)
	folders := []string{folder}
	for folder != root && folder != filepath.Dir(folder) {
		folder = filepath.Dir(folder)
		folders = append(folders, folder)
	}
	return folders
}

func (r Registry) nearestShell(folder string) (*Session, error) {
	for _, above := range upwards(folder) {
		// One ask in the home folder must not make a session for every folder below it.
		if shells := r.shellsIn(above); len(shells) > 0 && (!shells[0].Hidden || above == folder || gitdir.Root(folder) != "") {
			return theOnly(shells)
		}
	}
	return nil, NotStarted()
}

// shellsIn returns a folder's shell sessions. A hidden one counts only where there is no other.
func (r Registry) shellsIn(folder string) []*Session {
	shells := slices.DeleteFunc(r.InFolder(folder), func(s *Session) bool { return s.Kind != Shell || s.Stopped() })
	if named := slices.DeleteFunc(slices.Clone(shells), func(s *Session) bool { return s.Hidden }); len(named) > 0 {
		return named
	}
	return shells
}

func theOnly(sessions []*Session) (*Session, error) {
	if len(sessions) > 1 {
		return nil, fault.New(fault.Ambiguous, "%s has several sessions: %s", sessions[0].Folder, Labels(sessions)).WithHint("Choose one with --session NAME, or set BRIDGE_SESSION_ID.")
	}
	return sessions[0], nil
}

// Observe is Find for looking only. In a shell with no session, or only a hidden one, it gives the folder's only
// one. With stoppedToo it falls back on the one that stopped last.
func (r Registry) Observe(ctx context.Context, who Identity, stoppedToo bool) (*Session, error) {
	session, err := r.Find(ctx, who)
	inShell := who.Explicit == "" && !who.Kind.Traits().HasClient
	if err == nil && inShell && session.Hidden {
		if started := r.nearest(who.Folder, isStarted); len(started) == 1 {
			return started[0], nil
		} else if reached := r.nearest(who.Folder, r.isReached); len(started) == 0 && len(reached) == 1 {
			return reached[0], nil
		}
	}
	if !fault.Is(err, fault.NotStarted) {
		return session, err
	}
	var last *Session
	switch {
	case who.Explicit != "":
		last, _ = r.Resolve(who.Explicit)
	case !inShell:
		last = r.LastOfClient(who.Client)
	default:
		all := r.nearest(who.Folder, func(s *Session) bool { return !s.Unstarted && (stoppedToo || !s.Stopped()) })
		if len(all) == 0 {
			all = r.nearest(who.Folder, r.isReached)
		}
		if present := slices.DeleteFunc(slices.Clone(all), (*Session).Stopped); len(present) > 0 {
			return theOnly(present)
		} else if len(all) > 0 {
			last = slices.MaxFunc(all, func(a, b *Session) int {
				return statedir.ModTime(r.copyPath(a.ID)).Compare(statedir.ModTime(r.copyPath(b.ID)))
			})
		}
	}
	if stoppedToo && last != nil && last.Stopped() {
		return last, nil
	}
	return nil, err
}

func isStarted(s *Session) bool { return !s.Hidden && !s.Unstarted && !s.Stopped() }

func (r Registry) isReached(s *Session) bool { return s.Unstarted && !s.Stopped() && r.Used(s) }

// nearest returns the wanted sessions of the nearest folder, from this one upwards, that has any.
func (r Registry) nearest(folder string, wanted func(*Session) bool) []*Session {
	for _, above := range upwards(folder) {
		if found := slices.DeleteFunc(r.InFolder(above), func(s *Session) bool { return !wanted(s) }); len(found) > 0 {
			return found
		}
	}
	return nil
}
