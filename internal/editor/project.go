package editor

import (
	"strings"
	"sync"
	"time"

	"session-bridge/internal/editor/headless"
	"session-bridge/internal/editor/tree"
	"session-bridge/internal/statedir"
)

// reapEvery is how often a project looks whether it is still needed.
const reapEvery = time.Second

// project is what is kept about a workspace from one call to the next.
type project struct {
	files   *tree.Tracker
	servers headless.Pool
	started time.Time
	// views counts the calls that use it, and the last one ended at used. The Finder's lock guards these three.
	views int
	used  time.Time
	idle  time.Duration

	mu sync.Mutex
	// told is how far each window, by its socket, knows the changes to files.
	told map[string]tree.Mark
	// opened has, for each window, a file of a server that must see new files appear.
	opened map[string]string
	// introduced is how far the gopls of each window, or with "" our own, has been shown new packages.
	introduced map[string]tree.Mark
	// declared is the last name that was looked up in an outline, since several questions about one tend to follow.
	declared declaration
	listing  listing
	// progress is that of the last check of the workspace, if its time ran out.
	progress *progress
	// words has an index for each family of languages that has been asked about.
	words map[string]*wordIndex
	// imports has, for each file that loads modules at run time, what it loads, as of the mark indexed.
	imports map[string][]string
	indexed tree.Mark
}

// project returns the workspace's project, which stays open as long as the view.
func (v *View) project() *project {
	if v.held != nil {
		return v.held
	}
	f, key := v.finder, strings.Join(v.Workspace.Folders(), "\x00")
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.projects == nil {
		f.projects = map[string]*project{}
	}
	if f.projects[key] == nil {
		f.projects[key] = &project{
			files: tree.NewTracker(v.Workspace.Folders(), v.settings.Poll), started: time.Now(),
			told: map[string]tree.Mark{}, introduced: map[string]tree.Mark{}, imports: map[string][]string{},
			words: map[string]*wordIndex{}, opened: map[string]string{},
		}
		root := v.Workspace.Root
		time.AfterFunc(reapEvery, func() { f.reap(key, root) })
	}
	v.held = f.projects[key]
	v.held.views, v.held.idle = v.held.views+1, v.settings.Idle
	return v.held
}

func (f *Finder) release(p *project) {
	f.mu.Lock()
	defer f.mu.Unlock()
	p.views, p.used = p.views-1, time.Now()
}

// reap stops a project's idle servers, and closes it once it is idle itself or its folder has gone.
func (f *Finder) reap(key, root string) {
	gone := !statedir.Exists(root)
	f.mu.Lock()
	defer f.mu.Unlock()
	switch p := f.projects[key]; {
	case p == nil:
		return
	case p.views == 0 && (gone || time.Since(p.used) >= p.idle):
		p.close()
		delete(f.projects, key)
		return
	case p.views == 0:
		p.servers.StopIdle(p.idle)
	}
	time.AfterFunc(reapEvery, func() { f.reap(key, root) })
}

func (p *project) close() {
	p.servers.StopIdle(0)
	p.files.Close()
}
