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
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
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
		told := p.told[socket]
		p.mu.Unlock()
		if changes, mark := p.files.Since(told); len(changes) > 0 {
			if err := v.window.Sync(ctx, changes, told == 0); err != nil {
				return err
			}
			p.mu.Lock()
			p.told[socket] = mark
			p.mu.Unlock()
		}
	}
	v.fallback = &headless.Backend{Pool: &p.servers, Root: v.Workspace.Root, Specs: v.settings.Servers, Files: p.files, Unsaved: unsaved}
	return nil
}

// attach opens a file in the editor's servers, or else in one of ours, and returns them. They may still be loading.
func (v *View) attach(ctx context.Context, path string) (servers []lsp.Server, ours bool, err error) {
	if err := v.sync(ctx); err != nil {
		return nil, false, err
	}
	if v.window != nil {
		servers, err = v.window.Servers(ctx, path)
		if err != nil || (len(servers) > 0 && (!servers[0].Info().Silent || !v.installed(path))) {
			return servers, false, err
		}
	}
	if servers, err = v.fallback.Servers(ctx, path); err == nil && v.window != nil {
		v.note("%s has no language server for .%s files, so %s answered headless, with the editor's unsaved text.",
			v.Identity().Name, language.Extension(path), servers[0].Info().Name)
	}
	return servers, true, err
}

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
	return err == nil && !v.partial, refused(err, fault.NotFound)
}

// refused gives a server's refusal a code. Other errors pass through.
func refused(err error, code fault.Code) error {
	if refusal, ok := errors.AsType[*lsp.Error](err); ok {
		return fault.New(code, "the language server says: %s", text.Excerpt(strings.Join(strings.Fields(refusal.Message), " "), 500)).
			WithHint("code_symbols gives the file's outline, and diagnostics_get its errors.")
	}
	return err
}
