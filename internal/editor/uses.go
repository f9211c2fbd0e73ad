package editor

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/language"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/text"
)

// maxLookups bounds the mentions of a name whose meaning one question looks up.
const maxLookups = 3000

// position is a Location without its text.
type position struct {
	path string
	Point
}

func (l Location) at() position { return position{l.File, l.Point} }

func (s spot) position() position {
	return position{s.path, pointOf(s.text.Position(s.offset, document.CodePoints))}
}

// usage is a symbol's references, held against a word search of the workspace.
// A server answers from the files that it has loaded, and does not say which those are.
type usage struct {
	*View
	symbol spot
	// added are those of the references that the server gave only when it was asked from elsewhere.
	references   []Location
	known, added map[position]bool
	// origins are the other places from which it was asked.
	origins []spot
	// unchecked are mentions that may or may not be uses, and dynamic those in files that load the module at run time.
	unchecked, dynamic []Location
	// overflow says that a server without an index has not been shown every file that mentions the name.
	overflow bool

	definition Location
	// member says that the symbol belongs to a type or an object, and so may follow any dot.
	member bool
}

// findUsage returns what it has found even beside an error. Unchecked mentions are noted as a gap.
func findUsage(ctx context.Context, v *View, at spot) (*usage, error) {
	u := &usage{View: v, symbol: at, known: map[position]bool{}, added: map[position]bool{}}
	if err := openForIndex(ctx, v, at); err != nil {
		return u, err
	}
	references, err := related(ctx, v, References, at)
	u.add(references, false)
	if err != nil || len(references) == 0 || at.name() == "" {
		return u, err
	}
	err = u.check(ctx)
	if slices.SortFunc(u.references, compareLocations); err == nil {
		u.dynamic, err = dynamicUses(ctx, v, at, u.references)
	}
	u.unchecked = slices.DeleteFunc(u.unchecked, func(l Location) bool { return u.known[l.at()] || slices.Contains(u.dynamic, l) })
	u.noteUnchecked()
	return u, err
}

// openForIndex has a server that knows only open files read those that mention the name.
func openForIndex(ctx context.Context, v *View, at spot) error {
	if !strategyFor(at.path).traits().knowsOnlyOpenFiles || at.name() == "" {
		return nil
	}
	files, err := filesWithWords(ctx, v, language.Family(at.path), at.name())
	if err != nil {
		return err
	}
	return parseAll(ctx, v, append(files[:min(len(files), maxOpened)], at.path))
}

