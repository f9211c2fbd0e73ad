package mesh

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"

	"session-bridge/internal/gitdir"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
)

// View is a session as others see it.
type View struct {
	SessionID   string      `json:"sessionId"`
	Name        string      `json:"name"`
	ProjectName string      `json:"projectName"`
	ProjectPath string      `json:"projectPath"`
	State       peers.State `json:"state"`
	Kind        peers.Kind  `json:"kind"`
	You         bool        `json:"you"`
	Branch      string      `json:"branch"`
	Summary     string      `json:"summary"`
	// Pending counts its waiting mail.
	Pending int      `json:"pending"`
	Share   []string `json:"share"`
	// Editor is the live editor of its folder, or "".
	Editor string `json:"editor"`
	// Host is set for a session on another host.
	Host string `json:"host,omitempty"`
}

// View describes a session as it is now.
func (m *Mesh) View(session *peers.Session) View {
	view := m.view(session, m.SessionID())
	if view.Host == "" {
		view.Editor = m.EditorNames()(session.Folder)
	}
	return view
}

func (m *Mesh) view(session *peers.Session, myID string) View {
	view := View{
		SessionID: session.ID, Name: session.Name, ProjectName: session.ProjectName, ProjectPath: session.Folder,
		State: m.Registry.State(session), Kind: session.Kind, You: session.ID == myID, Summary: session.Summary,
		Pending: m.boxOf(session).Pending(), Share: append([]string{}, session.Share...),
	}
	if view.State == peers.Away {
		view.Pending += m.boxOf(session).Held()
	}
	if session.Kind == peers.Remote {
		m.addRemoteStatus(&view, session)
	} else if strings.HasPrefix(session.Folder, "/") {
		view.Branch = gitdir.Branch(session.Folder)
	}
	return view
}

// Peers lists the sessions by name, with those that are away last. Without all, an away one is listed only if mail waits for it.
func (m *Mesh) Peers(ctx context.Context, all bool) []View {
	myID := ""
	if me, err := m.Self(ctx); err == nil {
		myID = me.ID
	}
	ids := m.Registry.IDs()
	views, failures := make([]View, len(ids)), make([]error, len(ids))
	var workers sync.WaitGroup
	for worker, count := 0, min(runtime.GOMAXPROCS(0), 8, len(ids)); worker < count; worker++ {
		workers.Go(func() {
			for i := worker; i < len(ids); i += count {
				var session *peers.Session
				if session, failures[i] = m.Registry.Get(ids[i]); failures[i] == nil && !session.Implicit {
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
	Inbox struct {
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
	status := Status{Peers: []View{}, UnansweredIDs: []string{}}
	for _, peer := range me.Connections() {
		status.Peers = append(status.Peers, me.mesh.View(peer))
	}
	for _, question := range me.box.Unanswered() {
		status.UnansweredIDs = append(status.UnansweredIDs, question.ID)
	}
	status.View, status.SetAside = me.mesh.View(me.Session), me.mesh.Dir.Quarantined(me.ID)
	status.Inbox.Pending, status.Inbox.Unanswered, status.Outbox.Sent = status.Pending, len(status.UnansweredIDs), me.box.SentCount()
	status.WakesPaused = me.Client != nil && me.wakes().paused()
	return status
}

// AwayWithMail returns the away sessions of this process's folder for which mail waits.
func (m *Mesh) AwayWithMail() []View {
	var views []View
	for _, session := range m.Registry.InFolder(m.identity().Folder) {
		if view := m.view(session, ""); view.State == peers.Away && view.Pending > 0 {
			views = append(views, view)
		}
	}
	return views
}
