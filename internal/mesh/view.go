package mesh

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"session-bridge/internal/activity"
	"session-bridge/internal/agent"
	"session-bridge/internal/gitdir"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/wake"
)

// View is a session as others see it.
type View struct {
	SessionID   string      `json:"sessionId"`
	Name        string      `json:"name"`
	ProjectName string      `json:"projectName"`
	ProjectPath string      `json:"projectPath"`
	State       peers.State `json:"state"`
	// Reason says why the session sees no mail now, if the state alone does not.
	Reason string     `json:"reason,omitempty"`
	Kind   peers.Kind `json:"kind"`
	// Agent is the kind if that is an agent's, or "".
	Agent string `json:"agent"`
	// Started is false for a session that only its client's hooks have made.
	Started bool   `json:"started"`
	You     bool   `json:"you"`
	Branch  string `json:"branch"`
	Summary string `json:"summary"`
	// Pending counts its waiting mail.
	Pending int      `json:"pending"`
	Share   []string `json:"share"`
	// Editor is the live editor of its folder, or "".
	Editor string `json:"editor"`
	// Host is set for a session on another host.
	Host string `json:"host,omitempty"`
	// Repository is the main checkout of its git repository, which its worktrees have in common, or "".
	Repository string `json:"repository"`
	// Unanswered counts the questions that it has got, and has yet to answer.
	Unanswered int `json:"unanswered"`
	// Pane is the id of its tmux pane, or "".
	Pane     string         `json:"pane"`
	Terminal agent.Terminal `json:"-"`
	// Conflicts are its files that would not merge with those of peers in other worktrees.
	Conflicts []Conflict `json:"conflicts"`

	Activity
	// Detail is nil in a list.
	*Detail
}

// Activity is what a session is doing.
type Activity struct {
	// Since is when its state began, or its need of its user.
	Since     time.Time     `json:"since"`
	NeedsUser bool          `json:"needsUser"`
	Need      activity.Need `json:"need"`

	// The rest are words of its user and its model, which the share group activity covers.
	Doing      string `json:"doing"`
	WaitingFor string `json:"waitingFor"`
	LastPrompt string `json:"lastPrompt"`
	LastWords  string `json:"lastWords"`
}

// Topic is the session's summary, or for want of one its user's last prompt, on one line.
func (v View) Topic() string {
	return strings.Join(strings.Fields(cmp.Or(v.Summary, v.LastPrompt)), " ")
}

// Needs says in one line what the session needs its user for, or "". It must be escaped before it is shown.
func (a Activity) Needs() string {
	lines := strings.Split(strings.TrimSpace(a.LastWords), "\n")
	lead, subject := "", lines[0]
	switch a.Need {
	case "":
		return ""
	case activity.Dialog:
		lead, subject = "waits at a dialog", a.WaitingFor
	case activity.Question:
		lead, subject = "asks", activity.LastQuestion(a.LastWords)
	default:
		lead = string(a.Need)
	}
	if subject = strings.TrimSpace(subject); subject == "" {
		return lead
	}
	return lead + ": " + subject
}

// HideWords leaves only what is shown of a session that does not share its activity.
func (a *Activity) HideWords() { *a = Activity{Since: a.Since, NeedsUser: a.NeedsUser, Need: a.Need} }

// View describes a session as it is now.
func (m *Mesh) View(session *peers.Session) View {
	view := m.view(session, m.SessionID())
	if view.Host == "" {
		view.Editor = m.EditorNames()(view.ProjectPath)
	}
	return view
}

func (m *Mesh) views(sessions []*peers.Session) []View {
	views := []View{}
	for _, session := range sessions {
		views = append(views, m.View(session))
	}
	return views
}

func (m *Mesh) view(session *peers.Session, myID string) View {
	view := View{
		SessionID: session.ID, Name: session.Name, ProjectName: session.ProjectName, ProjectPath: session.WorkingFolder(),
		Kind: session.Kind, Started: !session.Unstarted, You: session.ID == myID, Summary: session.Summary,
		Pending: m.boxOf(session).Pending(), Share: append([]string{}, session.Share...), Conflicts: []Conflict{},
	}
	view.State, view.Reason = m.stateAndReason(session)
	if session.Kind.Traits().HasHooks {
		view.Agent = string(session.Kind)
	}
	if session.Unstarted {
		view.Share = m.SharedWith(m.Repository(), session)
	}
	if view.State == peers.Away && session.Kind.Traits().Local {
		view.Pending += m.boxOf(session).WithReaders()
	}
	if !session.Kind.Traits().Local {
		m.addRemoteStatus(&view, session)
		return view
	}
	if strings.HasPrefix(view.ProjectPath, "/") {
		view.Branch, view.Repository = gitdir.Locate(view.ProjectPath)
	}
	if view.Repository != "" {
		view.Conflicts = m.conflictsOf(session)
	}
	view.Unanswered = m.boxOf(session).UnansweredCount()
	m.addActivity(&view, session)
	return view
}

