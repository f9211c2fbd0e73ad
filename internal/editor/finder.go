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
	"sync"
	"time"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/headless"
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

	// hung has the sockets of the windows that did not answer when last asked.
	hung     sync.Map
	mu       sync.Mutex
	projects map[string]*project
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

// Close stops the language servers.
func (f *Finder) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, p := range f.projects {
		p.close()
	}
	f.projects = nil
}
