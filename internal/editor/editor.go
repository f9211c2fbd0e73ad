package editor

import (
	"fmt"
	"slices"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/headless"
	"session-bridge/internal/editor/vscode"
	"session-bridge/internal/fault"
	"session-bridge/internal/filelock"
	"session-bridge/internal/workspace"
)

// Editor serves one call, on one goroutine.
type Editor struct {
	Workspace workspace.Workspace
	// ForPeer withholds the text of dependencies.
	ForPeer bool

	finder   *Finder
	settings Settings
	folder   string
	// windows are all running editors. window is the one in use, or nil for headless.
	windows []backend.Window
	window  backend.Window
	notes   []string
	lock    *filelock.Lock
	// partial says that a note names a gap in the answer, and withheld that places were off limits.
	partial, withheld bool

	// What the call has learnt so far. An edit clears it.
	own, foreign map[string]string
	texts        map[string]*document.Mapper
	fallback     *headless.Backend
	// editorOnly starts no language server of ours, and takes the window to be in step with the disk.
	editorOnly bool
	// introducing keeps introduceGoPackages, which looks up servers, from running itself.
	introducing bool
}

// Origin says who answered, and what a reader should know about the answer.
type Origin struct {
	Editor    backend.Kind `json:"editor"`
	Workspace string       `json:"workspace"`
	Notes     []string     `json:"notes,omitempty"`
}

// Origin covers all that the Editor has done so far.
func (e *Editor) Origin() Origin {
	return Origin{Editor: e.Identity().Kind, Workspace: e.Workspace.Root, Notes: e.notes}
}

// Identity describes the back end in use.
func (e *Editor) Identity() backend.Identity {
	if e.window == nil {
		return backend.Identity{Kind: backend.Headless, Name: "no editor"}
	}
	return e.window.Identity()
}

// Live reports whether a running editor answers.
func (e *Editor) Live() bool { return e.window != nil }

// VSCode returns the window, for what only VS Code can do. On another back end
// it fails with fault.Unsupported, and names the feature.
func (e *Editor) VSCode(feature string) (*vscode.Window, error) {
	if window, ok := e.window.(*vscode.Window); ok {
		return window, nil
	}
	return nil, fault.New(fault.Unsupported, "%s needs VS Code or one of its forks, and this folder is open in %s", feature, e.Identity().Name).
		WithHint("Open the folder there, with the extension that `bridge install` installs.")
}

// Close hangs up on the editors.
func (e *Editor) Close() {
	closeAll(e.windows)
	e.lock.Release()
}

func (e *Editor) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(e.notes, note) {
		e.notes = append(e.notes, note)
	}
}

// noteGap is note, for what makes the answer incomplete.
func (e *Editor) noteGap(format string, args ...any) {
	e.partial = true
	e.note(format, args...)
}

// forget drops what was learnt about the files, after they have changed.
func (e *Editor) forget() {
	e.own, e.foreign, e.fallback = nil, nil, nil
	clear(e.texts)
}

func (e *Editor) project() *project { return e.finder.project(e.Workspace, e.settings.Poll) }

// holder is the back end that holds the text.
func (e *Editor) holder() backend.Backend {
	if e.window != nil {
		return e.window
	}
	return &headless.Backend{}
}
