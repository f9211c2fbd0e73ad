package mesh

import (
	"context"
	"os"
	"slices"
	"strings"

	"session-bridge/internal/activity"
	"session-bridge/internal/agent"
	"session-bridge/internal/fault"
	"session-bridge/internal/gitdir"
	"session-bridge/internal/overlap"
	"session-bridge/internal/peers"
	"session-bridge/internal/proc"
	"session-bridge/internal/text"
)

// This file gives package overlap the sessions, and puts what it has found into their views.

// ShareEditor is the share group of git_status and git_diff.
const ShareEditor = "editor"

// Conflict is a file of a session's that would not merge with a peer's.
type Conflict struct {
	File string `json:"file"`
	// Peer is that session's name.
	Peer string `json:"peer"`
}

// ConflictsInWords says with whom the session conflicts and where, or is "".
func (v View) ConflictsInWords() string {
	var names, files []string
	for _, conflict := range v.Conflicts {
		names, files = append(names, conflict.Peer), append(files, conflict.File)
	}
	if slices.Sort(names); names == nil {
		return ""
	}
	slices.Sort(files)
	return "conflicts with " + strings.Join(slices.Compact(names), ", ") + " in " + text.Excerpt(strings.Join(slices.Compact(files), ", "), 1000)
}

// atWork reports whether a session is live on this host, so that its changes are someone's work in hand.
func (m *Mesh) atWork(session *peers.Session) bool {
	traits := session.Kind.Traits()
	ended := traits.HasClient && (session.Client == nil || session.Client.Life() == proc.Ended)
	return traits.Runnable() && !session.Hidden && !m.unreachable(session) && !ended
}

// sharesFiles reports whether share groups show which files a session has changed, as either of two does.
func sharesFiles(groups []string) bool {
	return slices.Contains(groups, ShareActivity) || slices.Contains(groups, ShareEditor)
}

// tracker follows overlap for a session, which may be nil.
func (m *Mesh) tracker(me *peers.Session) *overlap.Tracker {
	byID, wrote := map[string]*peers.Session{}, map[string][]string{}
	home, _ := os.UserHomeDir()
	t := &overlap.Tracker{Dir: m.Dir, Home: home, ForPerson: m.ForPerson}
	repository := m.Repository
	if me != nil {
		t.Me, repository = me.ID, func() string { return gitdir.Repository(me.WorkingFolder()) }
	}
	t.Sessions = func() (live []overlap.Session) {
		repository := repository()
		for _, session := range slices.DeleteFunc(m.Registry.List(), func(s *peers.Session) bool { return !m.atWork(s) }) {
			groups := m.SharedWith(repository, session)
			byID[session.ID], live = session, append(live, overlap.Session{
				ID: session.ID, Name: session.Name, Folder: session.WorkingFolder(), Context: session.Context,
				SharesFiles: sharesFiles(groups), SharesDiff: session.Kind.Traits().HasClient && slices.Contains(groups, ShareEditor),
			})
		}
		return live
	}
	t.Changed = func(id string, paths []string) {
		m.note(byID[id], func(recent *activity.Record) { recent.Changed(paths...) })
	}
	t.Wrote = func(id, path string) bool {
		if _, read := wrote[id]; !read {
			wrote[id] = m.recent(byID[id]).Files
		}
		return slices.Contains(wrote[id], path)
	}
	t.Note = func(id, content string) error { return m.SendQuietly(me, byID[id], content) }
	return t
}

// WatchOverlap adds to the reply to a hook's event what its tool call has collided with, or is about to.
func (m *Mesh) WatchOverlap(ctx context.Context, event *agent.Event, reply *agent.Reply) {
	if !overlap.Concerns(event) || !m.Settings().Overlap {
		return
	}
	if me := m.Registry.OfClient(m.Client()); me != nil {
		m.tracker(me).OnEvent(ctx, event, reply)
	}
}

// Edited records files that one of bridge's own tools has written. It returns what the tool's result must add, which is
// nothing where a hook follows the call.
func (m *Mesh) Edited(ctx context.Context, paths []string) []string {
	m.Note(func(recent *activity.Record) { recent.Changed(paths...) })
	me, err := m.own(ctx)
	if err != nil || !m.Settings().Overlap {
		return nil
	} else if me.inAgent() {
		m.tracker(me.Session).NoteEdit(ctx, paths)
		return nil
	}
	var reply agent.Reply
	m.tracker(me.Session).AfterEdit(ctx, paths, &reply)
	return reply.Context
}

// Overlap lists the files that the sessions of a folder's repository share. See overlap.Tracker.Survey.
func (m *Mesh) Overlap(ctx context.Context, folder, file string) (overlap.Survey, error) {
	if !m.Settings().Overlap {
		return overlap.Survey{}, fault.New(fault.Denied, "overlap is turned off by the setting overlap = false").
			WithHint("The user can turn it on in a terminal: bridge config --unset overlap")
	}
	var session *peers.Session
	if me, err := m.own(ctx); err == nil {
		session = me.Session
	}
	return m.tracker(session).Survey(ctx, folder, file)
}

// ChangedFiles returns the files that a session has changed, the latest last. Unlike its stored activity, that includes
// what its shell has changed while it was alone in its repository, for which git may have to run.
func (m *Mesh) ChangedFiles(ctx context.Context, session *peers.Session) []string {
	if m.Settings().Overlap && m.atWork(session) && overlap.HasCommands(m.Dir, session.ID) {
		m.tracker(session).LookForChanges(ctx)
	}
	return m.recent(session).Files
}

// conflictsOf returns a session's conflicts with live peers, as far as both share their files.
func (m *Mesh) conflictsOf(session *peers.Session) []Conflict {
	conflicts := []Conflict{}
	known := overlap.Conflicts(m.Dir, session.ID)
	shown := func(s *peers.Session) bool {
		return m.atWork(s) && (m.ForPerson || s.ID == m.SessionID() || sharesFiles(m.SharedWith(m.Repository(), s)))
	}
	if len(known) == 0 || !m.Settings().Overlap || !shown(session) {
		return conflicts
	}
	names := map[string]string{}
	for _, conflict := range known {
		for _, id := range conflict.Peers {
			if _, asked := names[id]; !asked {
				names[id] = ""
				if peer, err := m.Registry.Get(id); err == nil && shown(peer) {
					names[id] = peer.Name
				}
			}
			if names[id] != "" {
				conflicts = append(conflicts, Conflict{conflict.File, names[id]})
			}
		}
	}
	return conflicts
}

// recheckConflicts drops from a view the conflicts that have gone since a hook last looked.
func (m *Mesh) recheckConflicts(ctx context.Context, view *View) {
	if len(view.Conflicts) == 0 {
		return
	}
	if session, err := m.Registry.Get(view.SessionID); err == nil {
		m.tracker(session).Recheck(ctx)
		view.Conflicts = m.conflictsOf(session)
	}
}
