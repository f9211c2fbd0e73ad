package editor

import (
	"context"
	"slices"
	"strings"

	"session-bridge/internal/editor"
	"session-bridge/internal/text"
)

// DynamicImportsTitle is the heading of the matches that no language server can judge.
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
	const asideRoom = 800
	r, all := NewReport(p.Origin), p.Locations.Locations
	room := r.Room() - min(len(p.DynamicImports), 1)*asideRoom
	r.list(len(all), p.Page, "place", "No matches.", room, func(i int) { r.location(all[i]) })
	r.Aside(DynamicImportsTitle, p.DynamicImports, asideRoom-len(DynamicImportsTitle))
	return r.String()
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
	if brief := text.Head(firstParagraph(d.Contents), r.Room()); brief != "" {
		if r.Block(brief); brief != d.Contents {
			r.Line("Cut here. code_definition leads to the source, which has the rest.")
		}
	}
	return r.String()
}

// firstParagraph cuts a long description after the first prose that follows its signature.
func firstParagraph(markdown string) string {
	const short = 600
	fenced, prose, end := false, false, 0
	for line := range strings.Lines(markdown) {
		trimmed := strings.TrimSpace(line)
		switch {
		case prose && len(markdown) > short && !fenced && (trimmed == "" || trimmed == "---"):
			// clangd puts the signature last.
			if _, signature, found := strings.Cut(markdown[end:], "---\n```"); found && !strings.Contains(markdown[:end], "```") {
				return markdown[:end] + "```" + signature
			}
			return strings.TrimSpace(markdown[:end])
		case strings.HasPrefix(trimmed, "```"):
			fenced = !fenced
		case !fenced && trimmed != "" && trimmed != "---" && !isLabel(trimmed):
			prose = true
		}
		end += len(line)
	}
	return markdown
}

// isLabel reports whether a line is a heading, or one of the facts that a server puts before the documentation.
func isLabel(line string) bool {
	return slices.ContainsFunc([]string{"#", "size = ", "`", "→", "Parameters:", "- `", "provided by", "Is dyn-", "Is not dyn-", "no Drop", "needs Drop", "Implements notable"},
		func(prefix string) bool { return strings.HasPrefix(line, prefix) })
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
	r.list(len(l.Symbols.Symbols), l.Page, "symbol", "No symbols.", r.Room(), func(i int) {
		if s := l.Symbols.Symbols[i]; l.outline {
			r.Line("%s%s %s, %s", strings.Repeat("  ", s.Depth), s.Kind, s.Name, Span(editor.Lines{First: s.Line, Last: s.EndLine}))
		} else {
			r.symbol(s)
		}
	})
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
	r.list(len(l.Calls.Calls), l.Page, "function", "No calls.", r.Room(), func(i int) {
		const sitesRoom = 2000
		sites := l.Calls.Calls[i].Sites
		r.symbol(l.Calls.Calls[i].Symbol)
		shown := r.Fit(len(sites), sitesRoom, func(i int) { r.Line("  call at %s │ %s", r.Position(sites[i].File, sites[i].Point), sites[i].Text) })
		if shown < len(sites) {
			r.Line("  and %d more, which code_references lists", len(sites)-shown)
		}
	})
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
	if len(l.Actions.Actions) == 0 && l.Complete {
		r.Line("No actions there.")
	}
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
	all := l.Diagnostics.Diagnostics
	r.list(len(all), l.Page, "problem", "No problems.", r.Room(), func(i int) { r.Diagnostics(all[i : i+1]) })
	return r.String()
}
