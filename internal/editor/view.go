package editor

import (
	"fmt"
	"slices"
	"strings"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/headless"
	"session-bridge/internal/filelock"
	"session-bridge/internal/text"
	"session-bridge/internal/workspace"
)

// View is the workspace as one call sees it: the disk, the editors' unsaved text and the
// language servers. It collects the notes for the call's result, and belongs to one goroutine.
type View struct {
	Workspace workspace.Workspace
	// WindowFolder is the folder that the editor in use has open, if there is one. Paths don't start there.
	WindowFolder string
	// ForPeer withholds the text of dependencies.
	ForPeer bool

	finder   *Finder
	settings Settings
	folder   string
	// windows are all running editors. window is the one in use, or nil for headless.
	windows []backend.Window
	window  backend.Window
	held    *project
	notes   []string
	lock    *filelock.Lock
	// partial says that a note names a gap in the answer, and withheld that places were off limits.
	partial, withheld bool
	// troubled says that a server could not load all of the project, and unloaded that it may have none of it.
	troubled, unloaded bool
	// unbuilt are the files that a server could not check, since they are part of no build that it knows.
	unbuilt []string

	// What the call has learnt so far. An edit clears it.
	own, foreign, all map[string]string
	texts             map[string]*document.Mapper
	fallback          *headless.Backend
}

// Origin says who answered, and what a reader should know about the answer.
type Origin struct {
	Editor    backend.Kind `json:"editor"`
	Workspace string       `json:"workspace"`
	Notes     []string     `json:"notes,omitempty"`
}

// Origin covers all that the View has done so far.
func (v *View) Origin() Origin {
	notes := v.notes
	if len(v.unbuilt) > 0 {
		notes = append(slices.Clone(notes), "Not checked, since the language server finds them in no build or module tree: "+someOf(v.unbuilt)+".")
	}
	return Origin{Editor: v.Identity().Kind, Workspace: v.Workspace.Root, Notes: notes}
}

// Identity describes the back end in use.
func (v *View) Identity() backend.Identity {
	if v.window == nil {
		return backend.Identity{Kind: backend.Headless, Name: "no editor"}
	}
	return v.window.Identity()
}

// Live reports whether a running editor answers.
func (v *View) Live() bool { return v.window != nil }

// As returns the view's window as a T, which is mostly one of the optional interfaces of package backend.
func As[T any](v *View) (T, bool) {
	window, ok := v.window.(T)
	return window, ok
}

// Close hangs up on the editors.
func (v *View) Close() {
	closeAll(v.windows)
	v.unlockJournal()
	if v.held != nil {
		v.finder.release(v.held)
		v.held = nil
	}
}

func (v *View) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(v.notes, note) {
		v.notes = append(v.notes, note)
	}
}

// noteGap is note, for what makes the answer incomplete.
func (v *View) noteGap(format string, args ...any) {
	v.partial = true
	v.note(format, args...)
}

func (v *View) noteUnbuilt(path string) {
	if v.partial = true; !slices.Contains(v.unbuilt, v.Workspace.Rel(path)) {
		v.unbuilt = append(v.unbuilt, v.Workspace.Rel(path))
	}
}

// someOf lists the first few of some files.
func someOf(files []string) string {
	const few = 10
	if len(files) <= few {
		return strings.Join(files, ", ")
	}
	return strings.Join(files[:few], ", ") + " and " + text.Count(len(files)-few, "more file")
}

// invalidate drops what was learnt about the files, after they have changed.
func (v *View) invalidate() {
	v.own, v.foreign, v.all, v.fallback = nil, nil, nil, nil
	clear(v.texts)
}

// buffers is the back end that holds the text.
func (v *View) buffers() backend.Backend {
	if v.window != nil {
		return v.window
	}
	return &headless.Backend{}
}
