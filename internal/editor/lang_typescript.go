package editor

import (
	"cmp"
	"context"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/semver"
	"golang.org/x/sync/semaphore"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/headless"
	"session-bridge/internal/editor/language"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
	"session-bridge/internal/workspace"
)

// typescript is TypeScript and JavaScript, with tsserver behind typescript-language-server or VS Code.
type typescript struct{ standard }

const tsserverCommand = "typescript.tsserverRequest"

func (typescript) server() headless.Spec {
	return headless.Spec{
		Name: "typescript-language-server", Command: []string{"typescript-language-server", "--stdio"},
		Extensions: []string{"ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"}, Formats: true, Pulls: true,
		Get:   "npm install -g typescript-language-server typescript@6",
		Setup: typeScriptSetup, AwaitNew: awaitNewScript,
	}
}

// typeScriptSetup pins the TypeScript that was installed with the server,
// which would otherwise run the one in the project's node_modules.
func typeScriptSetup(program, root string, files []string) (headless.Setup, error) {
	library := ownTypeScript(program, root)
	if library == "" {
		return headless.Setup{}, fault.New(fault.Unsupported, "typescript-language-server has no TypeScript beside it, and a project's own copy is never run").
			WithHint("To get it: npm install -g typescript@6")
	}
	setup := headless.Setup{Options: lsp.Object{
		"disableAutomaticTypingAcquisition": true,
		// The syntax server would answer from one file while the project loads.
		"tsserver": lsp.Object{"path": workspace.Real(filepath.Join(library, "lib", "tsserver.js")), "useSyntaxServer": "never"},
	}}
	// tsserver watches these too, but takes seconds to act on a change.
	for _, path := range files {
		if !strings.HasSuffix(path, ".json") {
			continue
		} else if name := filepath.Base(path); name == "package.json" {
			packages := filepath.Join(filepath.Dir(path), "node_modules")
			setup.Inputs = append(setup.Inputs, path, packages, filepath.Join(packages, "@types"), filepath.Join(packages, ".package-lock.json"))
		} else if strings.HasPrefix(name, "tsconfig") || strings.HasPrefix(name, "jsconfig") {
			setup.Inputs = append(setup.Inputs, path, filepath.Join(filepath.Dir(path), "node_modules"))
		}
	}
	return setup, nil
}

// ownTypeScript returns the folder of the TypeScript beside the server's program, or else beside tsc.
func ownTypeScript(program, root string) string {
	beside := func(near string) string {
		for folder := workspace.Real(near); near != "" && folder != "/"; folder = filepath.Dir(folder) {
			library := filepath.Join(folder, "node_modules", "typescript")
			projects := workspace.Within(root, library) && !workspace.Within(root, near)
			if !projects && statedir.Exists(filepath.Join(library, "lib", "tsserver.js")) && statedir.Exists(filepath.Join(library, "package.json")) {
				return library
			}
		}
		return ""
	}
	if library := beside(program); library != "" {
		return library
	}
	compiler, _ := exec.LookPath("tsc")
	return beside(compiler)
}

type npmPackage struct{ Name, Version string }

func readPackage(folder string) (p npmPackage) {
	file, _ := document.ReadFile(workspace.Real(filepath.Join(folder, "package.json")))
	_ = json.Unmarshal([]byte(file.Text), &p)
	return p
}

// noteCaveats says which TypeScript answered, if the project has another.
func (typescript) noteCaveats(_ context.Context, v *View, path string, ours bool, _ []backend.Problem) {
	const installed = "node_modules/typescript"
	folder := v.folderWith(filepath.Dir(path), installed)
	if !ours || folder == "" {
		return
	}
	spec, _ := headless.SpecFor(v.settings.Servers, path)
	program, _ := spec.Program()
	used, wanted := readPackage(ownTypeScript(program, v.Workspace.Root)).Version, readPackage(filepath.Join(folder, installed)).Version
	if used != "" && semver.MajorMinor("v"+used) != semver.MajorMinor("v"+wanted) {
		v.note("TypeScript %s answered. The project's own is %s, whose tsc may find other errors.", used, text.Excerpt(wanted, 40))
	}
}

func (typescript) traits() traits {
	return traits{editCommands: []string{"_typescript.applyRefactoring"}}
}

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

// reloading lets the files that are checked side by side share one reload.
var reloading = semaphore.NewWeighted(1)

// pullTypeScript has tsserver load its projects again if it has missed a file's return, which it never makes up for.
func pullTypeScript(ctx context.Context, server lsp.Server, path string) ([]lsp.Kept[lsp.Diagnostic], error) {
	missed := func(d lsp.Kept[lsp.Diagnostic]) bool { return missesModule(path, d.Value) }
	found, err := askTypeScript(ctx, server, path)
	if err != nil || !slices.ContainsFunc(found, missed) {
		return found, err
	}
	if err := reloading.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer reloading.Release(1)
	if found, err = askTypeScript(ctx, server, path); err != nil || !slices.ContainsFunc(found, missed) {
		return found, err
	}
	params := lsp.Object{"command": tsserverCommand, "arguments": []any{"reloadProjects", lsp.Object{}}}
	if err := lsp.Ask(ctx, server, "workspace/executeCommand", params, new(any)); lsp.UnlessRefused(err) != nil {
		return nil, err
	}
	return askTypeScript(ctx, server, path)
}

