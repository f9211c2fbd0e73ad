package peers

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"session-bridge/internal/agent"
	"session-bridge/internal/fault"
	"session-bridge/internal/filelock"
	"session-bridge/internal/proc"
	"session-bridge/internal/statedir"
)

// This file ties sessions to the clients that run them.

// maxConversations bounds how many /clears back a resume still finds its session.
const maxConversations = 20

// ClientKey names a client in a file's name.
func ClientKey(client *agent.Client) string {
	if client == nil {
		return ""
	}
	key := strconv.Itoa(client.PID) + "." + FitName(client.Start) + "." + FitName(client.Namespace)
	if client.Thread != "" {
		key += "." + statedir.Digest(client.Thread)
	}
	return key
}

// ClientFolder holds what belongs to one client, and may be removed once that has ended.
func (r Registry) ClientFolder(client *agent.Client) string { return r.Dir.Clients(ClientKey(client)) }

// ClientLockFile holds a client's own locks.
func (r Registry) ClientLockFile(client *agent.Client) string {
	return r.Dir.Clients(ClientKey(client), "lock")
}

func (r Registry) clientLink(client *agent.Client) string {
	return r.Dir.Clients(ClientKey(client), "session")
}

func (r Registry) conversationPath(conversation string) string {
	return r.Dir.ConversationIndex(FitName(conversation))
}

// OfClient returns the session that a client runs, or nil.
func (r Registry) OfClient(client *agent.Client) *Session {
	if client == nil {
		return nil
	}
	if session, err := r.Get(statedir.ReadLine(r.clientLink(client))); err == nil && client.Same(session.Client) {
		return session
	}
	return nil
}

// LastOfClient returns the session that a client runs or ran last, which may have stopped or moved on, or nil.
func (r Registry) LastOfClient(client *agent.Client) *Session {
	if client == nil {
		return nil
	}
	return r.Recall(statedir.ReadLine(r.clientLink(client)))
}

// HasStopped reports whether a client's last session has ended for good.
func (r Registry) HasStopped(ctx context.Context, client *agent.Client) bool {
	stopped := func() bool {
		last := r.LastOfClient(client)
		return last != nil && last.Stopped()
	}
	if !stopped() {
		return false
	}
	// A session that is being made has its copy before its manifest, and looks stopped for that moment.
	lock, _ := r.lock(ctx)
	defer lock.Release()
	return stopped()
}

// withClients returns the sessions that have a client. That is quicker than List where most have none.
func (r Registry) withClients() (sessions []*Session) {
	for _, key := range statedir.Names(r.Dir.Clients()) {
		if session, err := r.Get(statedir.ReadLine(r.Dir.Clients(key, "session"))); err == nil && ClientKey(session.Client) == key {
			sessions = append(sessions, session)
		}
	}
	return sessions
}

// ofConversation returns a conversation's session, which may have stopped, or nil.
func (r Registry) ofConversation(conversation string) *Session {
	if conversation == "" {
		return nil
	}
	return r.indexed(r.conversationPath(conversation), hasConversation(conversation))
}

// titleOf returns the name that the user has given who's client, or "".
func (Registry) titleOf(who Identity, current *Session) string {
	title := ""
	if current != nil {
		title = current.Title
	}
	if who.Explicit != "" {
		return title
	}
	status, _ := who.ClientStatus()
	return fitTitle(cmp.Or(status.Title, who.Title, title))
}

// link makes a client's folder lead to a session.
func (r Registry) link(client *agent.Client, session *Session) error {
	if err := r.Dir.WriteJSON(filepath.Join(r.ClientFolder(client), "process.json"), client); err != nil {
		return err
	}
	return r.Dir.Write(r.clientLink(client), []byte(session.ID+"\n"))
}

