package peers

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/filelock"
	"session-bridge/internal/proc"
	"session-bridge/internal/statedir"
)

// maxConversations bounds how many /clears back a resume still finds its session.
const maxConversations = 20

// attach makes who's client the one that runs the session. The caller holds the lock, and saves.
func (r Registry) attach(who Identity, session *Session) error {
	if !runs(who.Client, session) {
		_ = os.Remove(r.activityPath(session.ID))
	}
	session.Kind, session.Client, session.ClaudeConfig, session.ClaudeRecords = who.Kind, who.Client, who.ClaudeConfig, who.ClaudeRecords
	if who.Client != nil {
		if err := r.Dir.WriteJSON(filepath.Join(r.ClientFolder(who.Client), "process.json"), who.Client); err != nil {
			return err
		}
		if err := r.Dir.Write(r.clientLink(who.Client), []byte(session.ID+"\n")); err != nil {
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
	return r.Dir.Write(r.conversationPath(who.Conversation), []byte(session.ID+"\n"))
}

// Follow records that the client of a session has moved on to who's
// conversation, which only hooks know. If that conversation has an away session
// of its own, the client changes over to it. A mere correction loses no context.
func (r Registry) Follow(ctx context.Context, who Identity, session *Session, correction bool) (*Session, error) {
	if own := r.ofConversation(who.Conversation); own != nil && own.ID != session.ID && r.resumes(who, own) {
		if err := r.Leave(ctx, who.Client, session); err != nil {
			return nil, err
		}
		return r.Find(ctx, who)
	}
	return r.Update(ctx, session.ID, func(session *Session) error {
		if !runs(who.Client, session) {
			return NotStarted()
		}
		if correction {
			session.Conversations = session.Conversations[:max(0, len(session.Conversations)-1)]
			defer func(context int) { session.Context = context }(session.Context)
		}
		return r.attach(who, session)
	})
}

// Leave makes a session away, as its client ends.
func (r Registry) Leave(ctx context.Context, client *proc.ID, session *Session) error {
	r.MarkUsed(session.ID)
	_, err := r.Update(ctx, session.ID, func(session *Session) error {
		if runs(client, session) {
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
