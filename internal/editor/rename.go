package editor

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"unicode"
	"unicode/utf8"

	"session-bridge/internal/editor/language"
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
func (e *Editor) Rename(ctx context.Context, place Place, newName string, options EditOptions) (found Renamed, err error) {
	if !plausibleName(newName) {
		return found, fault.New(fault.InvalidArgument, "%q is no name", text.Excerpt(newName, 100)).WithHint("Give one identifier as newName.")
	} else if _, err := e.editable(place.File); err != nil {
		return found, err
	}
	var at spot
	var drafts []draft
	if err = e.preparing(ctx, func(ctx context.Context) (err error) {
		if at, err = e.find(ctx, place); err != nil {
			return err
		}
		if at, err = e.declarationOf(ctx, at); err != nil {
			return err
		}
		if err = e.openMentions(ctx, at, true); err != nil {
			return err
		}
		if drafts, err = e.renaming(ctx, at, newName); err != nil {
			return err
		}
		found.Leftovers, found.DynamicImports, err = e.leftovers(ctx, at, drafts)
		return err
	}); err != nil {
		return found, err
	}
	found.Edited, err = e.commit(ctx, fmt.Sprintf("rename of %s to %s", at.name(), text.Line(newName)), drafts, options)
	return found, err
}

// declarationOf moves from a use to the declaration of the same name. Asked at
// the use of an import, TypeScript would only give that file an alias, or break the import.
func (e *Editor) declarationOf(ctx context.Context, use spot) (spot, error) {
	// A shorthand property leads to the import, and only that to the other file.
	const hops = 2
	for at, hop := use, 0; hop < hops && language.Script(use.path); hop++ {
		definitions, err := e.related(ctx, Definition, at)
		// A default export has the same name in its importer only by the importer's choice.
		if err != nil || len(definitions) == 0 || definitions[0].External || strings.HasPrefix(definitions[0].Text, "export default") {
			break
		}
		if at, err = e.open(ctx, Place{File: definitions[0].File, Line: definitions[0].Line, Column: definitions[0].Column}); err != nil || at.name() != use.name() {
			break
		} else if at.path != use.path {
			return at, nil
		}
	}
	return use, ctx.Err()
}

func (e *Editor) renaming(ctx context.Context, at spot, newName string) ([]draft, error) {
	server, err := e.server(ctx, at.path, "renameProvider")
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
			if path, err := e.editable(step.Document.URI.Path()); err == nil {
				_, _, _ = e.lookUp(ctx, path)
			}
		}
		if edit = (lsp.WorkspaceEdit{}); lsp.Ask(ctx, server, "textDocument/rename", params, &edit) != nil {
			return nil, fault.New(fault.Stale, "the language server changed its mind about the rename").WithHint("Nothing was changed. Try again.")
		}
	}
	drafter := e.drafter(server)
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
func (e *Editor) leftovers(ctx context.Context, at spot, drafts []draft) (all, dynamic []Location, err error) {
	texts, err := e.unsavedAnywhere(ctx)
	if err != nil {
		return nil, nil, err
	}
	unsaved, modules := maps.Clone(texts), map[string]bool{anyModule: true}
	for _, d := range drafts {
		texts[d.before.Path], modules[moduleName(d.before.Path)] = d.after, true
	}
	files, err := e.searchable(ctx, texts)
	if err != nil {
		return nil, nil, err
	}
	if all, err = scan(ctx, files, texts, wordMatcher(at.name()), maxAside+1); len(all) > maxAside {
		e.note("There are more leftovers. editor_search with wholeWord lists them all.")
	}
	if err == nil && loadsAtRunTime(at.path) {
		if files, err = e.dynamicImporters(ctx, modules); err == nil {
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
