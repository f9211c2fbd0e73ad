package editor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"session-bridge/internal/editor/headless"
	"session-bridge/internal/editor/language"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/editor/tree"
	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
	"session-bridge/internal/workspace"
)

// sync brings the window's servers in step with the disk, and readies our own. It acts once.
func (v *View) sync(ctx context.Context) error {
	if v.fallback != nil {
		return nil
	}
	unsaved, err := v.unsaved(ctx)
	if err != nil {
		return err
	}
	p := v.project()
	if err := p.files.Refresh(ctx); err != nil {
		return err
	}
	if v.window != nil {
		socket := v.window.Identity().Socket
		p.mu.Lock()
		told, opened := p.told[socket], p.opened[socket]
		p.mu.Unlock()
		if changes, mark := p.files.Since(told); len(changes) > 0 {
			if spec, _ := headless.SpecFor(v.settings.Servers, opened); told != 0 && spec.AwaitNew != nil {
				awaitNewFiles(ctx, v, spec, opened, changes)
			}
			if err := v.window.Sync(ctx, changes, told == 0); err != nil {
				return err
			}
			p.mu.Lock()
			p.told[socket] = mark
			p.mu.Unlock()
		}
	}
	v.fallback = &headless.Backend{Pool: &p.servers, Root: v.Workspace.Root, Specs: v.settings.Servers, Files: p.files, Unsaved: unsaved, Listing: v.allFiles}
	return nil
}

// awaitNewFiles lets the window's server for an opened file see new files appear, before the window opens them.
func awaitNewFiles(ctx context.Context, v *View, spec headless.Spec, opened string, changes []tree.Change) {
	for _, change := range changes {
		if !change.New || change.Gone || language.Family(change.Path) != language.Family(opened) || !statedir.Exists(opened) {
			continue
		}
		// VS Code's own watcher tells its servers.
		servers, _ := v.window.Servers(ctx, opened)
		if len(servers) == 0 || servers[0].Info().Merged {
			return
		}
		spec.AwaitNew(ctx, servers[0], change.Path, change.At)
	}
}

// attach opens a file in the editor's servers, or else in one of ours, and returns them. They may still be loading.
func (v *View) attach(ctx context.Context, path string) (servers []lsp.Server, ours bool, err error) {
	if err := v.sync(ctx); err != nil {
		return nil, false, err
	}
	why := ""
	if v.window != nil {
		if servers, err = v.window.Servers(ctx, path); err != nil {
			return nil, false, err
		}
		unseen := v.unseenByWindow(path)
		switch {
		case len(servers) == 0 || (servers[0].Info().Silent && v.installed(path)):
			why = "has no language server for ." + language.Extension(path) + " files"
		case unseen != "" && v.installed(path):
			why = "lacks another editor's unsaved changes in " + v.Workspace.Rel(unseen)
		case servers[0].Info().Merged && v.windowIsNarrower() && v.languageOf(path) != "" && !language.Script(path) && v.installed(path):
			why = "has only part of the workspace open"
		case unseen != "":
			v.noteGap("The language server does not know another editor's unsaved changes in %s.", v.Workspace.Rel(unseen))
			fallthrough
		default:
			v.rememberOpened(path)
			return servers, false, nil
		}
	}
	if servers, err = v.fallback.Servers(ctx, path); err == nil && why != "" {
		v.note("%s %s, so %s answered headless, with the unsaved text.", v.Identity().Name, why, servers[0].Info().Name)
	}
	return servers, true, err
}

// rememberOpened keeps one file through which awaitNewFiles can reach the window's server.
func (v *View) rememberOpened(path string) {
	if spec, _ := headless.SpecFor(v.settings.Servers, path); spec.AwaitNew != nil {
		p, socket := v.project(), v.Identity().Socket
		p.mu.Lock()
		defer p.mu.Unlock()
		if !statedir.Exists(p.opened[socket]) {
			p.opened[socket] = path
		}
	}
}

// windowIsNarrower reports whether the workspace has files outside the window's folder.
func (v *View) windowIsNarrower() bool { return !workspace.Within(v.WindowFolder, v.Workspace.Root) }

// installed reports whether a server of ours could start for the file.
func (v *View) installed(path string) bool {
	spec, ok := headless.SpecFor(v.settings.Servers, path)
	if !ok {
		return false
	}
	_, err := spec.Program()
	return err == nil
}

// servers is attach, once they have loaded the project.
func (v *View) servers(ctx context.Context, path string) (servers []lsp.Server, ours bool, err error) {
	if err := cmp.Or(v.sync(ctx), strategyFor(path).prepare(ctx, v)); err != nil {
		return nil, false, err
	}
	err = whileLoading(ctx, path, func() ([]lsp.Server, error) {
		servers, ours, err = v.attach(ctx, path)
		return servers, err
	})
	for _, server := range servers {
		if info := server.Info(); err == nil && info.Trouble != "" {
			v.troubled, v.unloaded = true, v.unloaded || !info.Degraded
			v.noteGap("This is incomplete, since %s could not load all of the project: %s", info.Name,
				text.Excerpt(oneLine(strings.ReplaceAll(info.Trouble, v.Workspace.Root+"/", "")), 300))
		}
	}
	return servers, ours, err
}

// whileLoading repeats a look-up of a file's servers until none of them is loading.
func whileLoading(ctx context.Context, path string, lookUp func() ([]lsp.Server, error)) error {
	loading := func(server lsp.Server) bool { return strategyFor(path).loading(server.Info()) }
	for {
		if servers, err := lookUp(); err != nil || !slices.ContainsFunc(servers, loading) {
			return err
		} else if err := lsp.Pause(ctx); err != nil {
			return err
		}
	}
}

// server returns the first of a file's servers that has the capability.
func (v *View) server(ctx context.Context, path, capability string) (lsp.Server, error) {
	servers, _, err := v.servers(ctx, path)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, server := range servers {
		if server.Info().Offers(capability) {
			return server, nil
		}
		names = append(names, server.Info().Name)
	}
	return nil, fault.New(fault.Unsupported, "%s has no %s", strings.Join(names, " or "), capability).WithHint("editor_languages says what each language can do.")
}

// withTimeout runs work that waits for language servers. If they stall, that is no error: the answer is incomplete.
func withTimeout(ctx context.Context, v *View, work func(context.Context) error) (complete bool, err error) {
	bounded, cancel := context.WithTimeout(ctx, v.settings.Wait)
	defer cancel()
	if err = work(bounded); bounded.Err() != nil && ctx.Err() == nil {
		v.note("The language server did not finish within %s, so this is incomplete. It may still be loading: ask again.", text.Duration(v.settings.Wait))
		return false, nil
	}
	if err = refused(err, fault.NotFound); v.troubled && fault.Is(err, fault.NotFound) {
		// A server that has not loaded the project can't say that something is not there.
		v.note("%s.", fault.From(err).Message)
		return false, nil
	}
	return err == nil && !v.partial, err
}

// refused gives a server's refusal a code. Other errors pass through.
func refused(err error, code fault.Code) error {
	if refusal, ok := errors.AsType[*lsp.Error](err); ok {
		if refusal.Code == lsp.CodeMethodNotFound {
			return fault.New(fault.Unsupported, "the language server can't do that: %s", oneLine(refusal.Message)).WithHint("A newer version of it may.")
		}
		return fault.New(code, "the language server says: %s", oneLine(refusal.Message)).
			WithHint("code_symbols gives the file's outline, and diagnostics_get its errors.")
	}
	return err
}

func oneLine(message string) string {
	return text.Excerpt(strings.Join(strings.Fields(message), " "), 500)
}
