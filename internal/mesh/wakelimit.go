package mesh

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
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
	_ = w.dir.Write(w.quietPath(), []byte(strconv.Itoa(w.quiet()+1)))
	var times []time.Time
	_ = statedir.ReadJSON(path, &times)
	times = append(slices.DeleteFunc(times, func(at time.Time) bool { return time.Since(at) > time.Hour }), time.Now())
	if _ = w.dir.WriteJSON(path, times); len(times) >= limit {
		_ = statedir.Touch(filepath.Join(w.folder, "paused"))
	}
}

// The client holds back the ninth wake in a row whose turn called no tool, and
// all after it, until its user types. So before that a wake asks for a call.
const (
	quietWakesBeforeNudge = 6
	nudge                 = "\n\nAlso call mesh_status once now: Claude Code stops waking a session whose woken turns call no tool."
)

func (w wakes) quietPath() string { return filepath.Join(w.folder, "quiet") }

// quiet is how many wakes there have been since the last tool call.
func (w wakes) quiet() int {
	count, _ := strconv.Atoi(statedir.ReadLine(w.quietPath()))
	return count
}

func (w wakes) paused() bool { return statedir.Exists(filepath.Join(w.folder, "paused")) }

func (w wakes) reset() { _ = os.RemoveAll(w.folder) }

// JustPaused reports, once for each pause, that waking has paused, for a hook to tell the user.
func (me *Member) JustPaused() bool {
	told := filepath.Join(me.wakes().folder, "told")
	return me.wakes().paused() && !statedir.Exists(told) && statedir.Touch(told) == nil
}
