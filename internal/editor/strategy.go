package editor

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/headless"
	"session-bridge/internal/editor/language"
	"session-bridge/internal/editor/lsp"
)

// strategy is what is particular to one language and its server. Each embeds standard, and overrides what it must.
type strategy interface {
	// server says how to run the language's server. Read tools start it without
	// approval, so it is set up to run no program of the project's.
	server() headless.Spec
	traits() traits
	// prepare runs before each question about a file of the language.
	prepare(ctx context.Context, v *View) error
	// loading reports whether the server would answer from part of the project.
	loading(info lsp.Info) bool
	// modules, if it returns any, groups files so that opening one makes the server load its whole group.
	modules(v *View, files []string) [][]string
	// analysed picks the files that the server is sure to have searched for the references of a symbol.
	analysed(ctx context.Context, v *View, symbol spot, files []string) []string
	// limitFiles picks as many files as one question may open.
	limitFiles(v *View, files []string) []string
	// isCounterpart reports whether a declaration may be another's built copy, or its counterpart in another build.
	isCounterpart(ctx context.Context, v *View, other, definition Location) bool
	// importers lists the files that may depend directly on a file.
	importers(ctx context.Context, search *importSearch, path string) []string
	// typeChecked reports whether a change elsewhere can give a file an error.
	typeChecked(ctx context.Context, v *View, path string) bool
	// inBuild reports whether the server checks a file together with its module.
	inBuild(v *View, path string) bool
	// noteCaveats notes what the problems that a server has found in a file don't show.
	noteCaveats(ctx context.Context, v *View, path string, ours bool, problems []backend.Problem)
	// renameFrom returns the place from which the server renames a name everywhere.
	renameFrom(ctx context.Context, v *View, at spot) (spot, error)
	// puller returns the way to ask a server for a file's diagnostics, or nil if it only pushes them.
	puller(info lsp.Info) puller
	// modulePusher returns the way to have a server push the diagnostics of a file's whole module, or nil.
	modulePusher(info lsp.Info) func(ctx context.Context, server lsp.Server, path string) error
	// changesCode reports whether a kind of code action does more than open a page or a setting.
	changesCode(kind string) bool
}

// traits are the plain ways in which a server departs from the others.
type traits struct {
	// knowsOnlyOpenFiles says that it has no index of the project.
	knowsOnlyOpenFiles bool
	// checksOnlyOpenFiles says that it finds no problem in a file that is not open.
	checksOnlyOpenFiles bool
	// renamesOnlyProject says that a rename leaves out references outside the project's configuration.
	renamesOnlyProject bool
	// tooManyFiles is part of its refusal of a rename that is sound, but large.
	tooManyFiles string
	// querySuffix makes a search by name cover every kind of symbol, and mostSymbols is where it cuts the answer.
	querySuffix string
	mostSymbols int
	// errorCodes are those of its warnings that stop a build all the same.
	errorCodes []string
	// unresolvedToken is its type of semantic token for a name that it can't resolve, if it has no error for some of those.
	// inactiveCode is the code of its diagnostic for code that the build leaves out, where nothing resolves.
	unresolvedToken, inactiveCode string
	// editCommands are its commands that change nothing by themselves, and only ask for edits.
	editCommands []string
}

type puller func(ctx context.Context, server lsp.Server, path string) ([]lsp.Kept[lsp.Diagnostic], error)

// strategies has the languages that work without settings, by their family.
var strategies = map[string]strategy{
	"go": golang{}, "script": typescript{}, "python": python{}, "rust": rust{}, "cpp": clang{},
}

func strategyFor(path string) strategy {
	return cmp.Or(strategies[language.Family(path)], strategy(standard{}))
}

// Servers returns the user's own language servers, followed by the known ones.
func Servers(own map[string]headless.Spec) []headless.Spec {
	var known []headless.Spec
	for _, s := range strategies {
		known = append(known, s.server())
	}
	return headless.Specs(known, own)
}

// standard assumes no more of a server than the protocol says.
type standard struct{}

func (standard) server() headless.Spec                { return headless.Spec{} }
func (standard) prepare(context.Context, *View) error { return nil }
func (standard) loading(info lsp.Info) bool           { return info.Loading }
func (standard) modules(*View, []string) [][]string   { return nil }
func (standard) traits() traits                       { return traits{} }
func (standard) inBuild(*View, string) bool           { return true }
func (standard) changesCode(string) bool              { return true }

func (standard) renameFrom(_ context.Context, _ *View, at spot) (spot, error) { return at, nil }

func (standard) modulePusher(lsp.Info) func(context.Context, lsp.Server, string) error { return nil }

func (standard) puller(info lsp.Info) puller {
	if info.Offers("diagnosticProvider") {
		return lsp.Pull
	}
	return nil
}

func (standard) analysed(context.Context, *View, spot, []string) []string { return nil }

func (standard) limitFiles(_ *View, files []string) []string {
	return files[:min(len(files), maxOpened)]
}

func (standard) isCounterpart(context.Context, *View, Location, Location) bool { return false }

func (standard) typeChecked(context.Context, *View, string) bool { return true }

func (standard) noteCaveats(context.Context, *View, string, bool, []backend.Problem) {}

func (standard) importers(ctx context.Context, search *importSearch, path string) []string {
	files := search.importing(ctx, path, moduleName(path))
	if name, _, _ := strings.Cut(filepath.Base(path), "."); name != moduleName(path) {
		// A folder's own module can be imported from within by dots alone.
		files = append(files, search.under(ctx, path, filepath.Dir(path), true)...)
	}
	return files
}

// manyFiles is how many files are looked into sooner than finding out whether the server has analysed them.
const manyFiles = 20
