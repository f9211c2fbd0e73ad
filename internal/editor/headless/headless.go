// Package headless is the back end for when no editor is open, or the editor has
// no server for a language: the disk, and language servers from PATH.
package headless

import (
	"context"
	"maps"
	"path/filepath"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/editor/tree"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// Backend serves one tool call from a Pool.
type Backend struct {
	Pool  *Pool
	Root  string
	Specs []Spec
	// Files has been refreshed by the caller.
	Files *tree.Tracker
	// Unsaved is an editor's text by path, which the servers get instead of the disk's.
	Unsaved map[string]string
	// Listing gives the files that are not ignored.
	Listing func(context.Context) ([]string, error)

	launches map[string]launch
}

var _ backend.Backend = (*Backend)(nil)

// Open reads files from the disk.
func (b *Backend) Open(_ context.Context, paths []string) ([]backend.Buffer, error) {
	var buffers []backend.Buffer
	for _, path := range paths {
		file, err := document.ReadFile(path)
		if err != nil {
			return nil, err
		}
		buffers = append(buffers, backend.Buffer{Path: path, Text: file.Text})
	}
	return buffers, nil
}

// Servers starts the file's server if need be. Without one it fails with fault.Unsupported.
func (b *Backend) Servers(ctx context.Context, path string) ([]lsp.Server, error) {
	spec, ok := SpecFor(b.Specs, path)
	if !ok {
		return nil, fault.New(fault.Unsupported, "no language server is set up for files such as %s", text.Line(filepath.Base(path))).
			WithHint("To add one, set editor.servers.NAME.command and .extensions with `bridge config`. editor_search and editor_read need none.")
	}
	l, err := b.launchOf(ctx, spec)
	if err != nil {
		return nil, err
	}
	s, err := b.Pool.get(ctx, l, b.Files)
	if err != nil {
		return nil, err
	}
	s.sync(ctx, b.Files, b.Unsaved, []string{path})
	return []lsp.Server{s}, nil
}

// launchOf looks at the project once a call.
func (b *Backend) launchOf(ctx context.Context, spec Spec) (launch, error) {
	if l, known := b.launches[spec.Name]; known {
		return l, nil
	}
	files, err := b.Listing(ctx)
	if err != nil {
		return launch{}, err
	}
	l, err := spec.launch(b.Root, files)
	if b.launches == nil {
		b.launches = map[string]launch{}
	}
	if err == nil {
		b.launches[spec.Name] = l
	}
	return l, err
}

// Problems returns what the running servers have pushed.
func (b *Backend) Problems(_ context.Context, path string) (problems []backend.Problem, _ error) {
	for _, s := range b.Pool.running() {
		s.mu.Lock()
		pushed := maps.Clone(s.pushed)
		s.mu.Unlock()
		for file, push := range pushed {
			for _, diagnostic := range push.diagnostics {
				if path == "" || file == path {
					problems = append(problems, backend.Problem{Path: file, Owner: s.spec.Name, Unit: document.UTF16, Diagnostic: diagnostic})
				}
			}
		}
	}
	return problems, nil
}
