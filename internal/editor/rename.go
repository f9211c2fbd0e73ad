package editor

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"unicode"
	"unicode/utf8"

	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// Renamed is the outcome of a rename.
type Renamed struct {
	Edited
	// Leftovers are where the old name still stands: other symbols, comments, strings, or uses that the server can't see.
	Leftovers []Location `json:"leftovers"`
	// DynamicImports are those of them in files that load the symbol's module at run time.
	DynamicImports []Location `json:"dynamicImports,omitempty"`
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
		if err = strategyFor(at.path).openUsers(ctx, v, at, true); err != nil {
			return err
		}
		if drafts, err = draftRename(ctx, v, at, newName); err != nil {
			return err
		}
		found.Leftovers, found.DynamicImports, err = leftovers(ctx, v, at, drafts)
		return err
	}); err != nil {
		return found, err
	}
	found.Edited, err = commit(ctx, v, fmt.Sprintf("rename of %s to %s", at.name(), text.Line(newName)), drafts, options)
	return found, err
}

func draftRename(ctx context.Context, v *View, at spot, newName string) ([]draft, error) {
	server, err := v.server(ctx, at.path, "renameProvider")
	if err != nil {
		return nil, err
	}
	params := at.params(server)
	params["newName"] = newName
	var edit lsp.WorkspaceEdit
	if err := lsp.Ask(ctx, server, "textDocument/rename", params, &edit); err != nil {
		return nil, refused(err, fault.InvalidArgument)
	} else if len(edit.InOrder()) == 0 {
		return nil, nothingAt(at, "rename")
	}
	// A server counts columns in an unopened file from the disk's bytes, byte order mark and all.
	// So it is shown each file as we have it, and asked again.
	if steps := edit.InOrder(); len(steps) > 1 {
		for _, step := range steps {
			if path, err := v.editable(step.Document.URI.Path()); err == nil {
				_, _, _ = v.attach(ctx, path)
			}
		}
		if edit = (lsp.WorkspaceEdit{}); lsp.Ask(ctx, server, "textDocument/rename", params, &edit) != nil {
			return nil, fault.New(fault.Stale, "the language server changed its mind about the rename").WithHint("Nothing was changed. Try again.")
		}
	}
	drafter := newDrafter(v, server)
	drafter.accept = func(path, old string) error {
		if name := at.name(); !strings.Contains(old, name) && !strings.Contains(name, old) {
			return fault.New(fault.Stale, "the language server is not in step with %s: it would replace %q", text.Line(path), text.Excerpt(old, 40)).
				WithHint("Nothing was changed. Try again.")
		}
		return nil
	}
	err = drafter.add(ctx, edit)
	return drafter.list(), err
}

// leftovers searches the workspace as it will be after the drafts.
func leftovers(ctx context.Context, v *View, at spot, drafts []draft) (all, dynamic []Location, err error) {
	texts, err := v.unsavedAnywhere(ctx)
	if err != nil {
		return nil, nil, err
	}
	unsaved, modules := maps.Clone(texts), map[string]bool{anyModule: true}
	for _, d := range drafts {
		texts[d.before.Path], modules[moduleName(d.before.Path)] = d.after, true
	}
	files, err := searchable(ctx, v, texts)
	if err != nil {
		return nil, nil, err
	}
	if all, err = scan(ctx, files, texts, wordMatcher(at.name()), maxAside+1); len(all) > maxAside {
		v.note("There are more leftovers. editor_search with wholeWord lists them all.")
	}
	if err == nil && loadsAtRunTime(at.path) {
		if files, err = dynamicImporters(ctx, v, modules); err == nil {
			dynamic, err = scan(ctx, files, texts, wordMatcher(at.name()), maxAside)
		}
	}
	for _, list := range [][]Location{all, dynamic} {
		for i := range list {
			_, list[i].Unsaved = unsaved[list[i].File]
		}
	}
	return append([]Location{}, all[:min(len(all), maxAside)]...), dynamic, err
}

// plausibleName keeps out what would break the code in any language. tsserver takes whatever it is given.
func plausibleName(name string) bool {
	first, _ := utf8.DecodeRuneInString(name)
	return name != "" && !unicode.IsDigit(first) && !strings.ContainsFunc(name, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune(".,;:=+*/\\<>(){}[]\"`", r)
	})
}
