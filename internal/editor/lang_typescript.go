package editor

import (
	"cmp"
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/headless"
	"session-bridge/internal/editor/language"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/editor/tree"
	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
	"session-bridge/internal/workspace"
)

// typescript is TypeScript and JavaScript, with tsserver behind typescript-language-server or VS Code.
type typescript struct{ standard }

const tsserverCommand = "typescript.tsserverRequest"

func (typescript) server() headless.Spec {
	return headless.Spec{
		Name: "typescript-language-server", Command: []string{"typescript-language-server", "--stdio"},
		Extensions: []string{"ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"}, Formats: true, Pulls: true,
		Get:      "npm install -g typescript-language-server typescript@6",
		Settings: typeScriptSettings, AwaitNew: awaitNewScript,
	}
}

// typeScriptSettings pins the TypeScript that was installed with the server,
// which would otherwise run the one in the project's node_modules.
func typeScriptSettings(program, root string) (lsp.Object, error) {
	compiler, _ := exec.LookPath("tsc")
	for _, near := range []string{program, compiler} {
		for folder := workspace.Real(near); near != "" && folder != "/"; folder = filepath.Dir(folder) {
			library := filepath.Join(folder, "node_modules", "typescript")
			tsserver := workspace.Real(filepath.Join(library, "lib", "tsserver.js"))
			projects := workspace.Within(root, library) && !workspace.Within(root, near)
			if !projects && statedir.Exists(tsserver) && statedir.Exists(filepath.Join(library, "package.json")) {
				return lsp.Object{
					"disableAutomaticTypingAcquisition": true,
					// The syntax server would answer from one file while the project loads.
					"tsserver": lsp.Object{"path": tsserver, "useSyntaxServer": "never"},
				}, nil
			}
		}
	}
	return nil, fault.New(fault.Unsupported, "typescript-language-server has no TypeScript beside it, and a project's own copy is never run").
		WithHint("To get it: npm install -g typescript@6")
}

func (typescript) editCommands() []string { return []string{"_typescript.applyRefactoring"} }

func (t typescript) puller(info lsp.Info) puller {
	if info.Runs(tsserverCommand) {
		return pullTypeScript
	}
	return t.standard.puller(info)
}

// tsserverPlace counts from 1.
type tsserverPlace struct{ Line, Offset int }

func (p tsserverPlace) position() document.Position {
	return document.Position{Line: p.Line - 1, Character: p.Offset - 1}
}

func pullTypeScript(ctx context.Context, server lsp.Server, path string) (found []lsp.Kept[lsp.Diagnostic], err error) {
	for _, request := range []string{"syntacticDiagnosticsSync", "semanticDiagnosticsSync"} {
		var response struct {
			Success bool
			Body    []struct {
				Start, End     tsserverPlace
				Text, Category string
				Code           int
			}
		}
		params := lsp.Object{"command": tsserverCommand, "arguments": []any{request, lsp.Object{"file": path}}}
		if err := lsp.Ask(ctx, server, "workspace/executeCommand", params, &response); err != nil {
			return nil, err
		} else if !response.Success {
			return nil, &lsp.Error{Message: "tsserver did not check the file"}
		}
		for _, d := range response.Body {
			severity := map[string]int{"warning": lsp.SeverityWarning, "message": lsp.SeverityInformation, "suggestion": lsp.SeverityHint}[d.Category]
			found = append(found, lsp.Kept[lsp.Diagnostic]{Value: lsp.Diagnostic{
				Range:    document.Range{Start: d.Start.position(), End: d.End.position()},
				Severity: max(severity, lsp.SeverityError), Message: lsp.Markup(d.Text), Source: "typescript", Code: d.Code,
			}})
		}
	}
	return found, nil
}

// awaitNewScript gives tsserver time to see a file appear that is about to be
// opened. It ignores the event for an open file, and imports of that would stay unresolved.
func awaitNewScript(ctx context.Context, server lsp.Server, path string, created time.Time) {
	const watcherTimeout = 2 * time.Second
	params := lsp.Object{"command": tsserverCommand, "arguments": []any{"syntacticDiagnosticsSync", lsp.Object{"file": path}}}
	for server.Info().Runs(tsserverCommand) && time.Since(created) < watcherTimeout {
		var response struct{ Success bool }
		if err := server.Request(ctx, "workspace/executeCommand", params, &response); (err == nil && response.Success) || lsp.Pause(ctx) != nil {
			return
		}
	}
}

// renameFrom moves from a use to the declaration of the same name. Asked at
// the use of an import, TypeScript would only give that file an alias, or break the import.
func (typescript) renameFrom(ctx context.Context, v *View, use spot) (spot, error) {
	// A shorthand property leads to the import, and only that to the other file.
	const hops = 2
	for at, hop := use, 0; hop < hops; hop++ {
		definitions, err := related(ctx, v, Definition, at)
		// A default export has the same name in its importer only by the importer's choice.
		if err != nil || len(definitions) == 0 || definitions[0].External || strings.HasPrefix(definitions[0].Text, "export default") {
			break
		}
		if at, err = openPlace(ctx, v, Place{File: definitions[0].File, Line: definitions[0].Line, Column: definitions[0].Column}); err != nil || at.name() != use.name() {
			break
		} else if at.path != use.path {
			return at, nil
		}
	}
	return use, ctx.Err()
}

func (typescript) openUsers(ctx context.Context, v *View, at spot, forRename bool) (err error) {
	if loose := !configured(v, at.path); loose || forRename {
		_, err = openMentions(ctx, v, at, loose)
	}
	return err
}

// configured reports whether a script belongs to a project, without which tsserver knows only what open files import.
func configured(v *View, path string) bool {
	return scriptProject(v, path) != ""
}

