package mesh

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/activity"
	"session-bridge/internal/agent"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
	"session-bridge/internal/proc"
	"session-bridge/internal/statedir"
	"session-bridge/internal/trace"
)

// This file stores each session's activity.Record, and reads from it what the session is doing now.

// ShareActivity is the share group that covers what a session's user and model have written.
const ShareActivity = "activity"

// recent reads a session's record. A missing or damaged one is empty.
func (m *Mesh) recent(session *peers.Session) (recent activity.Record) {
	if !session.Kind.Traits().HasHooks || statedir.ReadJSON(m.Registry.RecentPath(session.ID), &recent) != nil {
		return activity.Record{}
	}
	return recent
}

// changeRecent changes the session's activity, which the client's lock guards too.
func (r *record) changeRecent(change func(*activity.Record)) {
	before := r.mesh.recent(r.Session)
	recent := before.Clone()
	// Writing would bring back the folder of a session that has just ended.
	if change(&recent); !reflect.DeepEqual(recent, before) && statedir.Exists(r.box.Inbox()) {
		trace.Dropped("recording the activity", r.mesh.Dir.WriteJSON(r.mesh.Registry.RecentPath(r.ID), recent), "session", r.ID)
	}
}

// noteEvent adds a hook's event to the activity, once the client's state has followed it.
func (r *record) noteEvent(event *agent.Event) {
	facts := activity.Facts{Now: time.Now(), Turn: r.Turn, FromPeer: event.Woken && strings.Contains(event.Prompt, "\n"+idHeader)}
	facts.Awaited = facts.FromPeer && r.bringsAwaited(event.Prompt)
	located := *event
	if located.Terminal.Process.PID == 0 {
		located.Terminal.Process = r.Client.ID
	}
	r.changeRecent(func(recent *activity.Record) { recent.Apply(&located, facts) })
}

// bringsAwaited reports whether a wake's prompt has a late answer or the news of a watch.
func (r *record) bringsAwaited(prompt string) bool {
	for line := range strings.Lines(prompt) {
		if id, found := strings.CutPrefix(strings.TrimSpace(line), idHeader); found {
			if message := r.box.Received(id); message != nil && (message.Type == mailbox.Response || message.Type == mailbox.News) {
				return true
			}
		}
	}
	return false
}

// Note adds to the activity of this process's session something that no hook shows, if its agent has hooks.
func (m *Mesh) Note(change func(*activity.Record)) {
	if session := m.Registry.OfClient(m.Client()); session != nil {
		m.note(session, change)
	}
}

// MarkSeen records that the user has gone to a session.
func (m *Mesh) MarkSeen(session *peers.Session) { m.note(session, (*activity.Record).Seen) }

func (m *Mesh) note(session *peers.Session, change func(*activity.Record)) {
	if session.Kind.Traits().HasHooks && session.Client != nil {
		err := m.memberOf(session).update(func(r *record) { r.changeRecent(change) })
		trace.Dropped("recording the activity", err, "session", session.ID)
	}
}

// seesActivity reports whether this process may show what a session's user and model have written.
func (m *Mesh) seesActivity(view *View) bool {
	return m.ForPerson || view.You || slices.Contains(view.Share, ShareActivity)
}

// addActivity completes the view of one of this host's sessions.
func (m *Mesh) addActivity(view *View, session *peers.Session) {
	view.Since = m.Registry.LastUsed(session)
	if !session.Kind.Traits().HasHooks {
		return
	}
	recent := m.recent(session)
	view.Activity = Activity{Since: view.Since, LastPrompt: recent.LastPrompt, LastWords: recent.LastWords}
	if view.State != peers.Away && view.State != peers.Stopped {
		describeClient(view, session, &recent)
	}
	if !m.seesActivity(view) {
		view.HideWords()
	}
}

// describeClient adds what holds only while the client runs.
func describeClient(view *View, session *peers.Session, recent *activity.Record) {
	status, _ := session.ClientStatus()
	turn := agent.Idle
	switch {
	case view.Reason == peers.AtDialog:
		turn = agent.Blocked
	case view.State == peers.Busy:
		turn = agent.Busy
	}
	view.Since = cmp.Or(recent.Since, view.Since)
	// Only the client's status knows when a dialog has closed, or a turn was interrupted.
	if turn != recent.Turn && status.Activity == turn {
		view.Since = cmp.Or(status.Since, status.At)
	}
	view.Doing = recent.Doing(turn)
	switch {
	case turn == agent.Blocked:
		view.Need, view.WaitingFor = activity.Dialog, cmp.Or(recent.Dialog, status.WaitingFor)
	case turn == agent.Idle && recent.Ending != "":
		view.Need, view.Since = recent.Ending, recent.Ended
	}
	view.NeedsUser = view.Need != ""
	if view.Terminal = recent.Terminal; view.Terminal.Pane != "" && view.Terminal.Process.Life() != proc.Running {
		view.Terminal.Pane = ""
	}
	view.Pane = view.Terminal.Pane
}

// Detail is what only the view of a single session has.
type Detail struct {
	// Files are those that it has changed, and Commands those that it has run, the latest last.
	Files    []string `json:"files"`
	Commands []string `json:"commands"`
	// Tasks and Jobs describe its work in the background.
	Tasks []string `json:"tasks"`
	Jobs  []string `json:"jobs"`
	// Asked are its own open questions, and Owed those that it has yet to answer.
	Asked []OpenQuestion `json:"asked"`
	Owed  []OpenQuestion `json:"owed"`
}

// OpenQuestion is one that has no answer yet.
type OpenQuestion struct {
	ID string `json:"id"`
	// Peer names the other side.
	Peer string `json:"peer"`
	// Text is its start, or "" if the session does not share its activity.
	Text string    `json:"text"`
	Time time.Time `json:"time"`
}

// ViewInDetail is View with the Detail.
func (m *Mesh) ViewInDetail(ctx context.Context, session *peers.Session) View {
	_, _ = m.own(ctx) // The view says whether the session is this process's.
	view := m.View(session)
	view.Detail = &Detail{Files: []string{}, Commands: []string{}, Tasks: []string{}, Jobs: []string{}, Asked: []OpenQuestion{}, Owed: []OpenQuestion{}}
	if !session.Kind.Traits().Runnable() {
		return view
	}
	m.addOpenQuestions(&view, session)
	m.recheckConflicts(ctx, &view)
	if recent := m.recent(session); m.seesActivity(&view) {
		view.Files, view.Commands = append(view.Files, m.ChangedFiles(ctx, session)...), append(view.Commands, recent.Commands...)
		if view.State != peers.Away {
			view.Tasks = append(view.Tasks, recent.Tasks...)
		}
		view.Jobs = append(view.Jobs, m.RunningJobs(recent.Jobs)...)
	}
	return view
}
