package peers

import (
	"path/filepath"

	"session-bridge/internal/agent"
	"session-bridge/internal/proc"
	"session-bridge/internal/statedir"
)

// This file has what clients say of themselves, directly or through a follower.

// ClientStatus returns what a session's client says of itself, if its agent publishes that.
func (s *Session) ClientStatus() (agent.Status, bool) {
	return clientStatus(s.Kind, s.StatusDir, s.Client)
}

// ClientStatus is Session.ClientStatus for a client that may have no session.
func (who Identity) ClientStatus() (agent.Status, bool) {
	return clientStatus(who.Kind, who.StatusDir, who.Client)
}

func clientStatus(kind Kind, statusDir string, client *agent.Client) (status agent.Status, known bool) {
	if client == nil {
		return status, false
	}
	switch reader := kind.Agent().(type) {
	case agent.StatusReader:
		return reader.Status(statusDir, *client)
	case agent.Follower:
		known = statusDir != "" && statedir.ReadJSON(statusPath(statusDir, client), &status) == nil
	}
	return status, known
}

func statusPath(clients string, client *agent.Client) string {
	return filepath.Join(clients, ClientKey(client), "status.json")
}

// PublishStatus stores the status of an agent.Follower's client, whose StatusDir is the folder of all clients.
func (r Registry) PublishStatus(client *agent.Client, status agent.Status) error {
	return r.Dir.WriteJSON(statusPath(r.Dir.Clients(), client), status)
}

// followerFolder is apart from any client's, since it must outlast those.
func (r Registry) followerFolder(process proc.ID) string {
	return r.ClientFolder(&agent.Client{ID: process, Thread: "follower"})
}

// FollowerLockFile holds the lock of the process that follows one of an agent's.
func (r Registry) FollowerLockFile(process proc.ID) string {
	return filepath.Join(r.followerFolder(process), "lock")
}

// RecordProcess makes the folder of FollowerLockFile, which is swept once the process has ended.
func (r Registry) RecordProcess(process proc.ID) error {
	return r.Dir.WriteJSON(filepath.Join(r.followerFolder(process), "process.json"), process)
}
