// Package mesh is conversations between sessions: asking, listening, replying,
// waking, and peers' calls.
//
// Mail is handed over first and marked second. So whatever returns a Delivery
// leaves it claimed, and the caller settles it once it has written it out.
package mesh

import (
	"context"
	"os"
	"sync"

	"session-bridge/internal/config"
	"session-bridge/internal/fault"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/peers"
	"session-bridge/internal/proc"
	"session-bridge/internal/statedir"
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
	// OneShot says that the process ends after one call.
	OneShot bool
	// Warn hears of files that were set aside or skipped.
	Warn func(line string)
	// EditorNames returns a function that names the live editor of a folder.
	EditorNames func() func(folder string) string
}

// Mesh is one process's part in the mesh. It is safe for concurrent use.
type Mesh struct {
	Options
	Registry peers.Registry

	mu        sync.Mutex
	box       *mailbox.Box
	residence *residence
}

// New touches no file.
func New(options Options) *Mesh {
	return &Mesh{Options: options, Registry: peers.Registry{Dir: options.Dir}}
}

// Member is this process's session, as it was when it was looked up.
type Member struct {
	*peers.Session

	mesh *Mesh
	box  *mailbox.Box
}

// Self returns this process's session, or fails with not_started.
func (m *Mesh) Self(ctx context.Context) (*Member, error) {
	session, err := m.Registry.Find(ctx, m.identity())
	if err != nil {
		return nil, err
	}
	return m.member(session), nil
}

// Observe is Self for looking only, as peers.Registry.Observe has it.
func (m *Mesh) Observe(ctx context.Context, stoppedToo bool) (*Member, error) {
	session, err := m.Registry.Observe(ctx, m.identity(), stoppedToo)
	if err != nil {
		return nil, err
	}
	return m.member(session), nil
}

// Join is Self that starts the session if need be.
func (m *Mesh) Join(ctx context.Context) (*Member, error) { return m.join(ctx, peers.StartOptions{}) }

func (m *Mesh) join(ctx context.Context, options peers.StartOptions) (*Member, error) {
	me, err := m.Self(ctx)
	switch who := m.identity(); {
	case err == nil && (options.Implicit || !me.Implicit):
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

func (m *Mesh) identity() peers.Identity {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.Who
}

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
	return peers.ClientKey(&self)
})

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
