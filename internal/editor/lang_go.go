package editor

import (
	"context"
	"go/build"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/headless"
	"session-bridge/internal/editor/language"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/editor/tree"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// golang is Go, with gopls.
type golang struct{ standard }

func (golang) server() headless.Spec {
	return headless.Spec{
		Name: "gopls", Command: []string{"gopls"}, Extensions: []string{"go"}, Formats: true, Pulls: true,
		Get: "go install golang.org/x/tools/gopls@latest",
		Setup: func(string, string, []string) (headless.Setup, error) {
			return headless.Setup{Options: lsp.Object{"symbolScope": "workspace", "linksInHover": false}}, nil
		},
	}
}

// gopls holds requests back by itself, and shows a broken go.mod as work that never ends.
func (golang) loading(info lsp.Info) bool { return info.Loading && info.Name != "gopls" }

// gopls loads only the modules of open files.
func (golang) modules(v *View, files []string) [][]string {
	return groupByProject(v, files, "go.mod")
}

// gopls answers even where it was not told to advertise that.
func (g golang) puller(info lsp.Info) puller {
	if info.Name == "gopls" {
		return lsp.Pull
	}
	return g.standard.puller(info)
}

func (golang) modulePusher(info lsp.Info) func(context.Context, lsp.Server, string) error {
	const command = "gopls.diagnose_files"
	if !info.Runs(command) {
		return nil
	}
	return func(ctx context.Context, server lsp.Server, path string) error {
		params := lsp.Object{"command": command, "arguments": []lsp.Object{{"Files": []lsp.URI{lsp.FileURI(path)}}}}
		return lsp.Ask(ctx, server, "workspace/executeCommand", params, new(any))
	}
}

func (golang) traits() traits {
	return traits{mostSymbols: 100, editCommands: []string{"gopls.apply_fix", "gopls.change_signature", "gopls.modify_tags", "gopls.add_test"}}
}

// inBuild holds a file's name and its constraints against this machine, as the go command does.
func (golang) inBuild(v *View, path string) bool {
	machine := build.Default
	machine.OpenFile = func(path string) (io.ReadCloser, error) {
		content, err := latest(v.all, path)
		return io.NopCloser(strings.NewReader(content)), err
	}
	matches, _ := machine.MatchFile(filepath.Split(path))
	return matches && !v.hidden(path) && !strings.Contains("/"+v.Workspace.Rel(path), "/_")
}

// gopls searches one build of the symbol's module.
func (g golang) analysed(_ context.Context, v *View, symbol spot, files []string) []string {
	if len(files) == 0 || v.troubled || !g.inBuild(v, symbol.path) || v.folderWith(filepath.Dir(symbol.path), "go.mod") == "" {
		return nil
	}
	return slices.DeleteFunc(g.modules(v, append([]string{symbol.path}, files...))[0], func(path string) bool { return !g.inBuild(v, path) })
}

// A package may declare a name once for each system.
func (golang) isCounterpart(_ context.Context, _ *View, other, definition Location) bool {
	start := func(l Location) string { return text.Head(l.Text, l.Column) }
	return other.File != definition.File && filepath.Dir(other.File) == filepath.Dir(definition.File) && start(other) == start(definition)
}

func (golang) importers(ctx context.Context, search *importSearch, path string) []string {
	folder := filepath.Dir(path)
	name := filepath.Base(folder)
	if search.repeats(folder) {
		return nil
	} else if file, err := document.ReadFile(filepath.Join(folder, "go.mod")); err == nil {
		name = modfile.ModulePath([]byte(file.Text))
	}
	return append(search.under(ctx, path, folder, false), search.importing(ctx, path, name)...)
}

// gopls finds a build for another system by itself, but none for other tags, and then reports no problem.
func (g golang) noteCaveats(ctx context.Context, v *View, path string, _ bool, _ []backend.Problem) {
	if mapper, err := v.text(ctx, path); err == nil && !g.inBuild(v, path) {
		if _, _, err := askRelation(ctx, v, Definition, spot{path: path, text: mapper}); err != nil && strings.Contains(err.Error(), "no package") {
			v.noteUnbuilt(path)
		}
	}
}

func (golang) changesCode(kind string) bool {
	pages := []string{"doc", "assembly", "freesymbols", "splitPackage", "test", "toggleCompilerOptDetails"}
	return !slices.Contains(pages, strings.TrimPrefix(kind, "source.")) && !strings.HasPrefix(kind, "gopls.")
}

const maxNewPackages = 100

// prepare has gopls load the packages that have appeared on disk
// since it started. It overlooks one that nothing imports until a file of it is opened.
func (golang) prepare(ctx context.Context, v *View) error {
	p, socket := v.project(), v.Identity().Socket
	p.mu.Lock()
	known := p.introduced[socket]
	p.mu.Unlock()
	changes, mark := p.files.Since(known)
	if known == 0 {
		started := p.started
		if v.window != nil {
			started = statedir.ModTime(socket)
		}
		changes = slices.DeleteFunc(changes, func(change tree.Change) bool { return change.At.Before(started) })
	}
	files := oneOfEachNewPackage(changes)
	if len(files) > 0 {
		sources, err := v.sources(ctx)
		if err != nil {
			return err
		}
		files = slices.DeleteFunc(files, func(path string) bool { return !slices.Contains(sources, path) })
	}
	if len(files) > maxNewPackages {
		v.noteGap("More than %d Go packages are new, and gopls may know the rest only after a restart.", maxNewPackages)
	}
	for _, path := range files[:min(len(files), maxNewPackages)] {
		servers, _, err := v.attach(ctx, path)
		if err != nil {
			return err
		}
		params := lsp.About(path)
		params["position"] = document.Position{}
		// Only the loading that comes before the answer matters.
		if _ = lsp.Ask(ctx, servers[0], "textDocument/hover", params, new(any)); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.introduced[socket] = mark
	return nil
}

// oneOfEachNewPackage picks a file from each folder whose Go files are all new.
func oneOfEachNewPackage(changes []tree.Change) (files []string) {
	var fresh []string
	for _, change := range changes {
		if change.New && !change.Gone && isGo(change.Path) {
			fresh = append(fresh, change.Path)
		}
	}
	for _, together := range group(fresh, filepath.Dir) {
		all := slices.DeleteFunc(statedir.Names(filepath.Dir(together[0])), func(name string) bool { return !isGo(name) })
		if len(all) <= len(together) {
			files = append(files, representative(together))
		}
	}
	return files
}

func isGo(path string) bool { return language.Of(path) == "go" }
