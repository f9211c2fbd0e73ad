// Package vscode is the back end for VS Code and its forks, through the
// extension in editors/vscode. It also packages and installs that.
package vscode

import (
	"context"
	"encoding/json"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/language"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/editor/tree"
	"session-bridge/internal/fault"
)

// Window is a connection to one window.
type Window struct {
	record   record
	socket   net.Conn
	conn     *jsonrpc2.Conn
	listener atomic.Pointer[func(string, json.RawMessage)]
	// stalled says that no connection could be made.
	stalled bool
	// loadPerCore is the machine's, but in tests.
	loadPerCore func() float64
}

var _ backend.Window = (*Window)(nil)

// Identity is what the window's record says.
func (w *Window) Identity() backend.Identity {
	return backend.Identity{
		Kind: backend.VSCode, Name: w.record.Name, Socket: w.record.Socket, Folders: w.record.Folders,
		Priority: 1, Used: w.record.Used,
	}
}

// Version is that of the window's extension.
func (w *Window) Version() string { return w.record.Version }

// Close hangs up.
func (w *Window) Close() { _ = w.conn.Close() }

func ask[T any](ctx context.Context, w *Window, method string, params any) (result T, err error) {
	err = w.Call(ctx, method, params, &result)
	return result, err
}

// State is what the user sees.
func (w *Window) State(ctx context.Context) (backend.State, error) {
	return ask[backend.State](ctx, w, "window/state", nil)
}

// Unsaved also lists notebooks and the files of custom editors, which have no text.
func (w *Window) Unsaved(ctx context.Context) ([]string, error) {
	return ask[[]string](ctx, w, "documents/unsaved", nil)
}

// UnsavedText returns the text documents with unsaved changes.
func (w *Window) UnsavedText(ctx context.Context) ([]backend.Buffer, error) {
	return ask[[]backend.Buffer](ctx, w, "documents/unsavedText", nil)
}

// Open loads documents without showing them.
func (w *Window) Open(ctx context.Context, paths []string) ([]backend.Buffer, error) {
	return ask[[]backend.Buffer](ctx, w, "documents/open", paths)
}

// Problems returns what the Problems panel holds.
func (w *Window) Problems(ctx context.Context, path string) ([]backend.Problem, error) {
	return ask[[]backend.Problem](ctx, w, "diagnostics/shown", lsp.Object{"path": path})
}

// Reveal shows a file beside the user's for a moment, and returns the problems that it has there.
func (w *Window) Reveal(ctx context.Context, path string) ([]backend.Problem, error) {
	return ask[[]backend.Problem](ctx, w, "diagnostics/revealed", lsp.Object{"path": path})
}

// Excludes are files.exclude and search.exclude.
func (w *Window) Excludes(ctx context.Context) ([]string, error) {
	globs, err := ask[[]string](ctx, w, "window/excludes", nil)
	for i, glob := range globs {
		globs[i] = strings.Trim(strings.TrimPrefix(glob, "./"), "/")
	}
	return globs, err
}

// Sync opens the source files that VS Code's own watcher may not have reported yet, and withdraws the deleted ones.
func (w *Window) Sync(ctx context.Context, changes []tree.Change, _ bool) error {
	return w.Call(ctx, "documents/notice", tree.Recent(changes, func(path string) bool { return language.Of(path) != "" }), nil)
}

// Apply makes one WorkspaceEdit. Saving runs what the user has set to run on save.
func (w *Window) Apply(ctx context.Context, changes []backend.Change) ([]backend.Buffer, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	// The extension refuses to begin after the earliest moment at which we could give up on it.
	params := lsp.Object{"changes": textEdits(changes), "deadline": time.Now().Add(StuckAfter).UnixMilli()}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	buffers, err := ask[[]backend.Buffer](ctx, w, "documents/apply", params)
	if ctx.Err() != nil {
		err = fault.New(fault.Timeout, "%s has made the edit, but is still saving", w.record.Name).WithHint("editor_read shows the text, and edit_revert takes it back.")
	}
	return buffers, err
}

// Preview opens the Refactor Preview, and leaves it to the user to apply the changes.
func (w *Window) Preview(ctx context.Context, changes []backend.Change, label string) error {
	return w.Call(ctx, "documents/offer", lsp.Object{"changes": textEdits(changes), "label": label}, nil)
}

// Approve shows a modal dialog.
func (w *Window) Approve(ctx context.Context, title, detail string) (string, error) {
	return ask[string](ctx, w, "approval/ask", lsp.Object{"title": title, "detail": detail})
}

func textEdits(changes []backend.Change) (encoded []lsp.Object) {
	for _, change := range changes {
		mapper, edits := document.NewMapper(change.Before.Text), []lsp.TextEdit{}
		for _, edit := range document.SmallEdits(change.Before.Text, change.After) {
			edits = append(edits, lsp.TextEdit{Range: mapper.Range(edit.Start, edit.End, document.UTF16), NewText: edit.New})
		}
		encoded = append(encoded, lsp.Object{"path": change.Before.Path, "revision": change.Before.Revision, "edits": edits, "save": change.Save})
	}
	return encoded
}

// Servers returns VS Code's providers as one server, unless it has no extension for the file's language.
func (w *Window) Servers(ctx context.Context, path string) ([]lsp.Server, error) {
	info, err := ask[*lsp.Info](ctx, w, "languages/server", lsp.Object{"path": path})
	if info == nil {
		return nil, err
	}
	info.Merged = true
	return []lsp.Server{providers{window: w, path: path, info: *info}}, err
}

// providers are whatever answers in VS Code for one file.
type providers struct {
	window *Window
	path   string
	info   lsp.Info
}

func (p providers) Info() lsp.Info { return p.info }

func (p providers) Request(ctx context.Context, method string, params, result any) error {
	return p.window.Call(ctx, method, lsp.Object{"path": p.path, "params": params}, result)
}

func (p providers) Run(ctx context.Context, command lsp.Command) ([]lsp.WorkspaceEdit, error) {
	return nil, p.Request(ctx, "workspace/executeCommand", command, nil)
}

func (p providers) Pushes(ctx context.Context, path string) (lsp.Pushes, error) {
	return ask[lsp.Pushes](ctx, p.window, "diagnostics/pushes", lsp.Object{"path": path})
}
