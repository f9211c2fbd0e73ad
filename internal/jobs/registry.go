package jobs

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"session-bridge/internal/statedir"
)

// registry is the folder where Claude Code records its running clients. Reading
// it saves starting `claude agents`, which takes a third as long as a short job.
// It is internal, so it is believed only when it says no, and only if the latest
// job of the very same program found its own conversation there.
type registry struct {
	store          store
	folder, claude string
}

func (r *runner) registry() registry {
	return registry{r.store, filepath.Join(r.ConfigDir, "sessions"), r.Claude}
}

// conversations returns those of the registered clients. ok is false if any entry is not as expected.
func (g registry) conversations() (ids []string, ok bool) {
	names, err := statedir.List(g.folder)
	for _, name := range names {
		if filepath.Ext(name) != ".json" {
			continue
		}
		var client agent
		if statedir.ReadJSON(filepath.Join(g.folder, name), &client) != nil || client.SessionID == "" {
			return nil, false
		}
		ids = append(ids, client.SessionID)
	}
	return ids, err == nil
}

// check records whether the registry lists a conversation that is known to be open.
func (g registry) check(open string) {
	if ids, _ := g.conversations(); !slices.Contains(ids, open) {
		_ = os.Remove(g.proofPath())
	} else if !g.proven() {
		_ = g.store.dir.Write(g.proofPath(), []byte(g.proof())) // without it, resuming is only slower
	}
}

// rulesOut reports whether the conversation is surely not open.
func (g registry) rulesOut(id string) bool {
	ids, ok := g.conversations()
	return ok && !slices.Contains(ids, id) && g.proven()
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
