package mesh

import (
	"context"
	"os"

	"session-bridge/internal/agent"
	"session-bridge/internal/fault"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/trace"
)

// This file finds the session that a hook's event belongs to, wherever the conversation has moved.

// arrive returns the session of the event's client, making one if that is due. It returns nil for none.
func (m *Mesh) arrive(ctx context.Context, event *agent.Event) (*Member, error) {
	who := m.identity()
	who.Conversation, who.Title = event.Conversation, event.Title
	if event.Continues != "" && who.Attended {
		trace.Log("conversation moved", "from", event.Continues, "to", who.Conversation)
		if err := m.Registry.Move(ctx, who, event.Continues, event.Kind == agent.ConversationCleared); err != nil {
			return nil, err
		}
	}
	session, err := m.Registry.Find(ctx, who)
	switch {
	case fault.Is(err, fault.NotStarted):
		if session, err = nil, nil; m.mayAnnounce(ctx, who, event) {
			session, err = m.announce(ctx, who)
		}
	case err == nil:
		// A server that started the session may have known only an earlier conversation.
		session, err = m.follow(ctx, who, session, event.Kind == agent.ToolFinished)
	}
	if session == nil || err != nil {
		return nil, err
	}
	// A subagent may have a worktree of its own.
	if event.Folder != "" && !event.Subagent {
		if session, err = m.followFolder(ctx, session, m.WorkingFolder(event.Folder)); err != nil {
			return nil, err
		}
	}
	return m.member(session), nil
}

// mayAnnounce reports whether an event is the occasion for giving its client a session.
func (m *Mesh) mayAnnounce(ctx context.Context, who peers.Identity, event *agent.Event) bool {
	if !who.Attended || (!event.Opens() && event.Kind != agent.Prompt) {
		return false
	}
	if !m.Registry.HasStopped(ctx, who.Client) {
		return true
	}
	// A client that its user has stopped stays so, though autoStart applies anew to each conversation that it opens.
	return m.Settings().AutoStart && event.Kind == agent.ConversationStarted && event.Continues == ""
}

// announce gives a client the session that the settings call for, or nil.
func (m *Mesh) announce(ctx context.Context, who peers.Identity) (*peers.Session, error) {
	switch status, _ := who.ClientStatus(); {
	case status.Vacant, m.Registry.SignedOff(who.Client):
		return nil, nil
	case m.Settings().AutoStart:
		m.Sweep(ctx)
		me, _, err := m.start(ctx, who, peers.StartOptions{})
		if err != nil {
			return nil, err
		}
		return me.Session, nil
	case m.Settings().Reachable:
		m.Registry.SweepClients()
		return m.Registry.Announce(ctx, who)
	}
	return nil, nil
}

// follow keeps a session up with its client's conversation and name. It returns nil if the settings have ended it.
func (m *Mesh) follow(ctx context.Context, who peers.Identity, session *peers.Session, correction bool) (*peers.Session, error) {
	if m.unreachable(session) && m.Registry.Discard(ctx, session.ID, func(*peers.Session) bool { return true }) {
		return nil, nil
	}
	session, err := m.Registry.Follow(ctx, who, session, correction)
	if err != nil {
		return nil, err
	}
	status, _ := session.ClientStatus()
	if status.Title == "" && session.Title == "" {
		status.Title = who.Title
	}
	return m.Registry.Retitle(ctx, session, status.Title)
}

// unreachable reports whether the settings keep peers from reaching a session.
func (m *Mesh) unreachable(session *peers.Session) bool {
	return session.Unstarted && !m.Settings().Reachable
}

// followFolder records where the client works, so that peers look there.
func (m *Mesh) followFolder(ctx context.Context, session *peers.Session, folder string) (*peers.Session, error) {
	if folder == session.WorkingFolder() {
		return session, nil
	}
	return m.Registry.Update(ctx, session.ID, func(session *peers.Session) error {
		if session.WorksIn = folder; folder == session.Folder {
			session.WorksIn = ""
		}
		return nil
	})
}

// depart parts a client that ends in good order from its session.
func (m *Mesh) depart(ctx context.Context, conversation string) error {
	client := m.Client()
	session := m.Registry.OfClient(client)
	if session != nil && session.Conversation() != conversation && m.identity().Kind.Agent().Limits().EndsConversationsLate {
		return nil
	}
	// The folder goes first: without it, the waiter ends and makes no new session.
	m.removeClientFolder(client)
	if session == nil {
		return nil
	}
	return m.Registry.Leave(ctx, client, session)
}

// removeClientFolder moves the folder away first, so that no process of the client can add to it meanwhile.
func (m *Mesh) removeClientFolder(client *agent.Client) {
	if folder, aside := m.Registry.ClientFolder(client), m.Dir.TempPath(); statedir.Exists(folder) && statedir.Move(folder, aside) == nil {
		_ = os.RemoveAll(aside)
	}
}
