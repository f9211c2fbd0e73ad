package jobs

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"session-bridge/internal/claudecode"
	"session-bridge/internal/proc"
	"session-bridge/internal/statedir"
)

// registry is the folder where Claude Code records its running clients. Reading
// it saves starting `claude agents`, which takes a third as long as a short job.
// It is internal, so "not open" is believed only if the latest job of the very same
// program found its own conversation there. A wrong "open" would only cost a copy.
type registry struct {
	store          store
	folder, claude string
}

// clientsWith returns the clients that have the conversation.
func clientsWith(clients []claudecode.StatusFile, id string) []claudecode.StatusFile {
	return slices.DeleteFunc(clients, func(client claudecode.StatusFile) bool { return !strings.EqualFold(client.Conversation, id) })
}

func (r *runner) registry() registry {
	return registry{r.store, claudecode.StatusDir(r.ConfigDir), r.Claude}
}

// check records whether the registry lists a conversation that is known to be open.
func (g registry) check(open string) {
	if clients, _ := claudecode.StatusFiles(g.folder); len(clientsWith(clients, open)) == 0 {
		_ = os.Remove(g.stampPath())
	} else if !g.trusted() {
		_ = g.store.dir.Write(g.stampPath(), []byte(g.stamp())) // without it, resuming is only slower
	}
}

// isOpen tells whether a client has the conversation. An entry whose process is
// not found here proves nothing: that client may run in a container.
func (g registry) isOpen(id string) (open, known bool) {
	clients, ok := claudecode.StatusFiles(g.folder)
	if clients = clientsWith(clients, id); len(clients) == 0 {
		return false, ok && g.trusted()
	}
	open = slices.ContainsFunc(clients, func(client claudecode.StatusFile) bool {
		process, running := proc.Find(client.PID)
		return running && process.Start == client.Start
	})
	return open, open
}

func (g registry) trusted() bool {
	kept, err := statedir.ReadFile(g.stampPath(), 16<<10)
	return err == nil && string(kept) == g.stamp()
}

func (g registry) stampPath() string { return g.store.path("registry-seen") }

// stamp changes with the folder, and when the program is upgraded.
func (g registry) stamp() string {
	program, _ := filepath.EvalSymlinks(g.claude)
	return fmt.Sprintln(g.folder, program, statedir.ModTime(program).UnixNano())
}
