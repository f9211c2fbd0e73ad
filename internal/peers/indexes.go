package peers

import (
	"path/filepath"
	"slices"
	"strings"

	"session-bridge/internal/filelock"
	"session-bridge/internal/statedir"
)

// This file reads the indexes, and rebuilds them. Only manifests are written durably, so a power cut can damage an index.

// indexed returns the session that an index's entry leads to, or nil. For a damaged entry it searches the manifests.
func (r Registry) indexed(path string, matches func(*Session) bool) *Session {
	if session := r.Recall(statedir.ReadLine(path)); session != nil && matches(session) {
		return session
	} else if !statedir.Exists(path) {
		return nil
	}
	return r.search(matches)
}

func (r Registry) search(matches func(*Session) bool) *Session {
	for _, session := range r.List() {
		if session.Kind.Traits().Runnable() && matches(session) {
			return session
		}
	}
	return nil
}

func hasName(name string) func(*Session) bool {
	return func(session *Session) bool { return strings.EqualFold(session.Name, name) }
}

func hasConversation(conversation string) func(*Session) bool {
	return func(session *Session) bool { return slices.Contains(session.Conversations, conversation) }
}

// MendIndexes gives a session that has not stopped the entries that it lacks. It leaves that to a later call if the registry is busy.
func (r Registry) MendIndexes(session *Session) {
	if session.Stopped() || !session.Kind.Traits().Runnable() || len(r.damagedEntries(session)) == 0 {
		return
	}
	lock, err := filelock.Try(r.Dir.SharedLockFile(), registryLock)
	if err != nil {
		return
	}
	defer lock.Release()
	if session, err = r.Get(session.ID); err == nil {
		for path, content := range r.damagedEntries(session) {
			_ = r.Dir.Write(path, []byte(content))
		}
	}
}

// damagedEntries maps each path to what it should hold. An entry that leads to another rightful session is sound.
func (r Registry) damagedEntries(session *Session) map[string]string {
	damaged := map[string]string{}
	check := func(path string, matches func(*Session) bool) {
		if id := statedir.ReadLine(path); id != session.ID {
			if other, err := r.Get(id); err != nil || !matches(other) {
				damaged[path] = session.ID + "\n"
			}
		}
	}
	if check(r.Dir.NameIndex(session.Name), hasName(session.Name)); session.Conversation() != "" {
		check(r.conversationPath(session.Conversation()), hasConversation(session.Conversation()))
	}
	if path := filepath.Join(r.Dir.FolderIndex(session.Folder), session.ID); !statedir.Exists(path) {
		damaged[path] = ""
	}
	return damaged
}
