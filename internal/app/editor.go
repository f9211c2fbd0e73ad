package app

import (
	"context"
	"slices"
	"sync"
	"time"

	"session-bridge/internal/config"
	"session-bridge/internal/editor"
	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/headless"
	"session-bridge/internal/editor/nvim"
	"session-bridge/internal/editor/vscode"
	"session-bridge/internal/tool"
	"session-bridge/internal/tools/capabilities"
	"session-bridge/internal/tools/edit"
	editortools "session-bridge/internal/tools/editor"
)

type editorState struct {
	once   sync.Once
	finder *editor.Finder
}

func (a *App) editorTools() []*tool.Tool {
	tools := append(editortools.Tools(a.OpenEditor), edit.Tools(a.OpenEditor)...)
	return append(tools, capabilities.Tool(capabilities.Sources{
		Version: Version, Open: a.OpenEditor,
		Tools: func() []*tool.Tool { return a.Runner().Tools },
		Denied: func(t *tool.Tool) bool {
			permission, _ := t.Permission(a.Settings())
			return permission == config.Deny
		},
	}))
}

// Editors finds the running editors, and owns this process's language servers.
func (a *App) Editors() *editor.Finder {
	a.editor.once.Do(func() {
		a.editor.finder = &editor.Finder{Dir: a.Dir, Getenv: a.Getenv, Settings: a.editorSettings, Windows: a.editorWindows}
		a.OnClose(a.editor.finder.Close)
	})
	return a.editor.finder
}

// editorWindows connects to the running editors of every back end.
func (a *App) editorWindows(ctx context.Context) []backend.Window {
	return slices.Concat(vscode.Find(ctx, a.Dir), nvim.Find(ctx, a.Getenv))
}

// OpenEditor returns the session's View for one call. The caller closes it.
func (a *App) OpenEditor(ctx context.Context) (*editor.View, error) {
	return a.Editors().Open(ctx, a.folderOf(ctx))
}

func (a *App) editorSettings() editor.Settings {
	settings, own := a.Settings(), map[string]headless.Spec{}
	for name, server := range settings.Editor.Servers {
		own[name] = headless.Spec{Command: server.Command, Extensions: server.Extensions}
	}
	return editor.Settings{
		Servers: editor.Servers(own),
		Wait:    time.Duration(settings.Editor.WaitSeconds) * time.Second,
		Idle:    time.Duration(settings.Editor.IdleSeconds) * time.Second,
		// Watches pay only from the second call on.
		Poll: settings.Watch == "poll" || !a.Resident(),
	}
}

// editorNames returns a function that names the live editor for a session's
// folder (vscode, nvim), or gives "". It is called for every row of `peers`.
func (a *App) editorNames() func(folder string) string {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	kind := a.Editors().Kinds(ctx)
	return func(folder string) string { return string(kind(folder)) }
}
