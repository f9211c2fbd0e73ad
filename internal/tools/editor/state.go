package editor

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"session-bridge/internal/editor"
	"session-bridge/internal/editor/backend"
	"session-bridge/internal/text"
)

// Context is the result of editor_context.
type Context struct {
	editor.Origin
	editor.Context
}

func getContext(ctx context.Context, v *editor.View, _ struct{}) (Context, error) {
	found, err := v.Context(ctx)
	return Context{v.Origin(), found}, err
}

// Span writes lines as "line 3" or "lines 3-7".
func Span(lines editor.Lines) string {
	if lines.First == lines.Last {
		return fmt.Sprintf("line %d", lines.First)
	}
	return fmt.Sprintf("lines %d-%d", lines.First, lines.Last)
}

// Activity names the terminals and the debug sessions.
func (c Context) Activity() (terminals, debugging []string) {
	for _, terminal := range c.Terminals {
		terminals = append(terminals, text.Excerpt(terminal.Name, 60))
	}
	for _, session := range c.DebugSessions {
		debugging = append(debugging, fmt.Sprintf("%s (%s)", text.Excerpt(session.Name, 60), session.Type))
	}
	return terminals, debugging
}

// Text renders the context for a model.
func (c Context) Text() string {
	r := NewReport(c.Origin)
	if c.Editor == backend.Headless {
		r.Line("Workspace: %s", c.Workspace)
	} else {
		r.Line("Workspace: %s (%s)", c.Workspace, c.EditorName)
	}
	if c.Branch != "" {
		r.Line("Branch: %s", c.Branch)
	}
	if c.ActiveFile == nil {
		r.Line("No active file.")
	} else {
		r.Line("Active: %s (%s), showing %s", r.Position(*c.ActiveFile, *c.Cursor), cmp.Or(c.Language, "no language"), Span(*c.VisibleLines))
		if c.Selection.Text != "" {
			r.Line("Selected, %s:", Span(c.Selection.Lines()))
			r.Block(c.Selection.Text)
		}
		r.Diagnostics(c.Problems)
	}
	r.Files("Unsaved", c.Unsaved)
	r.Files("Tabs", c.Tabs)
	terminals, debugging := c.Activity()
	if len(terminals) > 0 {
		r.Line("Terminals: %s", strings.Join(terminals, ", "))
	}
	if len(debugging) > 0 {
		r.Line("Debugging: %s", strings.Join(debugging, ", "))
	}
	return r.String()
}

type readInput struct {
	File        string `json:"file" jsonschema:"Absolute, or relative to the workspace"`
	StartLine   int    `json:"startLine,omitempty" jsonschema:"From 1"`
	EndLine     int    `json:"endLine,omitempty" jsonschema:"The last line to return"`
	StartColumn int    `json:"startColumn,omitempty" jsonschema:"Where to go on in a line that was cut"`
}

type excerpt struct {
	editor.Origin
	editor.Excerpt
}

func read(ctx context.Context, v *editor.View, in readInput) (excerpt, error) {
	found, err := editor.Read(ctx, v, in.File, editor.Span{StartLine: in.StartLine, StartColumn: in.StartColumn, EndLine: in.EndLine})
	return excerpt{v.Origin(), found}, err
}

func (x excerpt) Text() string {
	r := NewReport(x.Origin)
	r.Line("%s%s, %s of %d, version %d", r.Rel(x.File), marks(x.Unsaved, x.External), Span(editor.Lines{First: x.StartLine, Last: x.EndLine}), x.TotalLines, x.Version)
	r.Block(x.Excerpt.Text)
	if x.Next != nil && x.Next.Column > 1 {
		r.Line("Cut here. startLine=%d startColumn=%d gives more.", x.Next.Line, x.Next.Column)
	} else if x.Next != nil {
		r.Line("Cut here. startLine=%d gives more.", x.Next.Line)
	}
	return r.String()
}

type searchInput struct {
	Query      string `json:"query" min:"1" max:"2000" private:"true" jsonschema:"Plain text, unless regex is set"`
	Include    string `json:"include,omitempty" jsonschema:"A glob or a folder, such as *.go or src/**/*.{ts,tsx}"`
	Regex      bool   `json:"regex,omitempty" jsonschema:"Read query as an RE2 expression"`
	IgnoreCase bool   `json:"ignoreCase,omitempty"`
	WholeWord  bool   `json:"wholeWord,omitempty"`
	Paging
}

type matches struct {
	editor.Origin
	editor.Locations
}

func (m matches) Text() string {
	return places{m.Origin, editor.Related{Locations: m.Locations}}.Text()
}

func search(ctx context.Context, v *editor.View, in searchInput) (matches, error) {
	found, err := editor.Search(ctx, v, editor.Query{Text: in.Query, Include: in.Include, Regex: in.Regex, IgnoreCase: in.IgnoreCase, WholeWord: in.WholeWord, Offset: in.Offset})
	return matches{v.Origin(), found}, err
}

type languagesInput struct {
	File string `json:"file,omitempty" jsonschema:"Ask about this file's language alone"`
}

type languageList struct {
	editor.Origin
	Languages []editor.Language `json:"languages"`
}

func languages(ctx context.Context, v *editor.View, in languagesInput) (languageList, error) {
	found, err := editor.Languages(ctx, v, in.File, true)
	return languageList{v.Origin(), found}, err
}

func (l languageList) Text() string {
	r := NewReport(l.Origin)
	r.Languages(l.Languages)
	return r.String()
}

// Languages adds a line for each.
func (r *Report) Languages(languages []editor.Language) {
	for _, l := range languages {
		head := fmt.Sprintf("%s (%s)", l.Language, text.Count(l.Files, "file"))
		servers, formatter := strings.Join(l.Servers, ", "), cmp.Or(l.Formatter, "none")
		switch {
		case l.Unstarted:
			r.Line("%s: %s is on PATH, and starts on first use. Formatter: %s.", head, servers, cmp.Or(l.Formatter, "none known"))
		case !l.Answers:
			r.Line("%s: %s. %s", head, l.Problem, l.Fix)
		case len(l.Features) == 0:
			r.Line("%s: %s answers. Formatter: %s.", head, servers, formatter)
		default:
			r.Line("%s: %s answers (%s). Formatter: %s.", head, servers, strings.Join(l.Features, ", "), formatter)
		}
	}
	if len(languages) == 0 {
		r.Line("The workspace has no source files of a known language.")
	}
}
