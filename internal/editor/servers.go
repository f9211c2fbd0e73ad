package editor

import (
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

// catchUp brings the window's servers in step with the disk, and readies our own. It acts once.
func (e *Editor) catchUp(ctx context.Context) error {
	if e.fallback != nil || e.editorOnly {
		return nil
	}
	unsaved, err := e.unsaved(ctx)
	if err != nil {
		return err
	}
	p := e.project()
	if err := p.files.Refresh(ctx); err != nil {
		return err
	}
	if e.window != nil {
		socket := e.window.Identity().Socket
		p.mu.Lock()
		told := p.told[socket]
		p.mu.Unlock()
		if changes, mark := p.files.Since(told); len(changes) > 0 {
			if err := e.window.Sync(ctx, changes, told == 0); err != nil {
				return err
			}
			p.mu.Lock()
			p.told[socket] = mark
			p.mu.Unlock()
		}
	}
	e.fallback = &headless.Backend{Pool: &p.servers, Root: e.Workspace.Root, Specs: e.settings.Servers, Idle: e.settings.Idle, Files: p.files, Unsaved: unsaved}
	return nil
}

// lookUp returns the editor's servers for a file, or else one of ours. They may still be loading.
func (e *Editor) lookUp(ctx context.Context, path string) (servers []lsp.Server, ours bool, err error) {
	if err := e.catchUp(ctx); err != nil {
		return nil, false, err
	}
	if isGo(path) {
		if err := e.introduceGoPackages(ctx); err != nil {
			return nil, false, err
		}
	}
	if e.window != nil {
		servers, err = e.window.Servers(ctx, path)
		if err != nil || e.editorOnly || (len(servers) > 0 && (!servers[0].Info().Silent || !e.installed(path))) {
			return servers, false, err
		}
	}
	if servers, err = e.fallback.Servers(ctx, path); err == nil && e.window != nil {
		e.note("%s has no language server for .%s files, so %s answered headless, with the editor's unsaved text.",
			e.Identity().Name, language.Extension(path), servers[0].Info().Name)
	}
	return servers, true, err
}

// installed reports whether a server of ours could start for the file.
func (e *Editor) installed(path string) bool {
	spec, ok := headless.SpecFor(e.settings.Servers, path)
	if !ok {
		return false
	}
	_, err := spec.Program()
	return err == nil
}

// servers is lookUp, once they have loaded the project.
func (e *Editor) servers(ctx context.Context, path string) (servers []lsp.Server, ours bool, err error) {
	loading := func(server lsp.Server) bool {
		// gopls holds requests back by itself, and shows a broken go.mod as work that never ends.
		info := server.Info()
		return info.Loading && info.Name != "gopls"
	}
	for {
		if servers, ours, err = e.lookUp(ctx, path); err != nil || !slices.ContainsFunc(servers, loading) {
			return servers, ours, err
		}
		if err := lsp.Pause(ctx); err != nil {
			return nil, false, err
		}
	}
}

// server returns the first of a file's servers that has the capability.
func (e *Editor) server(ctx context.Context, path, capability string) (lsp.Server, error) {
	servers, _, err := e.servers(ctx, path)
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

// patiently runs work that waits for language servers. If they stall, that is no error: the answer is incomplete.
func (e *Editor) patiently(ctx context.Context, work func(context.Context) error) (complete bool, err error) {
	bounded, cancel := context.WithTimeout(ctx, e.settings.Patience)
	defer cancel()
	if err = work(bounded); bounded.Err() != nil && ctx.Err() == nil {
		e.note("The language server did not finish within %s, so this is incomplete. It may still be loading: ask again.", text.Duration(e.settings.Patience))
		return false, nil
	}
	return err == nil && !e.partial, refused(err, fault.NotFound)
}

// refused gives a server's refusal a code. Other errors pass through.
func refused(err error, code fault.Code) error {
	if refusal, ok := errors.AsType[*lsp.Error](err); ok {
		return fault.New(code, "the language server says: %s", text.Excerpt(strings.Join(strings.Fields(refusal.Message), " "), 500)).
			WithHint("code_symbols gives the file's outline, and diagnostics_get its errors.")
	}
	return err
}
