package mesh

import (
	"context"
	"os"
	"sync"
	"time"

	"session-bridge/internal/agent"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/wake"
)

// residence is a process's stay as its session's resident. The Mesh's mutex guards it.
type residence struct {
	session string
	release func()
	moved   chan struct{}
	// adopt makes the process the resident of one of its client's threads too.
	adopt func(thread *Mesh)
}

// moveTo takes the resident's locks before the call that found the session returns, so that peers can call at once.
func (r *residence) moveTo(m *Mesh, session *peers.Session) {
	if r.session == session.ID {
		return
	}
	// A server's environment names the conversation that it started in, which may have changed. From here on the
	// session is found through the client's folder.
	m.Who.Conversation = ""
	roles := []peers.Role{peers.Resident, holderRole(ownKey())}
	if m.Who.Explicit != "" {
		m.Who.Explicit, roles = session.ID, append(roles, peers.Guest)
	}
	_ = os.Mkdir(m.Registry.CallsFolder(session.ID), statedir.DirMode)
	release, err := m.memberOf(session).take(roles...)
	if err != nil {
		return
	}
	r.change(session.ID, release)
}

func (m *Mesh) isResident() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.residence != nil
}

// change gives up the last session's locks for those of another, or of none.
func (r *residence) change(session string, release func()) {
	r.release()
	r.session, r.release = session, release
	select {
	case r.moved <- struct{}{}:
	default:
	}
}

// Reside makes this process its session's resident, now or once there is a
// session: it serves peers' calls, and a question that it has delivered comes again if it dies.
// The function that it returns ends the stay in good order.
func (m *Mesh) Reside(ctx context.Context, serve Server) (leave func()) {
	r := &residence{release: func() {}, moved: make(chan struct{}, 1)}
	var threads []func()
	r.adopt = func(thread *Mesh) { threads = append(threads, thread.Reside(ctx, serve)) }
	m.mu.Lock()
	m.residence = r
	m.mu.Unlock()
	_, _ = m.Self(ctx)

	staying, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for staying.Err() == nil {
			m.stay(staying, r, serve, &running)
		}
	})
	return func() {
		cancel()
		running.Wait()
		m.leave(r)
		for _, leave := range threads {
			leave()
		}
		if session := m.Registry.OfClient(m.Client()); session != nil && m.ForAgent() {
			m.member(session).tell(wake.ServerStopped{})
		}
	}
}

// stay serves one session, or waits for one, until the process moves to another.
func (m *Mesh) stay(ctx context.Context, r *residence, serve Server, calls *sync.WaitGroup) {
	m.mu.Lock()
	id, who := r.session, m.Who
	m.mu.Unlock()
	var folders []string
	if id != "" {
		folders = append(folders, m.Registry.CallsFolder(id))
	}
	// A hook, or a command in the client's shell, may start or change the session.
	followsClient := who.Kind.Traits().HasHooks && who.Explicit == "" && who.Client != nil
	clientFolder := m.Registry.ClientFolder(who.Client)
	if followsClient {
		folders = append(folders, clientFolder)
	}
	var changes <-chan struct{}
	if len(folders) > 0 {
		subscription := m.Watcher.Subscribe(folders...)
		defer subscription.Close()
		changes = subscription.C
	}
	hourly := time.NewTicker(time.Hour)
	defer hourly.Stop()
	var inboxSeen time.Time
	for {
		if id != "" {
			m.serveCalls(ctx, id, serve, calls)
			// The bash plugin waits for our ping back, also while nobody here reads mail.
			if changed := statedir.ModTime(m.Dir.Session(id, "inbox")); !changed.Equal(inboxSeen) && !m.Registry.Taken(id, peers.Listener) {
				if session, err := m.Registry.Get(id); err == nil {
					inboxSeen = changed
					m.member(session).handleAllControl()
				}
			}
		}
		if followsClient {
			if session := m.followClient(r, who.Client, id); session != nil {
				if view, due := m.dueNotice(session); due {
					calls.Go(func() { m.notify(ctx, view) })
				}
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-r.moved:
			return
		case <-changes:
		case <-hourly.C:
			if id != "" {
				m.Registry.MarkUsed(id)
				m.Sweep(ctx)
			}
		}
	}
}

// followClient moves to the client's session, and returns it or nil. If the session that it serves has moved to
// another client, it leaves that.
func (m *Mesh) followClient(r *residence, client *agent.Client, served string) *peers.Session {
	if session := m.Registry.OfClient(client); session != nil {
		return m.member(session).Session
	}
	if last := m.Registry.LastOfClient(client); served != "" && last != nil && last.ID == served && !client.Same(last.Client) {
		m.mu.Lock()
		defer m.mu.Unlock()
		if r.session == served {
			r.change("", func() {})
		}
	}
	return nil
}

func (m *Mesh) leave(r *residence) {
	m.mu.Lock()
	defer m.mu.Unlock()
	defer r.release()
	m.residence = nil
	session, err := m.Registry.Get(r.session)
	if err != nil {
		return
	}
	m.Registry.MarkUsed(session.ID)
	if !m.ForClient {
		m.boxOf(session).Dismiss(ownKey())
	} else if m.Who.Kind == peers.MCP && m.Who.Explicit == "" {
		_ = m.Registry.Leave(context.Background(), m.Who.Client, session)
	}
}
