// Package editor answers questions about a workspace and edits it, through
// whichever back end is there: VS Code, Neovim, or language servers of its own.
//
// A Finder lives as long as the process. It makes a View for each call, so
// that a window that has opened or closed meanwhile is noticed. Navigation,
// edits and search are functions over a View, and each language's workarounds
// lie in one file, behind the interface strategy.
package editor

import (
	"context"
	"strings"
	"sync"
	"time"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/headless"
	"session-bridge/internal/editor/tree"
	"session-bridge/internal/statedir"
	"session-bridge/internal/workspace"
)

// Settings are looked up again for each call.
type Settings struct {
	Servers []headless.Spec
	// Wait is how long a language server is waited for, and Idle how long an unused one is kept.
	Wait, Idle time.Duration
	// Poll does without file events.
	Poll bool
}

// Finder finds the editor for a folder. It starts nothing before it is needed, and is safe for concurrent use.
type Finder struct {
	Dir      statedir.Dir
	Getenv   func(string) string
	Settings func() Settings
	// Windows connects to every running editor. It runs in hooks, so it is quick and starts nothing.
	Windows func(context.Context) []backend.Window

	mu       sync.Mutex
	projects map[string]*project
}

// project is what is kept about a workspace from one call to the next.
type project struct {
	files   *tree.Tracker
	servers headless.Pool
	started time.Time

	mu sync.Mutex
	// told is how far each window, by its socket, knows the changes to files.
	told map[string]tree.Mark
	// introduced is how far the gopls of each window, or with "" our own, has been shown new packages.
	introduced map[string]tree.Mark
	// declared is the last name that was looked up in an outline, since several questions about one tend to follow.
	declared declaration
	// listing is the files that are not ignored, as of the mark listed.
	listing []string
	listed  tree.Mark
	// outsiders are those of the last script that was asked about.
	outsiders outsiders
	// imports has, for each file that loads modules at run time, what it loads, as of the mark indexed.
	imports map[string][]string
	indexed tree.Mark
}

// Open returns the View for a session in the absolute folder. The caller closes it.
func (f *Finder) Open(ctx context.Context, folder string) (*View, error) {
	v := &View{finder: f, settings: f.Settings(), folder: workspace.Real(folder), windows: f.Windows(ctx), texts: map[string]*document.Mapper{}}
	if err := chooseWindow(ctx, v); err != nil {
		v.Close()
		return nil, err
	}
	return v, nil
}

func (f *Finder) project(space workspace.Workspace, poll bool) *project {
	f.mu.Lock()
	defer f.mu.Unlock()
	key := strings.Join(space.Folders(), "\x00")
	if f.projects == nil {
		f.projects = map[string]*project{}
	}
	if f.projects[key] == nil {
		f.projects[key] = &project{
			files: tree.NewTracker(space.Folders(), poll), started: time.Now(),
			told: map[string]tree.Mark{}, introduced: map[string]tree.Mark{}, imports: map[string][]string{},
		}
	}
	return f.projects[key]
}

// Close stops the language servers.
func (f *Finder) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, p := range f.projects {
		p.servers.Close()
		p.files.Close()
	}
	f.projects = nil
}
