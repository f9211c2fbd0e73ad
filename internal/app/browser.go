package app

import (
	"context"
	"sync"

	"session-bridge/internal/browser"
	"session-bridge/internal/events"
	"session-bridge/internal/workspace"
)

type browserState struct {
	once    sync.Once
	manager *browser.Manager
	events  events.Buffer
}

// Events is the buffer that bridge_events reads.
func (a *App) Events() *events.Buffer { return &a.browser.events }

// Browser holds the session's browser, once one is opened.
func (a *App) Browser() *browser.Manager {
	a.browser.once.Do(func() {
		a.browser.manager = browser.NewManager(browser.Options{
			State: a.Dir, Getenv: a.Getenv,
			Workspace: func(ctx context.Context) workspace.Workspace { return workspace.Around(a.folderOf(ctx)) },
			Program: func() (string, []string) {
				settings := a.Settings().Browser
				return settings.Program, settings.Flags
			},
			PageEvents: a.Events().Source("browser"), RawEvents: a.Events().Source("cdp"),
			Debugger: a.Workbench(),
		})
		a.OnClose(func() { a.browser.manager.Close() })
	})
	return a.browser.manager
}
