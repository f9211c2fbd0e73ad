package app

import (
	"sync"

	"session-bridge/internal/workbench"
)

type workbenchState struct {
	once  sync.Once
	bench *workbench.Bench
}

// Workbench reaches VS Code's terminals, tasks, tests, debugger and API.
func (a *App) Workbench() *workbench.Bench {
	a.workbench.once.Do(func() {
		a.workbench.bench = workbench.New(workbench.Options{
			Editor: a.OpenEditor, Folder: a.folderOf, Events: a.Events(),
			Browser: func() (string, bool) { return a.Browser().Launched() },
		})
		a.OnClose(a.workbench.bench.Close)
	})
	return a.workbench.bench
}
