package overlap

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"time"

	"session-bridge/internal/filelock"
	"session-bridge/internal/statedir"
	"session-bridge/internal/trace"
)

// The bounds of one session's record.
const (
	MaxClaims    = 1000
	MaxRuns      = 100
	MaxConflicts = 200

	maxRecord = 16 << 20
)

// record is what is known of one session's work. It holds names and digests, and no text of a file or a command.
type record struct {
	// Claims are its uncommitted changes, by the root of a checkout and then by the file's path from there.
	Claims map[string]map[string]*claim `json:"claims,omitempty"`
	// Runs are its shell commands whose changes nobody has looked for yet.
	Runs []run `json:"runs,omitempty"`
	// Unchecked are files that bridge's own tools have written in the call that is running.
	Unchecked []string   `json:"unchecked,omitempty"`
	Conflicts []Conflict `json:"conflicts,omitempty"`
	// Paused has the time until which each kind of check is left out.
	Paused map[string]time.Time `json:"paused,omitempty"`

	stored []byte
}

// run is the time of one shell command. End is zero while it runs, and stays so if it was refused.
type run struct {
	ID    string    `json:"id"`
	Root  string    `json:"root"`
	Head  string    `json:"head,omitempty"`
	Start time.Time `json:"start"`
	End   time.Time `json:"end,omitzero"`
}

func (r *record) begin(started run) {
	r.Runs = slices.DeleteFunc(r.Runs, func(old run) bool {
		return old.End.IsZero() && (old.ID == started.ID || time.Since(old.Start) > time.Hour)
	})
	r.Runs = keepLast(append(r.Runs, started), MaxRuns)
}

func (r *record) running(id string) *run {
	if i := slices.IndexFunc(r.Runs, func(run run) bool { return run.ID == id && run.End.IsZero() }); i >= 0 {
		return &r.Runs[i]
	}
	return nil
}

func (r *record) ranIn(root string) bool {
	return slices.ContainsFunc(r.Runs, func(run run) bool { return run.Root == root && !run.End.IsZero() })
}

func (r *record) pause(kind string, until time.Time) {
	if r.Paused == nil {
		r.Paused = map[string]time.Time{}
	}
	r.Paused[kind] = until
}

func recordPath(dir statedir.Dir, id string) string { return dir.Session(id, "overlap.json") }

// readRecord gives an empty record for a missing or damaged one.
func readRecord(dir statedir.Dir, id string) *record {
	r := &record{}
	if id == "" {
		return r
	}
	data, err := statedir.ReadFile(recordPath(dir, id), maxRecord)
	if err != nil || json.Unmarshal(data, r) != nil {
		return &record{stored: []byte("{}")}
	}
	for _, files := range r.Claims {
		maps.DeleteFunc(files, func(_ string, claim *claim) bool { return claim == nil })
	}
	r.stored = data
	return r
}

// record returns a session's record as it was last read. Change it only within update.
func (t *Tracker) record(id string) *record {
	if t.records == nil {
		t.records = map[string]*record{}
	}
	if t.records[id] == nil {
		t.records[id] = readRecord(t.Dir, id)
	}
	return t.records[id]
}

// update runs change on fresh records under their lock, and stores those that it has changed. change must start no
// process. Where the state folder can't be written, as in a sandbox, the changes last only as long as the Tracker.
func (t *Tracker) update(ctx context.Context, change func()) {
	// What git has found in time is stored even if that time is up.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	lock, err := filelock.Wait(ctx, t.Dir.SharedLockFile(), "overlap")
	if err != nil {
		trace.Dropped("locking the records of overlap", err)
		change()
		return
	}
	defer lock.Release()
	t.records = nil
	change()
	for id, r := range t.records {
		if data, err := json.Marshal(r); err == nil && id != "" && !bytes.Equal(data, r.stored) {
			trace.Dropped("recording overlap", t.replace(recordPath(t.Dir, id), data), "session", id)
		}
	}
}

// replace writes a file in a session's folder, without bringing back that of a session which has just ended.
func (t *Tracker) replace(path string, data []byte) error {
	staged, err := t.Dir.Stage(data, false)
	if err != nil {
		return err
	}
	if err = statedir.Rename(staged, path); err != nil {
		_ = os.Remove(staged)
	}
	return err
}
