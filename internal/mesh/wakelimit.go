package mesh

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"session-bridge/internal/statedir"
)

// wakes counts a client's wakes since its user's last prompt, so that agents can't keep each other busy for ever.
type wakes struct {
	dir    statedir.Dir
	folder string
}

func (me *Member) wakes() wakes { return wakes{me.mesh.Dir, me.clientFile("wakes")} }

// count adds a wake. At the limit waking pauses, and time alone does not lift that.
func (w wakes) count(limit int) {
	path := filepath.Join(w.folder, "times")
	var times []time.Time
	_ = statedir.ReadJSON(path, &times)
	times = append(slices.DeleteFunc(times, func(at time.Time) bool { return time.Since(at) > time.Hour }), time.Now())
	if _ = w.dir.WriteJSON(path, times); len(times) >= limit {
		_ = statedir.Touch(filepath.Join(w.folder, "paused"))
	}
}

func (w wakes) paused() bool { return statedir.Exists(filepath.Join(w.folder, "paused")) }

func (w wakes) reset() { _ = os.RemoveAll(w.folder) }

// JustPaused reports, once for each pause, that waking has paused, for a hook to tell the user.
func (me *Member) JustPaused() bool {
	told := filepath.Join(me.wakes().folder, "told")
	return me.wakes().paused() && !statedir.Exists(told) && statedir.Touch(told) == nil
}
