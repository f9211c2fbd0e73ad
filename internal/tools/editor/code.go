package editor

import (
	"context"
	"strings"

	"session-bridge/internal/editor"
)

// DynamicImportsTitle stands above the matches that no language server can judge.
const DynamicImportsTitle = "Possibly used through a dynamic import, which the language server can't follow. Check these yourself:"

type relatedInput struct {
	Place
	Paging
}

type places struct {
	editor.Origin
	editor.Related
}

func related(relation editor.Relation) func(context.Context, *editor.View, relatedInput) (places, error) {
	return func(ctx context.Context, v *editor.View, in relatedInput) (places, error) {
		found, err := editor.FindRelated(ctx, v, relation, editor.Place(in.Place), in.Offset)
		return places{v.Origin(), found}, err
	}
}

func (p places) Text() string {
	r := NewReport(p.Origin)
	r.Locations("", p.Locations.Locations)
	r.list(len(p.Locations.Locations), p.Page, "No matches.")
	r.Locations(DynamicImportsTitle, p.DynamicImports)
	return r.String()
}

// list ends a list of that length. Only a complete one may be called empty.
func (r *Report) list(length int, page editor.Page, empty string) {
	if r.Page(page); length == 0 && page.Complete {
		r.Line("%s", empty)
	}
}

type description struct {
	editor.Origin
	editor.Hover
}

func hover(ctx context.Context, v *editor.View, in Place) (description, error) {
	found, err := editor.HoverAt(ctx, v, editor.Place(in))
	return description{v.Origin(), found}, err
}

func (d description) Text() string {
	r := NewReport(d.Origin)
	if d.Contents != "" {
		r.Block(d.Contents)
	}
	return r.String()
}

type symbolsInput struct {
	File  string `json:"file,omitempty" jsonschema:"The file to outline"`
	Query string `json:"query,omitempty" max:"200" jsonschema:"A name, or part of one"`
	Paging
}

type symbolList struct {
	editor.Origin
	editor.Symbols
	outline bool
}

func symbols(ctx context.Context, v *editor.View, in symbolsInput) (symbolList, error) {
	found, err := editor.FindSymbols(ctx, v, in.File, in.Query, in.Offset)
	return symbolList{v.Origin(), found, in.Query == ""}, err
}

func (l symbolList) Text() string {
	r := NewReport(l.Origin)
	for _, s := range l.Symbols.Symbols {
		if l.outline {
			r.Line("%s%s %s, %s", strings.Repeat("  ", s.Depth), s.Kind, s.Name, Span(editor.Lines{First: s.Line, Last: s.EndLine}))
		} else {
			r.symbol(s)
		}
	}
	r.list(len(l.Symbols.Symbols), l.Page, "No symbols.")
	return r.String()
}

func (r *Report) symbol(s editor.Symbol) {
	r.Line("%s%s %s %s", r.Position(s.File, s.Point), marks(s.Unsaved, s.External), s.Kind, s.Name)
}

type callsInput struct {
	Place
	Direction string `json:"direction,omitempty" enum:"incoming,outgoing" default:"incoming" jsonschema:"incoming gives the callers"`
	Paging
}

type callList struct {
	editor.Origin
	editor.Calls
}

func calls(ctx context.Context, v *editor.View, in callsInput) (callList, error) {
	found, err := editor.FindCalls(ctx, v, editor.Place(in.Place), in.Direction == "outgoing", in.Offset)
	return callList{v.Origin(), found}, err
}

func (l callList) Text() string {
	r := NewReport(l.Origin)
	for _, call := range l.Calls.Calls {
		r.symbol(call.Symbol)
		for _, site := range call.Sites {
			r.Line("  call at %s │ %s", r.Position(site.File, site.Point), site.Text)
		}
	}
	r.list(len(l.Calls.Calls), l.Page, "No calls.")
	return r.String()
}

// Stretch is the arguments that name the code for an action.
type Stretch struct {
	Place
	EndLine int `json:"endLine,omitempty" jsonschema:"With line, the last of several lines, as for extracting a function"`
}

type actionList struct {
	editor.Origin
	editor.Actions
}

func actions(ctx context.Context, v *editor.View, in Stretch) (actionList, error) {
	found, err := editor.ListActions(ctx, v, editor.Place(in.Place), in.EndLine)
	return actionList{v.Origin(), found}, err
}

func (l actionList) Text() string {
	r := NewReport(l.Origin)
	for _, action := range l.Actions.Actions {
		r.Line("[%s] %s", action.Kind, action.Title)
	}
	r.list(len(l.Actions.Actions), editor.Page{Complete: l.Complete}, "No actions there.")
	return r.String()
}

type diagnosticsInput struct {
	File     string `json:"file,omitempty" jsonschema:"Without it, the whole workspace is checked"`
	Severity string `json:"severity,omitempty" enum:"error,warning,info,hint" default:"info" jsonschema:"The mildest kind to include"`
	Paging
}

type diagnosticList struct {
	editor.Origin
	editor.Diagnostics
}

func diagnostics(ctx context.Context, v *editor.View, in diagnosticsInput) (diagnosticList, error) {
	found, err := editor.Diagnose(ctx, v, in.File, in.Severity, in.Offset)
	return diagnosticList{v.Origin(), found}, err
}

func (l diagnosticList) Text() string {
	r := NewReport(l.Origin)
	r.Diagnostics(l.Diagnostics.Diagnostics)
	r.list(len(l.Diagnostics.Diagnostics), l.Page, "No problems.")
	return r.String()
}
