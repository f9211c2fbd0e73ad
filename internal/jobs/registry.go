package jobs

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"session-bridge/internal/proc"
	"session-bridge/internal/statedir"
)

// registry is the folder where Claude Code records its running clients. Reading
// it saves starting `claude agents`, which takes a third as long as a short job.
// It is internal, so its no is believed only if the latest job of the very same
// program found its own conversation there. A wrong yes would only cost a copy.
type registry struct {
	store          store
	folder, claude string
}

// agent is a running client, as Claude Code registers it.
type agent struct {
	SessionID string `json:"sessionId"`
	PID       int    `json:"pid"`
	// On Linux, Start is a proc.ID's.
	Start any `json:"procStart"`
}

// holders returns the clients that have the conversation.
func holders(clients []agent, id string) []agent {
	return slices.DeleteFunc(clients, func(client agent) bool { return !strings.EqualFold(client.SessionID, id) })
}

func (r *runner) registry() registry {
	return registry{r.store, filepath.Join(r.ConfigDir, "sessions"), r.Claude}
}

// clients returns the registered clients. ok is false if any entry is not as expected.
func (g registry) clients() (clients []agent, ok bool) {
	names, err := statedir.List(g.folder)
	for _, name := range names {
		if filepath.Ext(name) != ".json" {
			continue
		}
		var client agent
		if statedir.ReadJSON(filepath.Join(g.folder, name), &client) != nil || client.SessionID == "" {
			return nil, false
		}
		clients = append(clients, client)
	}
	return clients, err == nil
}

// check records whether the registry lists a conversation that is known to be open.
func (g registry) check(open string) {
	if clients, _ := g.clients(); len(holders(clients, open)) == 0 {
		_ = os.Remove(g.proofPath())
	} else if !g.proven() {
		_ = g.store.dir.Write(g.proofPath(), []byte(g.proof())) // without it, resuming is only slower
	}
}

// isOpen tells whether a client has the conversation. An entry whose process is
// not found here settles nothing: that client may run in a container.
func (g registry) isOpen(id string) (open, known bool) {
	clients, ok := g.clients()
	if clients = holders(clients, id); len(clients) == 0 {
		return false, ok && g.proven()
	}
	open = slices.ContainsFunc(clients, func(client agent) bool {
		process, running := proc.Find(client.PID)
		return running && process.Start == client.Start
	})
	return open, open
}

func (g registry) proven() bool {
	kept, err := statedir.ReadFile(g.proofPath(), 16<<10)
	return err == nil && string(kept) == g.proof()
}

func (g registry) proofPath() string { return g.store.path("registry-seen") }

// proof changes with the folder, and when the program is upgraded.
func (g registry) proof() string {
	program, _ := filepath.EvalSymlinks(g.claude)
	return fmt.Sprintln(g.folder, program, statedir.ModTime(program).UnixNano())
}
