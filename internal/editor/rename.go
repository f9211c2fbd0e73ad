package editor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/language"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
	"session-bridge/internal/workspace"
)

// Renamed is the outcome of a rename.
type Renamed struct {
	Edited
	// Leftovers are where the old name still occurs: other symbols, comments, strings, or uses that the server can't see.
	Leftovers []Location `json:"leftovers"`
	// DynamicImports are those of them in files that load the symbol's module at run time.
	DynamicImports []Location `json:"dynamicImports,omitempty"`
	// Unchecked are those of them in code that the server did not analyse or could not resolve. Complete says that there are none.
	Unchecked []Location `json:"unchecked,omitempty"`
	Complete  bool       `json:"complete"`
}

// Rename renames a symbol everywhere, through its language server.
func Rename(ctx context.Context, v *View, place Place, newName string, options EditOptions) (found Renamed, err error) {
	if !plausibleName(newName) {
		return found, fault.New(fault.InvalidArgument, "%q is no name", text.Excerpt(newName, 100)).WithHint("Give one identifier as newName.")
	} else if _, err := v.editable(place.File); err != nil {
		return found, err
	}
	var at spot
	var drafts []draft
	if err = prepareEdit(ctx, v, func(ctx context.Context) (err error) {
		if at, err = findPlace(ctx, v, place); err != nil {
			return err
		}
		if at, err = strategyFor(at.path).renameFrom(ctx, v, at); err != nil {
			return err
		}
		uses, err := findUsage(ctx, v, at)
		if found.Unchecked = uses.unchecked; lsp.UnlessRefused(err) != nil {
			return err
		} else if uses.overflow || (v.troubled && len(uses.references) == 0) || (v.unloaded && len(uses.unchecked) > 0) {
			return fault.New(fault.Failed, "the language server has not seen all the code that may use %s", at.name()).
				WithHint("Nothing was changed. %s", strings.Join(v.notes, " "))
		}
		if drafts, err = draftRename(ctx, uses, newName); err != nil {
			return err
		}
		found.Complete = len(uses.unchecked) == 0
		found.Leftovers, found.DynamicImports, err = leftovers(ctx, v, at, drafts)
		return err
	}); err != nil {
		return found, err
	}
	options.renamed = [2]string{at.name(), newName}
	found.Edited, err = commit(ctx, v, fmt.Sprintf("rename of %s to %s", at.name(), text.Line(newName)), drafts, options)
	return found, err
}

func draftRename(ctx context.Context, uses *usage, newName string) ([]draft, error) {
	v, at := uses.View, uses.symbol
	server, err := v.server(ctx, at.path, "renameProvider")
	if err != nil {
		return nil, err
	}
	edit, err := askRename(ctx, v, server, at, newName)
	if limit := strategyFor(at.path).traits().tooManyFiles; err != nil && limit != "" && strings.Contains(err.Error(), limit) {
		for _, use := range uses.references {
			uses.added[use.at()] = true
		}
	} else if err != nil {
		return nil, refused(err, fault.InvalidArgument)
	}
	drafter := newDrafter(v, server)
	drafter.accept = func(path, old string) error {
		if name := at.name(); !strings.Contains(old, name) && !strings.Contains(name, old) {
			return fault.New(fault.Stale, "the language server is not in step with %s: it would replace %q", text.Line(path), text.Excerpt(old, 40)).
				WithHint("Nothing was changed. Try again.")
		}
		return nil
	}
	err = drafter.add(ctx, withOmitted(uses, edit, drafter.unit, newName))
	return drafter.list(), err
}