// parseAll opens files, and waits until their server has read them.
func parseAll(ctx context.Context, v *View, files []string) error {
	if err := openAll(ctx, v, files); err != nil {
		return err
	}
	for _, path := range files {
		servers, ours, err := v.attach(ctx, path)
		if err == nil && ours {
			err = lsp.AwaitPush(ctx, servers[0], path)
		} else if err == nil {
			err = lsp.AwaitParse(ctx, servers[0], path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (u *usage) add(references []Location, late bool) {
	for _, l := range references {
		if !u.known[l.at()] {
			u.references, u.known[l.at()], u.added[l.at()] = append(u.references, l), true, late
		}
	}
}

// check finds out what each mention of the name means that is not among the references.
func (u *usage) check(ctx context.Context) error {
	mentions, err := u.mentions(ctx)
	if err != nil || len(mentions) == 0 {
		return err
	}
	if mentions, err = u.inScope(ctx, mentions); err != nil {
		return err
	}
	family, files := language.Family(u.symbol.path), slices.Sorted(maps.Keys(mentions))
	readable := slices.DeleteFunc(slices.Clone(files), func(path string) bool { return language.Family(path) != family })
	opened := strategyFor(u.symbol.path).limitFiles(u.View, readable)
	u.overflow = len(opened) < len(readable) && strategyFor(u.symbol.path).traits().knowsOnlyOpenFiles
	if err := openAll(ctx, u.View, opened); err != nil {
		return err
	}
	if u.member && len(opened) > 0 {
		// An override is its own definition, and shows only among the references.
		more, err := related(ctx, u.View, References, u.symbol)
		if u.add(more, false); err != nil {
			return err
		}
	}
	lookups := 0
	for _, path := range files {
		for _, mention := range mentions[path] {
			if u.known[mention.position()] {
				continue
			}
			resolved := false
			if lookups++; lookups <= maxLookups && slices.Contains(opened, path) {
				if resolved, err = u.lookUp(ctx, mention); lsp.UnlessRefused(err) != nil {
					return err
				}
			}
			if !resolved && !u.unrelated(mention) {
				u.unchecked = append(u.unchecked, locationAt(path, mention.text, mention.offset))
			}
		}
	}
	return nil
}

// mentions returns, by file, where the name occurs in code that the server may not have analysed.
func (u *usage) mentions(ctx context.Context) (map[string][]spot, error) {
	name := u.symbol.name()
	files, err := filesWithWords(ctx, u.View, language.Family(u.symbol.path), name)
	if err != nil {
		return nil, err
	}
	found := map[string][]spot{}
	for _, path := range files {
		if spots := mentionsIn(ctx, u.View, path, name, u.known); len(spots) > 0 {
			found[path] = spots
		}
	}
	for _, path := range strategyFor(u.symbol.path).analysed(ctx, u.View, u.symbol, slices.Sorted(maps.Keys(found))) {
		delete(found, path)
	}
	return found, ctx.Err()
}

// inScope learns what kind of symbol this is. Of a local one's mentions it keeps those in its function.
func (u *usage) inScope(ctx context.Context, mentions map[string][]spot) (map[string][]spot, error) {
	definitions, err := related(ctx, u.View, Definition, u.symbol)
	if u.definition, u.member = append(definitions, u.references[0])[0], true; err != nil || u.definition.External {
		return mentions, lsp.UnlessRefused(err)
	}
	symbols, _ := outline(ctx, u.View, u.definition.File)
	var own, function Symbol
	for _, s := range symbols {
		if s.at() == u.definition.at() {
			own = s
		} else if s.isFunction() && compareLocations(s.Location, u.definition) <= 0 && s.EndLine >= u.definition.Line {
			function = s
		}
	}
	u.member = own.Name == "" || own.Container != "" || own.Kind == "method"
	variable := own.Name == "" || own.isFunction() && own.Kind != "method" || own.Kind == "variable" || own.Kind == "constant"
	outside := func(l Location) bool {
		return l.File != function.File || l.Line < function.Line || l.Line > function.EndLine
	}
	// A parameter may be named by its callers, and a field may be declared where it is first set.
	if !variable || slices.ContainsFunc(u.references, outside) || strings.Contains(u.definition.Text, "."+u.symbol.name()) {
		return mentions, ctx.Err()
	}
	u.member = false
	inside := slices.DeleteFunc(mentions[function.File], func(s spot) bool { return s.line() < function.Line || s.line() > function.EndLine })
	return map[string][]spot{function.File: inside}, ctx.Err()
}

// lookUp reports whether the server can tell what a mention means. If it is a use, the references from there are added.
func (u *usage) lookUp(ctx context.Context, mention spot) (resolved bool, err error) {
	server, places, err := askRelation(ctx, u.View, Definition, mention)
	if err != nil || len(places) == 0 {
		return false, err
	}
	same, uncertain := false, false
	for _, l := range newLocator(u.View, server).locateAll(ctx, places) {
		mapper := u.texts[l.File]
		same = same || u.known[l.at()] || l.at() == u.definition.at()
		// A name whose import can't be resolved leads no further than that.
		uncertain = uncertain || strategyFor(mention.path).isCounterpart(ctx, u.View, l, u.definition) ||
			language.InImport(mapper.Text, mapper.Offset(l.position(), document.CodePoints))
	}
	if !same && !uncertain {
		return true, nil
	}
	references, err := related(ctx, u.View, References, mention)
	if !same && !slices.ContainsFunc(references, func(l Location) bool { return u.known[l.at()] }) {
		return false, err
	}
	own := locationAt(mention.path, mention.text, mention.offset)
	_, own.Unsaved = u.all[mention.path]
	if slices.ContainsFunc(references, func(l Location) bool { return !u.known[l.at()] }) {
		u.origins = append(u.origins, mention)
	}
	u.add(append(references, own), true)
	return true, err
}

// unrelated reports whether the text around a mention shows that it can't be a use.
func (u *usage) unrelated(mention spot) bool {
	if u.member {
		return false
	}
	content := mention.text.Text
	before, after := content[:mention.offset], content[mention.offset+len(u.symbol.name()):]
	owner, dotted := strings.CutSuffix(before, ".")
	if !dotted || strings.HasSuffix(owner, ".") {
		keywordArgument := language.Of(mention.path) == "python" && strings.HasPrefix(after, "=") && !strings.HasPrefix(after, "==")
		return keywordArgument || strings.HasSuffix(before, "->")
	}
	// What is no member can follow only the name of a module.
	qualifier, _ := document.WordAt(owner, len(owner))
	if qualifier == moduleName(u.definition.File) || qualifier == filepath.Base(filepath.Dir(u.definition.File)) {
		return false
	}
	imported := func(offset int) bool { return onImportLine(mention.at(offset)) }
	return !slices.ContainsFunc(document.Occurrences(content, qualifier), imported)
}

func (u *usage) noteUnchecked() {
	var files []string
	for i, l := range u.unchecked {
		if i == 0 || l.File != u.unchecked[i-1].File {
			files = append(files, fmt.Sprintf("%s:%d", u.Workspace.Rel(l.File), l.Line))
		}
	}
	if len(files) == 0 {
		return
	}
	u.noteGap("This may be incomplete. %s also occurs in %s that the language server did not analyse or could not resolve. Check these yourself, with editor_search: %s.",
		u.symbol.name(), text.Count(len(u.unchecked), "place"), someOf(files))
	u.unchecked = u.unchecked[:min(len(u.unchecked), maxSideList)]
}
