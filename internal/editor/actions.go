package editor

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// Action is a fix or a refactoring on offer.
type Action struct {
	Title     string `json:"title"`
	Kind      string `json:"kind"`
	Preferred bool   `json:"preferred,omitempty"`

	server lsp.Server
	offer  lsp.Kept[lsp.Action]
}

// Actions are what the lightbulb offers.
type Actions struct {
	Actions  []Action `json:"actions"`
	Complete bool     `json:"complete"`
}

// ListActions lists what is on offer for a symbol, a line, or the lines from the place's up to endLine.
func ListActions(ctx context.Context, v *View, place Place, endLine int) (found Actions, err error) {
	found.Complete, err = withTimeout(ctx, v, func(ctx context.Context) (err error) {
		_, found.Actions, err = actions(ctx, v, place, endLine)
		return err
	})
	found.Actions = append([]Action{}, found.Actions...)
	return found, err
}

// actionRange returns the text that actions are asked for. For a file alone, that is all of it.
func actionRange(ctx context.Context, v *View, place Place, endLine int) (start spot, end int, err error) {
	if place.Symbol == "" && place.Line == 0 && place.Column == 0 {
		if start, err = openPlace(ctx, v, Place{File: place.File, Line: 1}); err != nil {
			return start, 0, err
		}
		return start, len(start.text.Text), nil
	}
	if place.Symbol != "" || place.Column > 0 {
		start, err = findPlace(ctx, v, place)
	} else if start, err = openPlace(ctx, v, place); err == nil {
		line := start.text.Line(place.Line - 1)
		start.offset += len(line) - len(strings.TrimLeft(line, " \t"))
		if endLine == 0 {
			endLine = place.Line
		}
	}
	switch {
	case err != nil:
		return start, 0, err
	case endLine == 0:
		word, offset := document.WordAt(start.text.Text, start.offset)
		return start.at(offset), offset + len(word), nil
	case endLine < start.line() || endLine > start.text.Lines():
		return start, 0, fault.New(fault.InvalidRange, "endLine must lie between %d and %d", start.line(), start.text.Lines()).WithHint("Lines count from 1.")
	}
	return start, start.text.LineStart(endLine-1) + len(start.text.Line(endLine-1)), nil
}

func actions(ctx context.Context, v *View, place Place, endLine int) (path string, found []Action, err error) {
	start, end, err := actionRange(ctx, v, place, endLine)
	if err != nil {
		return "", nil, err
	}
	if _, err := v.server(ctx, start.path, "codeActionProvider"); err != nil {
		return "", nil, err
	}
	servers, _, err := v.servers(ctx, start.path)
	if err != nil {
		return "", nil, err
	}
	problems, err := revealAndCheck(ctx, v, start.path)
	if err != nil {
		return "", nil, err
	}
	for _, server := range slices.DeleteFunc(servers, func(s lsp.Server) bool { return !s.Info().Offers("codeActionProvider") }) {
		info, touched := server.Info(), []lsp.Kept[lsp.Diagnostic]{}
		for _, problem := range problems {
			span := problem.Diagnostic.Value.Range
			if (problem.Owner == info.Name || info.Undeclared) && start.text.Offset(span.Start, problem.Unit) <= end && start.text.Offset(span.End, problem.Unit) >= start.offset {
				touched = append(touched, problem.Diagnostic)
			}
		}
		offers, err := offered(ctx, server, start.path, start.text.Range(start.offset, end, info.Unit), touched)
		if err != nil {
			return "", nil, err
		}
		for _, offer := range offers {
			if a := offer.Value; a.Disabled == nil && strategyFor(start.path).changesCode(a.Kind) && !slices.ContainsFunc(found, func(known Action) bool { return known.Title == a.Title }) {
				found = append(found, Action{Title: a.Title, Kind: a.Kind, Preferred: a.Preferred, server: server, offer: offer})
			}
		}
	}
	return start.path, found, nil
}

// offered also asks about each problem's own range, since tsserver has fixes for nothing wider.
func offered(ctx context.Context, server lsp.Server, path string, span document.Range, problems []lsp.Kept[lsp.Diagnostic]) (all []lsp.Kept[lsp.Action], err error) {
	ask := func(span document.Range, context lsp.Object) error {
		params := lsp.About(path)
		params["range"], params["context"] = span, context
		var offers []lsp.Kept[lsp.Action]
		err := lsp.Ask(ctx, server, "textDocument/codeAction", params, &offers)
		all = append(all, offers...)
		return err
	}
	for i, problem := range problems[:min(len(problems), maxGuesses)] {
		if err := ask(problem.Value.Range, lsp.Object{"diagnostics": problems[i : i+1], "only": []string{"quickfix"}}); err != nil {
			return nil, err
		}
	}
	err = ask(span, lsp.Object{"diagnostics": []any{}, "only": []string{"quickfix", "refactor", "source"}})
	return all, err
}

// ApplyAction applies the action with exactly that title.
func ApplyAction(ctx context.Context, v *View, place Place, endLine int, title string, options EditOptions) (Edited, error) {
	if _, err := v.editable(place.File); err != nil {
		return Edited{}, err
	}
	var drafter *drafter
	if err := prepareEdit(ctx, v, func(ctx context.Context) error {
		path, actions, err := actions(ctx, v, place, endLine)
		if err != nil {
			return err
		}
		var titles []string
		for _, action := range actions {
			if titles = append(titles, action.Title); action.Title == title {
				drafter = newDrafter(v, action.server)
				return refused(drafter.addAction(ctx, action, path, options), fault.Failed)
			}
		}
		return fault.New(fault.NotFound, "no action there is called %q", text.Excerpt(title, 100)).WithHint("%scode_actions lists them.", text.DidYouMean(title, titles))
	}); err != nil {
		return Edited{}, err
	}
	return commit(ctx, v, text.Excerpt(title, 100), drafter.list(), options)
}

// addAction prefers an action's edit. A command beside one only follows up, as by starting an interactive rename.
func (d *drafter) addAction(ctx context.Context, action Action, path string, options EditOptions) error {
	chosen := action.offer.Value
	var provider struct{ ResolveProvider bool }
	_ = json.Unmarshal(action.server.Info().Capabilities["codeActionProvider"], &provider)
	if chosen.Edit == nil && provider.ResolveProvider && !strings.HasPrefix(string(chosen.Command), `"`) {
		if err := lsp.Ask(ctx, action.server, "codeAction/resolve", action.offer, &chosen); err != nil {
			return err
		}
	}
	if chosen.Edit != nil && len(chosen.Edit.InOrder()) > 0 {
		return d.add(ctx, *chosen.Edit)
	}
	if command, ok := chosen.Runs(); ok {
		return d.run(ctx, action.server, command, path, options)
	}
	return nil
}
