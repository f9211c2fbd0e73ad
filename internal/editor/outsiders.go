package editor

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/language"
	"session-bridge/internal/editor/tree"
	"session-bridge/internal/workspace"
)

// maxOtherProjects bounds the TypeScript projects that one question loads beside its own, since each can take a gigabyte.
const maxOtherProjects = 5

// outsiders are the scripts that a TypeScript project may well leave out, as of a mark.
type outsiders struct {
	home  string
	mark  tree.Mark
	files []string
}

// withOutsiders adds to the known places those in scripts that may lie outside the spot's project,
// as tests and other packages do. tsserver looks into none of those unopened, and an
// editor may run another server for them. Beside an error it returns what it has found.
func (e *Editor) withOutsiders(ctx context.Context, relation Relation, at spot, known []Location) ([]Location, error) {
	covered := func(path string) bool {
		return slices.ContainsFunc(known, func(l Location) bool { return l.File == path })
	}
	ask := func(from spot) error {
		more, err := e.related(ctx, relation, from)
		known = slices.Compact(slices.SortedFunc(slices.Values(append(known, more...)), compareLocations))
		return err
	}
	files, err := e.outsidersMentioning(ctx, at, covered)
	if err != nil || len(files) == 0 {
		return known, err
	}
	for _, path := range files {
		if _, _, err := e.lookUp(ctx, path); err != nil {
			return known, err
		}
	}
	definitions, err := e.related(ctx, Definition, at)
	err = cmp.Or(err, ask(at))
	for _, path := range files {
		if err != nil || covered(path) {
			continue
		}
		if from, found := e.useOf(ctx, path, at.name(), definitions); found {
			err = ask(from)
		}
	}
	return known, cmp.Or(err, ctx.Err())
}

// withOutsideCallers makes callers of the outsiders' references, since tsserver's call hierarchy keeps to one project.
func (e *Editor) withOutsideCallers(ctx context.Context, at spot, known []Call) ([]Call, error) {
	var covered []Location
	for _, call := range known {
		covered = append(covered, call.Location)
	}
	uses, err := e.withOutsiders(ctx, References, at, slices.Clone(covered))
	for _, use := range uses {
		if slices.ContainsFunc(covered, func(l Location) bool { return l.File == use.File }) || use.File == at.path {
			continue
		}
		mapper := e.texts[use.File]
		after := mapper.Text[mapper.Offset(use.position(), document.CodePoints):]
		if !strings.HasPrefix(after, at.name()+"(") && !strings.HasPrefix(after, at.name()+"<") {
			continue
		}
		caller := e.functionAround(ctx, use)
		if last := len(known) - 1; last >= 0 && known[last].Symbol == caller {
			known[last].Sites = append(known[last].Sites, use)
		} else if caller.Location != use {
			known = append(known, Call{Symbol: caller, Sites: []Location{use}})
		}
	}
	return known, err
}

// functionAround returns the innermost function at a place, or else its file.
func (e *Editor) functionAround(ctx context.Context, place Location) Symbol {
	symbols, _ := e.outline(ctx, place.File)
	for _, s := range slices.Backward(symbols) {
		if (s.Kind == "function" || s.Kind == "method" || s.Depth == 0) && compareLocations(s.Location, place) <= 0 && s.EndLine >= place.Line {
			s.Depth = 0
			return s
		}
	}
	return Symbol{Name: filepath.Base(place.File), Kind: "module", Location: locationAt(place.File, e.texts[place.File], 0)}
}

func (e *Editor) outsidersMentioning(ctx context.Context, at spot, covered func(path string) bool) ([]string, error) {
	if !language.Script(at.path) || !e.configured(at.path) {
		return nil, nil
	}
	files, err := e.outsidersOf(ctx, at.path)
	if err != nil {
		return nil, err
	}
	files, err = e.mentioning(ctx, slices.DeleteFunc(slices.Clone(files), covered), mentions(at.name()), maxMentions+1)
	projects := group(files, e.scriptProject)
	if len(files) > maxMentions || len(projects) > maxOtherProjects {
		e.noteGap("Not all tests and other projects that mention %s were looked into. editor_search with wholeWord lists them.", at.name())
	}
	return slices.Concat(projects[:min(len(projects), maxOtherProjects)]...), err
}

// useOf finds a place where a file uses the name for one of the definitions.
func (e *Editor) useOf(ctx context.Context, path, name string, definitions []Location) (spot, bool) {
	const tries = 5
	mapper, err := e.text(ctx, path)
	if err != nil {
		return spot{}, false
	}
	offsets := document.Occurrences(mapper.Text, name)
	for _, offset := range offsets[:min(len(offsets), tries)] {
		use := spot{path: path, text: mapper, offset: offset}
		if own, _ := e.related(ctx, Definition, use); len(own) > 0 && slices.Contains(definitions, own[0]) {
			return use, true
		}
	}
	return spot{}, false
}

// outsidersOf goes by names, since only tsserver could evaluate a tsconfig.json, and VS Code does not let it say.
func (e *Editor) outsidersOf(ctx context.Context, path string) ([]string, error) {
	sources, err := e.sources(ctx)
	if err != nil {
		return nil, err
	}
	// Home is sure to be covered: the project, or where that picks its files, the file's folder directly under it, such as src.
	project := e.scriptProject(path)
	home, selective := project, picksFiles(project)
	if top, _, nested := strings.Cut(path[len(project)+1:], "/"); nested && selective {
		home = filepath.Join(project, top)
	}
	p := e.project()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.outsiders.home != home || p.outsiders.mark != p.listed {
		p.outsiders = outsiders{home: home, mark: p.listed}
		for _, together := range group(sources, filepath.Dir) {
			away := !workspace.Within(home, together[0]) || e.scriptProject(together[0]) != project
			for _, file := range together {
				if language.Script(file) && (away || (selective && looksLikeTest(file[len(home):]))) {
					p.outsiders.files = append(p.outsiders.files, file)
				}
			}
		}
	}
	return p.outsiders.files, nil
}

// picksFiles reports whether a project's settings may leave out a script in its folder.
func picksFiles(project string) bool {
	file, err := document.ReadFile(filepath.Join(project, "tsconfig.json"))
	return err != nil || slices.ContainsFunc([]string{`"include"`, `"exclude"`, `"files"`, `"extends"`}, func(key string) bool { return strings.Contains(file.Text, key) })
}

func looksLikeTest(rel string) bool {
	return strings.Contains(rel, "test") || strings.Contains(rel, ".spec.") || strings.Contains(rel, ".stories.")
}

// staysInItsFile reports whether the known uses of a script's name show it to be a local one.
func (e *Editor) staysInItsFile(ctx context.Context, at spot, uses []Location) bool {
	if !language.Script(at.path) || slices.ContainsFunc(uses, func(use Location) bool { return use.File != at.path || exported(use) }) {
		return false
	}
	symbols, _ := e.outline(ctx, at.path)
	return !slices.ContainsFunc(symbols, func(s Symbol) bool {
		return s.bareName == at.name() && s.Depth > 0 && s.Kind != "variable" && s.Kind != "constant" && s.Kind != "function"
	})
}
