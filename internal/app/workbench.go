package app

import (
	"slices"
	"sync"

	"session-bridge/internal/tool"
	"session-bridge/internal/tools/debug"
	"session-bridge/internal/tools/run"
	"session-bridge/internal/tools/vscode"
	"session-bridge/internal/workbench"
)

type workbenchState struct {
	once  sync.Once
	bench *workbench.Bench
}

func (a *App) workbenchArea() area {
	return area{tools: func() []*tool.Tool {
		return slices.Concat(run.Tools(a.Workbench()), debug.Tools(a.Workbench()), vscode.Tools(a.Workbench()))
	}}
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
