// Package app wires the packages together for one process, and lists the tools.
// Each area has a file here. Nothing starts before it is first used.
package app

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"session-bridge/internal/agent"
	"session-bridge/internal/approval"
	"session-bridge/internal/audit"
	"session-bridge/internal/config"
	"session-bridge/internal/peers"
	"session-bridge/internal/statedir"
	"session-bridge/internal/tool"
	browsertools "session-bridge/internal/tools/browser"
	"session-bridge/internal/tools/claude"
	"session-bridge/internal/tools/debug"
	eventtools "session-bridge/internal/tools/events"
	meshtools "session-bridge/internal/tools/mesh"
	"session-bridge/internal/tools/run"
	"session-bridge/internal/tools/vscode"
	"session-bridge/internal/trace"
	"session-bridge/internal/watch"
)

// Role is the kind of process that the App serves.
type Role int

// The roles differ in how they find their session, and in how long they live.
const (
	// Command is a one-shot command in a shell.
	Command Role = iota
	// Listener is a command that stays: listen --follow or --exec.
	Listener
	// Server is bridge mcp.
	Server
	// Hook is one of an agent's hooks.
	Hook
)

// Options are what a process knows about itself.
type Options struct {
	Role   Role
	Getenv func(string) string
	// Folder is the absolute path of the folder that the session works in.
	Folder string
	// Session is the value of --session.
	Session string
	// ClientApproves is set by --approvals client, and EditorApproves by --approvals editor.
	ClientApproves, EditorApproves bool
	// OnTerminal says that a Command's stdin is a terminal.
	OnTerminal bool
	// HookOf is the agent that --agent names, and Event the one that a hook answers.
	HookOf agent.Agent
	Event  *agent.Event
	// Follows is the pid of the agent's process, if that is not this one's parent.
	Follows int
	// Warn, if set, tells the user of something that went wrong on the side.
	Warn func(line string)
}

// App is one process's bridge.
type App struct {
	Options
	Dir     statedir.Dir
	Config  *config.File
	Audit   audit.Log
	Watcher *watch.Watcher

	mesh    meshState
	editor  editorState
	browser browserState

	workbench workbenchState

	approvals *approval.Gate

	identity func() peers.Identity
	runner   func() *tool.Runner
	mu       sync.Mutex
	closers  []func()
}

// New finds the state folder, and refuses one of a newer format. It writes nothing.
func New(options Options) (*App, error) {
	dir, err := statedir.Find(options.Getenv)
	if err != nil {
		return nil, err
	}
	if options.Warn == nil {
		options.Warn = func(string) {}
	}
	a := &App{Options: options, Dir: dir, Config: &config.File{Dir: dir}, Audit: audit.Log{Dir: dir}}
	a.Watcher = &watch.Watcher{Poll: a.Settings().Watch == "poll"}
	a.approvals = approval.NewGate(a.approvalTimeout)
	a.identity, a.runner = sync.OnceValue(a.identify), sync.OnceValue(a.newRunner)
	return a, nil
}

// Settings returns the current settings, with defaults for whatever is broken.
// The call path reports a broken file.
func (a *App) Settings() *config.Config {
	settings, _ := a.Config.Load()
	return settings
}

// Resident reports whether the process outlives its calls.
func (a *App) Resident() bool { return a.Role == Server || a.Role == Listener }

// Runner is the call path, with every tool.
func (a *App) Runner() *tool.Runner { return a.runner() }

func (a *App) newRunner() *tool.Runner {
	// Hooks come here too, so declaring tools must do no other work.
	tools := slices.Concat(
		meshtools.Tools(meshtools.Sources{Mesh: a.MeshFor, Folder: a.folderOf, OnTerminal: a.OnPersonsTerminal()}), a.editorTools(),
		run.Tools(a.Workbench()), debug.Tools(a.Workbench()), vscode.Tools(a.Workbench()),
		browsertools.Tools(a.Browser()), []*tool.Tool{eventtools.Tool(a.Events())}, claude.Tools(a.Jobs, a.MeshFor),
	)
	return &tool.Runner{
		Tools: tools, Settings: a.Config.Load, Audit: a.record, Resident: a.Resident(),
		SessionOf:      func(ctx context.Context) string { return a.MeshFor(ctx).SessionID() },
		AttachWorktree: a.attachWorktree, CallPeer: a.callPeer,
	}
}

// record audits a call. A log that can't be written must not stop reads, as in a sandbox.
func (a *App) record(record audit.Record) {
	record.Session = cmp.Or(record.Session, a.Mesh().SessionID())
	trace.Dropped("writing the audit log", a.Audit.Append(record))
}

// OnClose has Close run stop.
func (a *App) OnClose(stop func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.closers = append(a.closers, stop)
}

// Close stops whatever was started, newest first.
func (a *App) Close() {
	a.mu.Lock()
	closers := a.closers
	a.closers = nil
	a.mu.Unlock()
	for _, stop := range slices.Backward(closers) {
		stop()
	}
	a.Watcher.Drop()
}
