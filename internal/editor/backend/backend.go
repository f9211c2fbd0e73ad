// Package backend says what an editor must be able to do. Back ends give these
// primitives and nothing more; package editor builds every tool from them.
//
// What only some editors can do is an optional interface beside Window.
//
// Every path is absolute and free of links, in both directions.
package backend

import (
	"context"
	"errors"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/editor/tree"
)

// Kind names a back end in results.
type Kind string

// The back ends.
const (
	VSCode   Kind = "vscode"
	Neovim   Kind = "nvim"
	Headless Kind = "headless"
)

// Backend holds text, and knows the language servers for it.
type Backend interface {
	// Open loads files, and with that shows them to their language servers.
	// A buffer without unsaved changes is brought in step with the disk first.
	Open(ctx context.Context, paths []string) ([]Buffer, error)
	// Apply makes all changes, as one undoable step, or none: it fails with
	// fault.Stale if a buffer has left its revision, and never acts after it has
	// returned. It returns the buffers as they are after any saving.
	Apply(ctx context.Context, changes []Change) ([]Buffer, error)
	// Servers opens a file, and returns the servers that answer for it.
	Servers(ctx context.Context, path string) ([]lsp.Server, error)
	// Problems returns the diagnostics on show for a file, or with "" for all. They may lag behind the text.
	Problems(ctx context.Context, path string) ([]Problem, error)
}

// Window is a running editor. It connects on first use, serves one tool call, and is then closed.
type Window interface {
	Backend
	Identity() Identity
	// State is what the user sees.
	State(ctx context.Context) (State, error)
	// Unsaved lists the files with unsaved changes. It may return them beside ErrStuck.
	Unsaved(ctx context.Context) ([]string, error)
	// UnsavedText returns those files' buffers.
	UnsavedText(ctx context.Context) ([]Buffer, error)
	// Excludes are the globs that the editor's own search leaves out.
	Excludes(ctx context.Context) ([]string, error)
	// Sync tells of changes on disk that the editor's servers may not have
	// noticed. With all, the changes are every file there is.
	Sync(ctx context.Context, changes []tree.Change, all bool) error
	Close()
}

// ErrStuck says that a window's unsaved files are those that it had when it stopped answering.
var ErrStuck = errors.New("the window has stopped answering")

// Approver is a Window that can put a question to its user.
type Approver interface {
	// Approve waits for the answer: once, session or refused, or "" if nobody could see the question.
	Approve(ctx context.Context, title, detail string) (string, error)
}

// Previewer is a Window in which the user can review an edit, and apply it there.
type Previewer interface {
	Preview(ctx context.Context, changes []Change, label string) error
}

// Revealer is a Window whose servers may check only the files on screen.
type Revealer interface {
	// Reveal shows a file for a moment, and returns the problems that it has there.
	Reveal(ctx context.Context, path string) ([]Problem, error)
}

// Pinger is a Window that can hang while its socket still takes connections.
type Pinger interface {
	// Responds reports whether the window is worth asking.
	Responds(ctx context.Context) (bool, error)
}

// Workbench is a Window that runs the extension's methods for terminals, tasks, tests and the debugger.
type Workbench interface {
	Call(ctx context.Context, method string, params, result any) error
}

// Identity is what is known of a Window without its help.
type Identity struct {
	Kind Kind
	// Name is for people: Neovim, Visual Studio Code, Cursor.
	Name string
	// Socket is unique to the running editor.
	Socket  string
	Folders []string
	// Priority, and then Used, order the windows on one folder, highest first. Used is in Unix milliseconds.
	Priority int
	Used     int64
}

// Buffer is a file's text in the editor.
type Buffer struct {
	Path string `json:"path"`
	Text string `json:"text"`
	// Revision is the back end's own counter.
	Revision int  `json:"revision"`
	Unsaved  bool `json:"unsaved"`
	// SaveError says why a save that was asked for failed.
	SaveError string `json:"saveError"`
}

// Change gives a buffer a new text.
type Change struct {
	Before Buffer
	After  string
	Save   bool
}

// Problem is a diagnostic on show.
type Problem struct {
	Path string `json:"path"`
	// Owner is the name of the Server that it came from, where that is known.
	Owner      string                   `json:"owner"`
	Unit       document.Unit            `json:"unit"`
	Diagnostic lsp.Kept[lsp.Diagnostic] `json:"diagnostic"`
}

// State is what the user sees. Lines count from 0.
type State struct {
	Active        *Active        `json:"active"`
	Tabs          []string       `json:"tabs"`
	Unsaved       []string       `json:"unsaved"`
	Terminals     []Terminal     `json:"terminals"`
	DebugSessions []DebugSession `json:"debugSessions"`
}

// Active is the file that has the cursor. Its columns are in code points. An unnamed buffer has no Path.
type Active struct {
	Path         string            `json:"path"`
	Language     string            `json:"language"`
	Cursor       document.Position `json:"cursor"`
	Selection    document.Range    `json:"selection"`
	SelectedText string            `json:"selectedText"`
	FirstVisible int               `json:"firstVisible"`
	LastVisible  int               `json:"lastVisible"`
}

// Terminal is one of the editor's terminals.
type Terminal struct {
	Name   string `json:"name"`
	Active bool   `json:"active"`
}

// DebugSession is a running debugger.
type DebugSession struct {
	Name string `json:"name"`
	Type string `json:"type"`
}
