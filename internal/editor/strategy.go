package editor

import (
	"cmp"
	"context"

	"session-bridge/internal/editor/headless"
	"session-bridge/internal/editor/language"
	"session-bridge/internal/editor/lsp"
)

// strategy is what is particular to one language and its server. Each embeds standard, and overrides what it must.
type strategy interface {
	// server says how to run the language's server. Read tools start it without
	// approval, so it is set up to run no program of the project's.
	server() headless.Spec
	// prepare runs before each question about a file of the language.
	prepare(ctx context.Context, v *View) error
	// loading reports whether the server would answer from part of the project.
	loading(info lsp.Info) bool
	// modules, if it returns any, groups files so that opening one makes the server load its whole group.
	modules(v *View, files []string) [][]string
	// openUsers opens the files that may use a name, where the server would not look into them otherwise.
	openUsers(ctx context.Context, v *View, at spot, forRename bool) error
	// renameFrom returns the place from which the server renames a name everywhere.
	renameFrom(ctx context.Context, v *View, at spot) (spot, error)
	// puller returns the way to ask a server for a file's diagnostics, or nil if it only pushes them.
	puller(info lsp.Info) puller
	// modulePusher returns the way to have a server push the diagnostics of a file's whole module, or nil.
	modulePusher(info lsp.Info) func(ctx context.Context, server lsp.Server, path string) error
	// editCommands are the server's commands that change nothing by themselves, and only ask for edits.
	editCommands() []string
	// changesCode reports whether a kind of code action does more than open a page or a setting.
	changesCode(kind string) bool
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
func (standard) editCommands() []string               { return nil }
func (standard) changesCode(string) bool              { return true }

func (standard) renameFrom(_ context.Context, _ *View, at spot) (spot, error) { return at, nil }

func (standard) modulePusher(lsp.Info) func(context.Context, lsp.Server, string) error { return nil }

func (standard) puller(info lsp.Info) puller {
	if info.Offers("diagnosticProvider") {
		return lsp.Pull
	}
	return nil
}

func (standard) openUsers(ctx context.Context, v *View, at spot, _ bool) error {
	if v.window != nil || strategyFor(at.path).modules(v, []string{at.path}) != nil {
		return nil
	}
	files, err := openMentions(ctx, v, at, true)
	for _, path := range files {
		var servers []lsp.Server
		if servers, _, err = v.attach(ctx, path); err == nil {
			err = lsp.AwaitParse(ctx, servers[0], path)
		}
		if err != nil {
			break
		}
	}
	return err
}
