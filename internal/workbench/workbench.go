// Package workbench drives what only VS Code has: terminals, tasks, tests, the
// debugger and the raw API.
//
// What was started lives in the window, where the user sees it, and any process
// can ask about it. Only events and subscriptions belong to one process.
package workbench

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"

	"session-bridge/internal/editor"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/editor/vscode"
	"session-bridge/internal/events"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
	"session-bridge/internal/workspace"
)

// Options are what a Bench takes from its process.
type Options struct {
	Editor func(context.Context) (*editor.View, error)
	// Folder is where a call works.
	Folder func(context.Context) string
	// Events gets the sources terminal, debug and vscode.
	Events *events.Buffer
	// Browser returns the debugging port of the browser that the session has
	// launched, which is "" if it has none, and whether there is such a browser.
	Browser func() (endpoint string, launched bool)
}

// Bench is one process's link to VS Code. It connects when first used, and is safe for concurrent use.
type Bench struct {
	options Options
	// owner tells this process's commands from those of others.
	owner   func() string
	sources map[string]*events.Source

	mu sync.Mutex
	// feeds are the connections that bring events, by the window's socket.
	feeds map[string]*vscode.Window
	// attaching keeps two calls from attaching the debugger to one browser.
	attaching sync.Mutex
}

// New returns a Bench.
func New(options Options) *Bench {
	b := &Bench{options: options, owner: sync.OnceValue(rand.Text), sources: map[string]*events.Source{}, feeds: map[string]*vscode.Window{}}
	for _, name := range []string{"terminal", "debug", "vscode"} {
		b.sources[name] = options.Events.Source(name)
	}
	return b
}

// Window is the session's VS Code window, for one call.
type Window struct {
	bench  *Bench
	editor *editor.View
	code   *vscode.Window
	space  workspace.Workspace
	folder string
}

// Open finds the window. On another back end it fails with fault.Unsupported,
// and names the feature. The caller closes it.
func (b *Bench) Open(ctx context.Context, feature string) (*Window, error) {
	v, err := b.options.Editor(ctx)
	if err != nil {
		return nil, err
	}
	code, ok := editor.As[*vscode.Window](v)
	if !ok {
		v.Close()
		return nil, fault.New(fault.Unsupported, "%s needs VS Code or one of its forks, and this folder is open in %s", feature, v.Identity().Name).
			WithHint("Open the folder there, with the extension that `bridge install` installs.")
	}
	return &Window{bench: b, editor: v, code: code, space: v.Workspace, folder: b.options.Folder(ctx)}, nil
}

// Close hangs up.
func (w *Window) Close() { w.editor.Close() }

// Origin says who answers.
func (w *Window) Origin() editor.Origin { return w.editor.Origin() }

type object = map[string]any

// ask runs one of the extension's methods.
func ask[T any](ctx context.Context, code *vscode.Window, method string, params any) (result T, err error) {
	err = code.Call(ctx, method, params, &result)
	if thrown, ok := errors.AsType[*lsp.Error](err); ok {
		err = fault.New(fault.Failed, "%s", text.ForModel(text.Head(thrown.Message, 2000)))
	}
	return result, err
}

// tell is ask for a method without a result.
func tell(ctx context.Context, code *vscode.Window, method string, params any) error {
	_, err := ask[any](ctx, code, method, params)
	return err
}

// hinted gives a hint to an error that has none.
func hinted(err error, hint string) error {
	if coded, ok := errors.AsType[*fault.Error](err); ok && coded.Hint == "" {
		return coded.WithHint("%s", hint)
	}
	return err
}

// Saves is what became of the user's unsaved work during a call.
type Saves struct {
	// Saved are the files that had unsaved changes, and were saved.
	Saved []string `json:"saved,omitempty"`
	// Unsaved are those that still have some, which a program does not see.
	Unsaved []string `json:"unsaved,omitempty"`
}

// WatchingSaves runs work, before which VS Code may save every file. If work fails, its error names the saved files.
func (w *Window) WatchingSaves(ctx context.Context, work func() error) (Saves, error) {
	if err := tell(ctx, w.code, "saves/watch", nil); err != nil {
		return Saves{}, err
	}
	failure := work()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), vscode.StuckAfter)
	defer cancel()
	saves, err := ask[Saves](ctx, w.code, "saves/seen", nil)
	switch {
	case failure == nil:
		return saves, err
	case len(saves.Saved) > 0:
		failure = fmt.Errorf("VS Code saved the user's unsaved changes in %s, and then: %w", text.ForModel(strings.Join(saves.Saved, ", ")), failure)
	}
	return saves, failure
}
