// Package mesh is conversations between sessions: asking, listening, replying,
// waking, and peers' calls.
//
// Mail is handed over first and marked second. So whatever returns a Delivery
// leaves it claimed, and the caller marks it once it has written it out.
package mesh

import (
	"context"
	"os"
	"sync"

	"session-bridge/internal/agent"
	"session-bridge/internal/config"
	"session-bridge/internal/fault"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
	"session-bridge/internal/proc"
	"session-bridge/internal/statedir"
	"session-bridge/internal/wake"
	"session-bridge/internal/watch"
)

// Options are what a Mesh needs from its process.
type Options struct {
	Dir      statedir.Dir
	Who      peers.Identity
	Watcher  *watch.Watcher
	Settings func() *config.Config
	// ForClient says that what this process reads goes to its client's model: it is a hook or the client's MCP server.
	ForClient bool
	// ForPerson says that the user reads what this process shows, so that share groups hide nothing.
	ForPerson bool
	// InAgentsShell says that a model has run this command, whether or not its client has a session.
	InAgentsShell bool
	// OneShot says that the process ends after one call.
	OneShot bool
	// Warn hears of files that were set aside or skipped.
	Warn func(line string)
	// EditorNames returns a function that names the live editor of a folder.
	EditorNames func() func(folder string) string
	// RunningJobs describes those of the jobs with these ids that have not finished.
	RunningJobs func(ids []string) []string
	// WorkingFolder returns the folder that the session works in while its client is in another.
	WorkingFolder func(current string) string
}

// Mesh is one process's part in the mesh. It is safe for concurrent use.
type Mesh struct {
	Options
	Registry peers.Registry

	mu        sync.Mutex
	box       *mailbox.Box
	residence *residence
	// threads has a Mesh for each of a daemon's threads that has called this process.
	threads map[string]*Mesh
	// lastHeld is the mail that was not offered at the last look, for the trace.
	lastHeld map[wake.Held]bool
}

// New touches no file.
func New(options Options) *Mesh {
	return &Mesh{Options: options, Registry: peers.Registry{Dir: options.Dir}}
}

// Member is a session with its mail, as it was when it was looked up. Outside this package it is this process's own.
type Member struct {
	*peers.Session

	mesh *Mesh
	box  *mailbox.Box
}

// ForThread returns the Mesh of one of the threads that share this process's client. For "" that is m itself.
func (m *Mesh) ForThread(thread string) *Mesh {
	m.mu.Lock()
	defer m.mu.Unlock()
	if thread == "" || m.Who.Client == nil || m.Who.Client.Thread == thread {
		return m
	}
	if m.threads[thread] == nil {
		options := m.Options
		options.Who.Client, options.Who.Conversation = &agent.Client{ID: m.Who.Client.ID, Thread: thread}, thread
		if m.threads == nil {
			m.threads = map[string]*Mesh{}
		}
		m.threads[thread] = New(options)
		if m.residence != nil {
			m.residence.adopt(m.threads[thread])
		}
	}
	return m.threads[thread]
}

// own returns this process's session, also one that its model knows nothing of.
func (m *Mesh) own(ctx context.Context) (*Member, error) {
	session, err := m.Registry.Find(ctx, m.identity())
	if err != nil {
		return nil, err
	}
	return m.member(session), nil
}

// inUse reports whether the session has been started or reached.
func (me *Member) inUse() bool {
	return !me.Unstarted || me.Stopped() || me.mesh.Registry.Used(me.Session)
}

// ifInUse hides a session that has been neither started nor reached.
func ifInUse(me *Member, err error) (*Member, error) {
	if err == nil && !me.inUse() {
		return nil, fault.From(peers.NotStarted()).
			WithHint("Peers can reach this session as %s all the same, and asking one starts it. So does /bridge start (mesh_start).", me.Name)
	}
	return me, err
}

// Self returns this process's session, or fails with not_started.
func (m *Mesh) Self(ctx context.Context) (*Member, error) { return ifInUse(m.own(ctx)) }

// Observe is Self for commands that only read. See peers.Registry.Observe.
func (m *Mesh) Observe(ctx context.Context, stoppedToo bool) (*Member, error) {
	session, err := m.Registry.Observe(ctx, m.identity(), stoppedToo)
	if err != nil {
		return nil, err
	}
	return ifInUse(m.member(session), nil)
}

// Join is Self that starts the session if need be.
func (m *Mesh) Join(ctx context.Context) (*Member, error) { return m.join(ctx, peers.StartOptions{}) }