func scriptProject(v *View, path string) string {
	return v.folderWith(filepath.Dir(path), "tsconfig.json", "jsconfig.json")
}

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
func withOutsiders(ctx context.Context, v *View, relation Relation, at spot, known []Location) ([]Location, error) {
	covered := func(path string) bool {
		return slices.ContainsFunc(known, func(l Location) bool { return l.File == path })
	}
	ask := func(from spot) error {
		more, err := related(ctx, v, relation, from)
		known = slices.Compact(slices.SortedFunc(slices.Values(append(known, more...)), compareLocations))
		return err
	}
	files, err := outsidersMentioning(ctx, v, at, covered)
	if err != nil || len(files) == 0 {
		return known, err
	}
	for _, path := range files {
		if _, _, err := v.attach(ctx, path); err != nil {
			return known, err
		}
	}
	definitions, err := related(ctx, v, Definition, at)
	err = cmp.Or(err, ask(at))
	for _, path := range files {
		if err != nil || covered(path) {
			continue
		}
		if from, found := useOf(ctx, v, path, at.name(), definitions); found {
			err = ask(from)
		}
	}
	return known, cmp.Or(err, ctx.Err())
}

// withOutsideCallers makes callers of the outsiders' references, since tsserver's call hierarchy keeps to one project.
func withOutsideCallers(ctx context.Context, v *View, at spot, known []Call) ([]Call, error) {
	var covered []Location
	for _, call := range known {
		covered = append(covered, call.Location)
	}
	uses, err := withOutsiders(ctx, v, References, at, slices.Clone(covered))
	for _, use := range uses {
		if slices.ContainsFunc(covered, func(l Location) bool { return l.File == use.File }) || use.File == at.path {
			continue
		}
		mapper := v.texts[use.File]
		after := mapper.Text[mapper.Offset(use.position(), document.CodePoints):]
		if !strings.HasPrefix(after, at.name()+"(") && !strings.HasPrefix(after, at.name()+"<") {
			continue
		}
		caller := functionAround(ctx, v, use)
		if last := len(known) - 1; last >= 0 && known[last].Symbol == caller {
			known[last].Sites = append(known[last].Sites, use)
		} else if caller.Location != use {
			known = append(known, Call{Symbol: caller, Sites: []Location{use}})
		}
	}
	return known, err
}

// functionAround returns the innermost function at a place, or else its file.
func functionAround(ctx context.Context, v *View, place Location) Symbol {
	symbols, _ := outline(ctx, v, place.File)
	for _, s := range slices.Backward(symbols) {
		if (s.Kind == "function" || s.Kind == "method" || s.Depth == 0) && compareLocations(s.Location, place) <= 0 && s.EndLine >= place.Line {
			s.Depth = 0
			return s
		}
	}
	return Symbol{Name: filepath.Base(place.File), Kind: "module", Location: locationAt(place.File, v.texts[place.File], 0)}
}

func outsidersMentioning(ctx context.Context, v *View, at spot, covered func(path string) bool) ([]string, error) {
	if !language.Script(at.path) || !configured(v, at.path) {
		return nil, nil
	}
	files, err := outsidersOf(ctx, v, at.path)
	if err != nil {
		return nil, err
	}
	files, err = filesHolding(ctx, v, slices.DeleteFunc(slices.Clone(files), covered), mentions(at.name()), maxMentions+1)
	projects := group(files, func(path string) string { return scriptProject(v, path) })
	if len(files) > maxMentions || len(projects) > maxOtherProjects {
		v.noteGap("Not all tests and other projects that mention %s were looked into. editor_search with wholeWord lists them.", at.name())
	}
	return slices.Concat(projects[:min(len(projects), maxOtherProjects)]...), err
}

// useOf finds a place where a file uses the name for one of the definitions.
func useOf(ctx context.Context, v *View, path, name string, definitions []Location) (spot, bool) {
	const tries = 5
	mapper, err := v.text(ctx, path)
	if err != nil {
		return spot{}, false
	}
	offsets := document.Occurrences(mapper.Text, name)
	for _, offset := range offsets[:min(len(offsets), tries)] {
		use := spot{path: path, text: mapper, offset: offset}
		if own, _ := related(ctx, v, Definition, use); len(own) > 0 && slices.Contains(definitions, own[0]) {
			return use, true
		}
	}
	return spot{}, false
}

// outsidersOf goes by names, since only tsserver could evaluate a tsconfig.json, and VS Code does not let it say.
func outsidersOf(ctx context.Context, v *View, path string) ([]string, error) {
	sources, err := v.sources(ctx)
	if err != nil {
		return nil, err
	}
	// Home is sure to be covered: the project, or where that picks its files, the file's folder directly under it, such as src.
	project := scriptProject(v, path)
	home, selective := project, picksFiles(project)
	if top, _, nested := strings.Cut(path[len(project)+1:], "/"); nested && selective {
		home = filepath.Join(project, top)
	}
	p := v.project()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.outsiders.home != home || p.outsiders.mark != p.listed {
		p.outsiders = outsiders{home: home, mark: p.listed}
		for _, together := range group(sources, filepath.Dir) {
			away := !workspace.Within(home, together[0]) || scriptProject(v, together[0]) != project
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
func staysInItsFile(ctx context.Context, v *View, at spot, uses []Location) bool {
	if !language.Script(at.path) || slices.ContainsFunc(uses, func(use Location) bool { return use.File != at.path || exported(use) }) {
		return false
	}
	symbols, _ := outline(ctx, v, at.path)
	return !slices.ContainsFunc(symbols, func(s Symbol) bool {
		return s.bareName == at.name() && s.Depth > 0 && s.Kind != "variable" && s.Kind != "constant" && s.Kind != "function"
	})
}