func askRename(ctx context.Context, v *View, server lsp.Server, at spot, newName string) (edit lsp.WorkspaceEdit, err error) {
	params := at.params(server)
	params["newName"] = newName
	if err := lsp.Ask(ctx, server, "textDocument/rename", params, &edit); err != nil {
		return edit, err
	}
	steps := edit.InOrder()
	if len(steps) == 0 {
		return edit, nothingAt(at, "rename")
	} else if len(steps) == 1 {
		return edit, nil
	}
	// A server counts columns in an unopened file from the disk's bytes, byte order mark and all.
	// So it is shown each file as we have it, and asked again.
	for _, step := range steps {
		if path, err := v.editable(step.Document.URI.Path()); err == nil {
			_, _, _ = v.attach(ctx, path)
		}
	}
	if edit = (lsp.WorkspaceEdit{}); lsp.Ask(ctx, server, "textDocument/rename", params, &edit) != nil {
		return edit, fault.New(fault.Stale, "the language server changed its mind about the rename").WithHint("Nothing was changed. Try again.")
	}
	return edit, nil
}

// withOmitted adds to a rename the references that lie outside the build or the project that the server renames in.
func withOmitted(uses *usage, edit lsp.WorkspaceEdit, unit document.Unit, newName string) lsp.WorkspaceEdit {
	name, steps, stepOf := uses.symbol.name(), edit.InOrder(), map[string]int{}
	aliases := func(e lsp.TextEdit) bool { return strings.HasSuffix(e.NewText, " as "+name) }
	for i, step := range steps {
		stepOf[workspace.Real(step.Document.URI.Path())] = i
		if language.Script(uses.symbol.path) && slices.ContainsFunc(step.Edits, aliases) {
			return edit // An alias keeps the old name alive for whatever imports it from there.
		}
	}
	for _, use := range uses.references {
		if use.External || (!uses.added[use.at()] && !strategyFor(use.File).traits().renamesOnlyProject) {
			continue
		}
		mapper := uses.texts[use.File]
		start := mapper.Offset(use.position(), document.CodePoints)
		if word, from := document.WordAt(mapper.Text, start); word != name || from != start {
			continue
		}
		if _, known := stepOf[use.File]; !known {
			stepOf[use.File], steps = len(steps), append(steps, lsp.EditStep{})
			steps[len(steps)-1].Document.URI = lsp.FileURI(use.File)
		}
		step := &steps[stepOf[use.File]]
		if !slices.ContainsFunc(step.Edits, func(e lsp.TextEdit) bool {
			return mapper.Offset(e.Range.Start, unit) <= start+len(name) && mapper.Offset(e.Range.End, unit) >= start
		}) {
			step.Edits = append(step.Edits, lsp.TextEdit{Range: mapper.Range(start, start+len(name), unit), NewText: newName})
		}
	}
	return lsp.WorkspaceEdit{Steps: steps}
}

// leftovers searches the workspace as it will be after the drafts.
func leftovers(ctx context.Context, v *View, at spot, drafts []draft) (all, dynamic []Location, err error) {
	unsaved, err := v.unsaved(ctx)
	if err != nil {
		return nil, nil, err
	}
	texts, modules := maps.Clone(unsaved), map[string]bool{anyModule: true}
	for _, d := range drafts {
		texts[d.before.Path], modules[moduleName(d.before.Path)] = d.after, true
	}
	files, err := searchable(ctx, v, texts)
	if err != nil {
		return nil, nil, err
	}
	if all, err = scan(ctx, files, texts, wordMatcher(at.name()), maxSideList+1); len(all) > maxSideList {
		v.note("The old name occurs in more than %d places.", maxSideList)
	}
	if err == nil && loadsAtRunTime(at.path) {
		if files, err = dynamicImporters(ctx, v, modules); err == nil {
			dynamic, err = scan(ctx, files, texts, wordMatcher(at.name()), maxSideList)
		}
	}
	for _, list := range [][]Location{all, dynamic} {
		for i := range list {
			_, list[i].Unsaved = unsaved[list[i].File]
		}
	}
	return append([]Location{}, all[:min(len(all), maxSideList)]...), dynamic, err
}

// plausibleName keeps out what would break the code in any language. tsserver takes whatever it is given.
func plausibleName(name string) bool {
	first, _ := utf8.DecodeRuneInString(name)
	return name != "" && !unicode.IsDigit(first) && !strings.ContainsFunc(name, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune(".,;:=+*/\\<>(){}[]\"`", r)
	})
}
