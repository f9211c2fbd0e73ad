package editor

import (
	"cmp"
	"context"
	"slices"

	"session-bridge/internal/editor/headless"
	"session-bridge/internal/editor/language"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/fault"
)

// Language says what answers for one of the workspace's languages.
type Language struct {
	Language string `json:"language"`
	Files    int    `json:"files"`
	// Answers is true only if a server has just answered a request.
	Answers bool     `json:"answers"`
	Servers []string `json:"servers"`
	// Headless says that the server is ours, and not the editor's.
	Headless bool `json:"headless"`
	// Features are what the servers declare. VS Code does not say, so there only TypeScript has any.
	Features  []string `json:"features"`
	Formatter string   `json:"formatter"`
	// Unstarted says that the server is installed, and has not been tried.
	Unstarted bool `json:"unstarted,omitempty"`
	// Problem says why nothing answers, and Fix what to do about it.
	Problem string `json:"problem,omitempty"`
	Fix     string `json:"fix,omitempty"`
}

// Languages tries a server for each of the workspace's languages, or for one
// file. Without start, it starts none of ours.
func Languages(ctx context.Context, v *View, file string, start bool) ([]Language, error) {
	var groups [][]string
	if file != "" {
		at, err := openPlace(ctx, v, Place{File: file, Line: 1})
		if err != nil {
			return nil, err
		}
		groups = [][]string{{at.path}}
	} else {
		sources, err := v.sources(ctx)
		if err != nil {
			return nil, err
		}
		groups = v.byLanguage(sources)
	}
	found := []Language{}
	for _, files := range groups {
		next := Language{Language: cmp.Or(v.languageOf(files[0]), language.Extension(files[0])), Files: len(files), Servers: []string{}, Features: []string{}}
		var err error
		switch next.Answers, err = withTimeout(ctx, v, func(ctx context.Context) error { return tryLanguage(ctx, v, representative(files), start, &next) }); {
		case fault.Is(err, fault.Unsupported), fault.Is(err, fault.Failed):
			next.Problem, next.Fix = err.Error(), fault.From(err).Hint
		case err != nil:
			return nil, err
		case next.Unstarted:
			next.Answers = false
		case !next.Answers:
			next.Problem, next.Fix = "the server did not answer in time", "It may still be loading: ask again."
		}
		found = append(found, next)
	}
	slices.SortStableFunc(found, func(a, b Language) int { return b.Files - a.Files })
	return found, nil
}

func tryLanguage(ctx context.Context, v *View, path string, start bool, found *Language) error {
	if spec, ok := headless.SpecFor(v.settings.Servers, path); ok && !start && wouldStart(ctx, v, spec, path) {
		found.Servers, found.Headless, found.Unstarted = []string{spec.Name}, true, true
		if spec.Formats {
			found.Formatter = spec.Name
		}
		return nil
	}
	servers, ours, err := v.attach(ctx, path)
	if err != nil {
		return err
	}
	if info := servers[0].Info(); info.Silent {
		return fault.New(fault.Unsupported, "%s has given no symbol for %s", info.Name, v.Workspace.Rel(path)).WithHint("It may need a language extension, or more time.")
	}
	found.Headless = ours
	for _, server := range servers {
		info := server.Info()
		found.Servers = append(found.Servers, info.Name)
		for _, feature := range []string{"definition", "references", "implementation", "hover", "documentSymbol", "workspaceSymbol", "callHierarchy", "codeAction", "rename"} {
			if info.Offers(feature+"Provider") && !info.Undeclared && !slices.Contains(found.Features, feature) {
				found.Features = append(found.Features, feature)
			}
		}
		if found.Formatter == "" && info.Offers("documentFormattingProvider") {
			found.Formatter = cmp.Or(info.Formatter, info.Name)
		}
	}
	return lsp.AwaitParse(ctx, servers[0], path)
}

// wouldStart reports whether looking up the file's servers would start one of ours.
func wouldStart(ctx context.Context, v *View, spec headless.Spec, path string) bool {
	if !v.installed(path) || v.project().servers.Runs(spec.Name) {
		return false
	} else if v.window == nil {
		return true
	}
	servers, err := v.window.Servers(ctx, path)
	return err == nil && (len(servers) == 0 || servers[0].Info().Silent)
}
