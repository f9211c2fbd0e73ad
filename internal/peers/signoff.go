package peers

import (
	"context"
	"os"

	"session-bridge/internal/agent"
	"session-bridge/internal/proc"
	"session-bridge/internal/statedir"
)

// signedOffFile marks, in its folder, a client whose hooks have been uninstalled. Its server and waiter still run.
const signedOffFile = "signed-off"

// SignOff parts every running client of that kind from its session, and keeps it from joining again by itself.
// It returns the sessions that are now away, and counts the clients.
func (r Registry) SignOff(ctx context.Context, kind Kind) (away []*Session, clients int, err error) {
	for _, session := range r.withClients() {
		if session.Kind != kind || session.Client.Life() == proc.Ended {
			continue
		}
		clients++
		if err := statedir.Touch(r.Dir.Clients(ClientKey(session.Client), signedOffFile)); err != nil {
			return away, clients, r.Dir.Explain(err)
		} else if err := r.Leave(ctx, session.Client, session); err != nil {
			return away, clients, err
		} else if statedir.Exists(r.Dir.Session(session.ID)) {
			away = append(away, session)
		}
	}
	return away, clients, nil
}

// UndoSignOff lets the clients that were signed off join again.
func (r Registry) UndoSignOff() {
	for _, key := range statedir.Names(r.Dir.Clients()) {
		_ = os.Remove(r.Dir.Clients(key, signedOffFile))
	}
}

// SignedOff reports whether a client must not join by itself.
func (r Registry) SignedOff(client *agent.Client) bool {
	return client != nil && statedir.Exists(r.Dir.Clients(ClientKey(client), signedOffFile))
}