// attach makes who's client the one that runs the session. The caller holds the lock, and saves.
func (r Registry) attach(who Identity, session *Session) error {
	if !who.Client.Same(session.Client) {
		_ = os.Remove(r.activityPath(session.ID))
	} else {
		// Only hooks may know it.
		who.StatusDir = cmp.Or(who.StatusDir, session.StatusDir)
	}
	session.Kind, session.Client, session.ConfigDir, session.StatusDir = who.Kind, who.Client, who.ConfigDir, who.StatusDir
	if who.Client != nil {
		if err := r.link(who.Client, session); err != nil {
			return err
		}
	}
	if who.Conversation == "" || who.Conversation == session.Conversation() {
		return nil
	}
	if session.Conversation() != "" {
		session.Context++
	}
	session.Conversations = append(slices.DeleteFunc(session.Conversations, func(c string) bool { return c == who.Conversation }), who.Conversation)
	session.Conversations = session.Conversations[max(0, len(session.Conversations)-maxConversations):]
	// A conversation that is open in two terminals belongs to the first.
	if first := r.ofConversation(who.Conversation); first != nil && first.ID != session.ID && !first.Stopped() && r.State(first) != Away {
		return nil
	}
	return r.Dir.Write(r.conversationPath(who.Conversation), []byte(session.ID+"\n"))
}

// Follow records that the client of a session is in who's conversation, which only hooks know. If that conversation
// has an away session of its own, the client changes over to it. A mere correction loses no context.
func (r Registry) Follow(ctx context.Context, who Identity, session *Session, correction bool) (*Session, error) {
	changed := who.Conversation != "" && who.Conversation != session.Conversation()
	if !changed && !session.Unstarted {
		return session, nil
	}
	if own := r.ofConversation(who.Conversation); own != nil && own.ID != session.ID && r.resumes(who, own) {
		if err := r.Leave(ctx, who.Client, session); err != nil {
			return nil, err
		}
		return r.Find(ctx, who)
	} else if !changed {
		return session, nil
	}
	return r.Update(ctx, session.ID, func(session *Session) error {
		if !who.Client.Same(session.Client) {
			return NotStarted()
		}
		if correction {
			session.Conversations = session.Conversations[:max(0, len(session.Conversations)-1)]
			defer func(context int) { session.Context = context }(session.Context)
		}
		return r.attach(who, session)
	})
}

// Move makes a session follow its conversation into who's client, which goes on with it under a new id.
// If the user has stopped that session, the new client counts as stopped too. With cleared, the model has lost its context.
func (r Registry) Move(ctx context.Context, who Identity, from string, cleared bool) error {
	session := r.ofConversation(from)
	if session == nil || who.Client.Same(session.Client) {
		return nil
	}
	// The other hook of this event may have made the move meanwhile.
	if own := r.OfClient(who.Client); own != nil && own.ID != session.ID {
		if err := r.Leave(ctx, who.Client, own); err != nil {
			return err
		}
	}
	if session.Stopped() {
		return r.link(who.Client, session)
	}
	_, err := r.Update(ctx, session.ID, func(session *Session) error {
		if !cleared {
			defer func(context int) { session.Context = context }(session.Context)
		}
		return r.attach(who, session)
	})
	return err
}

// Leave parts a session from its client. It is then away, or gone if nobody has started or used it.
func (r Registry) Leave(ctx context.Context, client *agent.Client, session *Session) error {
	if session.Unstarted && r.Discard(ctx, session.ID, func(session *Session) bool { return client.Same(session.Client) }) {
		return nil
	}
	r.MarkUsed(session.ID)
	_, err := r.Update(ctx, session.ID, func(session *Session) error {
		if client.Same(session.Client) {
			session.Client = nil
		}
		return nil
	})
	if fault.Is(err, fault.NotStarted) {
		return nil
	}
	return err
}

// SweepClients removes the folders of clients that have ended.
func (r Registry) SweepClients() {
	for _, key := range statedir.Names(r.Dir.Clients()) {
		folder := r.Dir.Clients(key)
		var client proc.ID
		recorded := statedir.ReadJSON(filepath.Join(folder, "process.json"), &client) == nil
		abandoned := !recorded && time.Since(statedir.ModTime(folder)) > statedir.TempMaxAge && !filelock.Held(filepath.Join(folder, "lock"), string(Waiter))
		if abandoned || (recorded && client.Life() == proc.Ended) {
			_ = os.RemoveAll(folder)
		}
	}
}