// stateAndReason is peers.Registry.StateAndReason that also says why an agent's idle client would not be woken.
func (m *Mesh) stateAndReason(session *peers.Session) (peers.State, string) {
	state, reason := m.Registry.StateAndReason(session)
	if state != peers.Idle || reason != "" || !session.Kind.Traits().HasHooks || session.Client == nil {
		return state, reason
	}
	const untilPrompt = ", so mail comes with its user's next prompt"
	switch record := m.memberOf(session).wakeState(); {
	case neverWakes(session):
		return state, "its agent can't be woken" + untilPrompt
	case m.Settings().WakesPerHour == 0:
		return state, "wakesPerHour is 0" + untilPrompt
	case record.Paused:
		return state, "waking is paused by the hourly limit" + untilPrompt
	case record.Failed:
		return state, "its client did not take the last wake" + untilPrompt
	case record.Refused:
		return state, "one of its own hooks refused the last wake" + untilPrompt
	case slices.ContainsFunc(record.Offers, func(offer wake.Offer) bool { return offer.Stage == wake.Sent }):
		return state, "its client has yet to act on the last wake"
	}
	return state, "no hook waits to wake it" + untilPrompt
}

// listed reports whether `peers` can show a session. One that was never used is only waiting to be swept once it is away.
func (m *Mesh) listed(session *peers.Session) bool {
	if !session.Unstarted {
		return !session.Hidden
	}
	return !m.unreachable(session) && (m.Registry.State(session) != peers.Away || m.Registry.Used(session))
}

// Peers lists the sessions by name, with those that are away last. Without all, an away one is listed only if mail waits for it.
func (m *Mesh) Peers(ctx context.Context, all bool) []View {
	myID := ""
	if me, err := m.own(ctx); err == nil {
		myID = me.ID
	}
	ids := m.Registry.IDs()
	views, failures := make([]View, len(ids)), make([]error, len(ids))
	var workers sync.WaitGroup
	for worker, count := 0, min(runtime.GOMAXPROCS(0), 8, len(ids)); worker < count; worker++ {
		workers.Go(func() {
			for i := worker; i < len(ids); i += count {
				var session *peers.Session
				if session, failures[i] = m.Registry.Get(ids[i]); failures[i] == nil && m.listed(session) {
					views[i] = m.view(session, myID)
				}
			}
		})
	}
	workers.Wait()
	for _, err := range failures {
		if errors.Is(err, peers.ErrBroken) {
			m.Warn("skipped the " + err.Error())
		}
	}
	views = slices.DeleteFunc(views, func(v View) bool {
		return v.SessionID == "" || (v.State == peers.Away && v.Pending == 0 && !all && !v.You)
	})
	editorOf := m.EditorNames()
	for i := range views {
		if views[i].Host == "" {
			views[i].Editor = editorOf(views[i].ProjectPath)
			m.recheckConflicts(ctx, &views[i])
		}
	}
	rank := func(v *View) int {
		if v.State == peers.Away {
			return 1
		}
		return 0
	}
	slices.SortFunc(views, func(a, b View) int {
		return cmp.Or(rank(&a)-rank(&b), strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)), strings.Compare(a.SessionID, b.SessionID))
	})
	return views
}

// Status is a session's own view of itself.
type Status struct {
	View
	Peers []View `json:"peers"`
	// Trusts are the sessions that this one takes work from, and Watches those whose end will wake it.
	Trusts  []View `json:"trusts"`
	Watches []View `json:"watches"`
	Inbox   struct {
		Pending    int `json:"pending"`
		Unanswered int `json:"unanswered"`
	} `json:"inbox"`
	Outbox struct {
		Sent int `json:"sent"`
	} `json:"outbox"`
	// UnansweredIDs are the questions that this session has got, and has yet to answer.
	UnansweredIDs []string            `json:"unansweredIds"`
	SetAside      []statedir.SetAside `json:"setAside"`
	WakesPaused   bool                `json:"wakesPaused"`
}

// Status describes the session.
func (me *Member) Status() Status {
	me.recover()
	status := Status{UnansweredIDs: []string{}}
	status.Peers, status.Trusts, status.Watches = me.mesh.views(me.Connections()), me.mesh.views(me.mesh.Registry.Trusted(me.Session)), me.mesh.views(me.watchedPeers())
	for _, question := range me.box.Unanswered() {
		status.UnansweredIDs = append(status.UnansweredIDs, question.ID)
	}
	status.View, status.SetAside = me.mesh.View(me.Session), me.mesh.Dir.Quarantined(me.ID)
	status.Inbox.Pending, status.Inbox.Unanswered, status.Outbox.Sent = status.Pending, len(status.UnansweredIDs), me.box.SentCount()
	status.WakesPaused = me.Client != nil && me.wakeState().Paused
	return status
}

// awayWithMail returns the away sessions of this process's folder for which mail waits.
func (m *Mesh) awayWithMail() []View {
	var views []View
	for _, session := range m.Registry.InFolder(m.identity().Folder) {
		if view := m.view(session, ""); view.State == peers.Away && view.Pending > 0 {
			views = append(views, view)
		}
	}
	return views
}
