package mesh

import (
	"errors"

	"session-bridge/internal/agent"
	"session-bridge/internal/filelock"
	"session-bridge/internal/proc"
)

// followerRole is the lock, in the folder of an agent's process, of the one process that follows it.
const followerRole = "follower"

// Followed reports whether an agent's process has a follower.
func (m *Mesh) Followed(process proc.ID) bool {
	return filelock.Held(m.Registry.FollowerLockFile(process), followerRole)
}

// AsFollower runs follow, unless the agent's process has a follower already.
func (m *Mesh) AsFollower(process proc.ID, follow func() error) error {
	if err := m.Registry.RecordProcess(process); err != nil {
		return m.Dir.Explain(err)
	}
	lock, err := filelock.Try(m.Registry.FollowerLockFile(process), followerRole)
	if errors.Is(err, filelock.ErrHeld) {
		return nil
	} else if err != nil {
		return m.Dir.Explain(err)
	}
	defer m.Registry.SweepClients()
	defer lock.Release()
	return follow()
}

// publishStatus stores what a follower has seen of a client that has a session.
func (m *Mesh) publishStatus(status agent.Status) error {
	if m.Registry.OfClient(m.Client()) == nil {
		return nil
	}
	return m.Registry.PublishStatus(m.Client(), status)
}
