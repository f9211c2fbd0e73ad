package editor

import (
	"context"
	"maps"
	"slices"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/gitdir"
	"session-bridge/internal/text"
	"session-bridge/internal/workspace"
)

// Bounds on a Context.
const (
	maxSelection    = 12_000
	maxListed       = 100
	maxFileProblems = 20
)

// unnamed stands for the path of a buffer that has never been saved.
const unnamed = "(unnamed buffer)"

// Point is a place in a file. Both count from 1, the column in code points.
type Point struct {
	Line   int `json:"line"`
	Column int `json:"column"`
}

func pointOf(p document.Position) Point { return Point{Line: p.Line + 1, Column: p.Character + 1} }

func (p Point) position() document.Position {
	return document.Position{Line: p.Line - 1, Character: p.Column - 1}
}

// Selection runs from Start up to, and without, End.
type Selection struct {
	Text  string `json:"text"`
	Start Point  `json:"start"`
	End   Point  `json:"end"`
}

// Lines is a span of whole lines.
type Lines struct {
	First int `json:"first"`
	Last  int `json:"last"`
}

// Lines are those that have something selected.
func (s Selection) Lines() Lines {
	if s.End.Column == 1 && s.End.Line > s.Start.Line {
		return Lines{First: s.Start.Line, Last: s.End.Line - 1}
	}
	return Lines{First: s.Start.Line, Last: s.End.Line}
}

// Context is what the user sees. Without an active file, the fields about it are null.
type Context struct {
	EditorName    string                 `json:"editorName"`
	Branch        string                 `json:"branch"`
	ActiveFile    *string                `json:"activeFile"`
	Language      string                 `json:"language,omitempty"`
	Cursor        *Point                 `json:"cursor"`
	Selection     *Selection             `json:"selection"`
	VisibleLines  *Lines                 `json:"visibleLines"`
	Problems      []Diagnostic           `json:"problems"`
	Unsaved       []string               `json:"unsaved"`
	Tabs          []string               `json:"tabs"`
	Terminals     []backend.Terminal     `json:"terminals"`
	DebugSessions []backend.DebugSession `json:"debugSessions"`
}

// Context waits for no language server: its problems are those on show.
func (v *View) Context(ctx context.Context) (found Context, err error) {
	var state backend.State
	if v.window != nil {
		if state, err = v.window.State(ctx); err != nil {
			return found, err
		}
	}
	found = Context{
		EditorName: v.Identity().Name, Branch: gitdir.Branch(v.Workspace.Root), Problems: []Diagnostic{},
		Unsaved:       ownFiles(v, "unsaved files", slices.AppendSeq(state.Unsaved, maps.Keys(v.unsavedElsewhere(ctx)))),
		Tabs:          ownFiles(v, "tabs", state.Tabs),
		Terminals:     append([]backend.Terminal{}, state.Terminals...),
		DebugSessions: append([]backend.DebugSession{}, state.DebugSessions...),
	}
	slices.Sort(found.Unsaved)
	if state.Active != nil {
		err = describeActive(ctx, v, *state.Active, &found)
	}
	return found, err
}

func describeActive(ctx context.Context, v *View, view backend.Active, found *Context) error {
	path := unnamed
	if view.Path != "" {
		if path = workspace.Real(view.Path); !v.Workspace.Holds(path) {
			v.note("The active file lies outside the workspace.")
			return nil
		}
	}
	found.ActiveFile, found.Language, found.Cursor = &path, view.Language, new(pointOf(view.Cursor))
	found.VisibleLines = &Lines{First: view.FirstVisible + 1, Last: view.LastVisible + 1}
	found.Selection = &Selection{Start: pointOf(view.Selection.Start), End: pointOf(view.Selection.End)}
	if _, err := v.readable(path); err != nil {
		v.note("The active file's text is withheld: %v.", err)
		return nil
	}
	if found.Selection.Text = text.Head(view.SelectedText, maxSelection); len(view.SelectedText) > maxSelection {
		v.note("The selection is cut. editor_read gives all the lines of a file.")
	}
	if path == unnamed {
		return nil
	}
	problems, err := v.window.Problems(ctx, path)
	if err != nil {
		return err
	}
	if found.Problems = toDiagnostics(ctx, v, problems, lsp.SeverityInformation); len(found.Problems) > maxFileProblems {
		v.note("The file has %d problems. diagnostics_get gives them all.", len(found.Problems))
		found.Problems = found.Problems[:maxFileProblems]
	}
	return nil
}

// ownFiles keeps the paths inside the workspace, once each.
func ownFiles(v *View, what string, paths []string) []string {
	kept := []string{}
	for _, path := range paths {
		if v.Workspace.Holds(path) && !slices.Contains(kept, path) {
			kept = append(kept, path)
		}
	}
	if len(kept) > maxListed {
		v.note("Only %d of %d %s are listed.", maxListed, len(kept), what)
	}
	return kept[:min(len(kept), maxListed)]
}
