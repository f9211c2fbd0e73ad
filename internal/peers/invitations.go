package peers

import (
	"os"
	"slices"

	"session-bridge/internal/statedir"
)

// Invitation is something that a session has done itself, and that lets a remote peer wake it.
type Invitation string

// The invitations, each a folder of marks named after stand-ins.
const (
	ByConnecting Invitation = "connected-to"
	ByAsking     Invitation = "asked"
)

func (r Registry) invitationPath(id string, how Invitation, peer string) string {
	return r.Dir.Session(id, string(how), peer)
}

// Invite records an invitation. A local peer needs none.
func (r Registry) Invite(id string, peer *Session, how Invitation) error {
	if peer.Kind != Remote || r.InvitedBy(id, peer.ID, how) {
		return nil
	}
	return r.Dir.Explain(statedir.Touch(r.invitationPath(id, how, peer.ID)))
}

// Uninvite takes a session's invitations to a peer back.
func (r Registry) Uninvite(id, peer string) {
	_ = os.Remove(r.invitationPath(id, ByConnecting, peer))
	_ = os.Remove(r.invitationPath(id, ByAsking, peer))
}

// InvitedBy reports whether a session has invited a peer in that way.
func (r Registry) InvitedBy(id, peer string, how Invitation) bool {
	return statedir.Exists(r.invitationPath(id, how, peer))
}

// Invited returns the ids of the stand-ins that a session has invited, perhaps twice.
func (r Registry) Invited(id string) []string {
	return slices.Concat(statedir.Names(r.invitationPath(id, ByConnecting, "")), statedir.Names(r.invitationPath(id, ByAsking, "")))
}