func (m *Mesh) join(ctx context.Context, options peers.StartOptions) (*Member, error) {
	me, err := m.own(ctx)
	switch who := m.identity(); {
	case err == nil && me.Unstarted:
		me, _, err = m.Start(ctx, options)
	case err == nil && (options.Implicit || !me.Hidden):
		m.Registry.MarkUsed(me.ID)
	case err == nil:
		who.Explicit, who.Folder = me.ID, me.Folder
		me, _, err = m.start(ctx, who, options)
	case fault.Is(err, fault.NotStarted) && who.Explicit == "":
		me, _, err = m.Start(ctx, options)
	}
	return me, err
}

// ActAs makes this process act as that session from now on.
func (m *Mesh) ActAs(id string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.Who.Explicit = id
}

// SessionID is the id of the session that this process last acted as, or "".
func (m *Mesh) SessionID() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.box == nil {
		return ""
	}
	return m.box.ID
}

// Client is the one that this process acts for, or nil.
func (m *Mesh) Client() *agent.Client { return m.identity().Client }

// ForAgent reports whether this process is an agent's own server or hook.
func (m *Mesh) ForAgent() bool { return m.ForClient && m.identity().Kind.Traits().HasHooks }

func (m *Mesh) identity() peers.Identity {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.Who
}

// memberOf gives access to any session's mail and records. Unlike member, it does not make this process act as that session.
func (m *Mesh) memberOf(session *peers.Session) *Member { return &Member{session, m, m.boxOf(session)} }

// member makes this process act as the session, and a resident move to it.
func (m *Mesh) member(session *peers.Session) *Member {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.box == nil || m.box.Owner != ownerOf(session) {
		m.box = m.boxOf(session)
	}
	if m.residence != nil && !session.Stopped() {
		m.residence.moveTo(m, session)
	}
	return &Member{session, m, m.box}
}

func ownerOf(session *peers.Session) mailbox.Owner {
	return mailbox.Owner{ID: session.ID, Name: session.Name, Project: session.ProjectName}
}

func (m *Mesh) boxOf(session *peers.Session) *mailbox.Box {
	box := mailbox.Open(m.Dir, ownerOf(session))
	box.OnSetAside = func(aside statedir.SetAside) {
		m.Warn("a bad file in the inbox was set aside as " + aside.Path + ": " + aside.Reason)
	}
	return box
}

var ownKey = sync.OnceValue(func() string {
	self, _ := proc.Find(os.Getpid())
	return peers.ClientKey(&agent.Client{ID: self})
})

// inAgent reports whether this process acts for the session's own client, and that has our hooks.
func (me *Member) inAgent() bool {
	who := me.mesh.identity()
	return me.Kind.Traits().HasHooks && who.Explicit == "" && who.Client.Same(me.Client)
}

// forAgent is inAgent for a process whose results go straight to the model.
func (me *Member) forAgent() bool { return me.mesh.ForClient && me.inAgent() }

func holderRole(holder string) peers.Role { return peers.Role("holder/" + holder) }

// holder names whoever must die for a question that this process delivers to
// come again: the client, so that an MCP reconnect is no death, else a process that stays.
func (me *Member) holder() string {
	me.mesh.mu.Lock()
	defer me.mesh.mu.Unlock()
	switch who := me.mesh.Who; {
	case me.mesh.ForClient && who.Explicit == "":
		return peers.ClientKey(who.Client)
	case me.mesh.residence != nil:
		return ownKey()
	}
	return ""
}

// recover offers again what dead readers have left.
func (me *Member) recover() {
	me.box.Recover(func(holder string) bool {
		if me.mesh.Registry.Taken(me.ID, holderRole(holder)) {
			return true
		}
		// The manifest may have changed since this Member was made.
		session, err := me.mesh.Registry.Get(me.ID)
		return err != nil || (holder == peers.ClientKey(session.Client) && session.Client.Life() != proc.Ended)
	})
}

// stillHere fails once the session has stopped, or has left this process's client.
func (me *Member) stillHere() error {
	session, err := me.mesh.Registry.Get(me.ID)
	if statedir.Missing(err) || (err == nil && me.mesh.ForClient && me.holder() != ownKey() && peers.ClientKey(session.Client) != peers.ClientKey(me.Client)) {
		return fault.New(fault.NotStarted, "the session %s has ended", me.Label()).WithHint("Start again with `bridge start` (mesh_start).")
	}
	return nil
}