// missesModule reports whether a diagnostic calls a module missing whose file is there.
func missesModule(importer string, d lsp.Diagnostic) bool {
	_, module, _ := strings.Cut(string(d.Message), "Cannot find module '")
	module, _, _ = strings.Cut(module, "'")
	return strings.HasPrefix(module, ".") && slices.ContainsFunc([]string{".ts", ".tsx", "/index.ts"}, func(end string) bool {
		return statedir.Exists(filepath.Join(filepath.Dir(importer), strings.TrimSuffix(module, ".js")+end))
	})
}

func askTypeScript(ctx context.Context, server lsp.Server, path string) (found []lsp.Kept[lsp.Diagnostic], err error) {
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

// Asked at the use of an import, TypeScript would only give that file an alias, or break the import.
func (typescript) renameFrom(ctx context.Context, v *View, use spot) (spot, error) {
	return declarationOf(ctx, v, use)
}

// analysed asks tsserver for the files of the symbol's project. VS Code does not pass that question on.
func (typescript) analysed(ctx context.Context, v *View, symbol spot, files []string) []string {
	if len(files) <= manyFiles {
		return nil
	}
	server, err := v.server(ctx, symbol.path, "referencesProvider")
	var response struct{ Body struct{ FileNames []string } }
	params := lsp.Object{"command": tsserverCommand, "arguments": []any{"projectInfo", lsp.Object{"file": symbol.path, "needFileNameList": true}}}
	if err != nil || server.Info().Merged || lsp.Ask(ctx, server, "workspace/executeCommand", params, &response) != nil {
		return nil
	}
	slices.Sort(response.Body.FileNames)
	// Another package of the same project may still import the built copy.
	return slices.DeleteFunc(groupByProject(v, append([]string{symbol.path}, files...), "package.json")[0], func(path string) bool {
		_, loaded := slices.BinarySearch(response.Body.FileNames, path)
		return !loaded
	})
}

// limitFiles bounds the projects too, since each can take a gigabyte.
func (t typescript) limitFiles(v *View, files []string) []string {
	const mostProjects = 6
	projects := groupByProject(v, files, "tsconfig.json", "jsconfig.json")
	return t.standard.limitFiles(v, slices.Concat(projects[:min(len(projects), mostProjects)]...))
}

// Other packages may know a symbol only from its package's build, which has no way back to the source.
func (typescript) isCounterpart(ctx context.Context, v *View, other, definition Location) bool {
	sources, _ := v.sources(ctx)
	_, written := slices.BinarySearch(sources, other.File)
	if other.File == definition.File || (written && !declaresOnly(other.File) && !declaresOnly(definition.File)) {
		return false
	}
	own, theirs := packageOf(v, definition.File), packageOf(v, other.File)
	return own != "" && theirs != "" && (own == theirs || (readPackage(own).Name != "" && readPackage(own).Name == readPackage(theirs).Name))
}

func declaresOnly(path string) bool { return strings.Contains(filepath.Base(path), ".d.") }

func packageOf(v *View, path string) string { return v.folderWith(filepath.Dir(path), "package.json") }

func (t typescript) importers(ctx context.Context, search *importSearch, path string) []string {
	files := t.standard.importers(ctx, search, path)
	if folder := packageOf(search.View, path); folder != "" && !search.repeats(folder) && readPackage(folder).Name != "" {
		files = append(files, search.importing(ctx, path, readPackage(folder).Name)...)
	}
	if declaresOnly(path) {
		// Its names may be global.
		files = append(files, search.under(ctx, path, cmp.Or(search.folderWith(filepath.Dir(path), "tsconfig.json"), filepath.Dir(path)), true)...)
	}
	return files
}

// In JavaScript, tsserver checks only the syntax unless it is told otherwise.
func (typescript) typeChecked(ctx context.Context, v *View, path string) bool {
	if strings.HasPrefix(language.Of(path), "typescript") {
		return true
	} else if mapper, err := v.text(ctx, path); err == nil && strings.Contains(mapper.Text, "@ts-check") {
		return true
	}
	folder := v.folderWith(filepath.Dir(path), "tsconfig.json", "jsconfig.json")
	return folder != "" && slices.ContainsFunc([]string{"tsconfig.json", "jsconfig.json"}, func(name string) bool {
		config, _ := document.ReadFile(filepath.Join(folder, name))
		return strings.Contains(config.Text, `"checkJs"`) || strings.Contains(config.Text, `"extends"`)
	})
}
