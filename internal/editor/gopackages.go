package editor

import (
	"context"
	"path/filepath"
	"slices"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/language"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/editor/tree"
	"session-bridge/internal/statedir"
)

// introduceGoPackages has gopls load the packages that have appeared on disk
// since it started. It overlooks one that nothing imports until a file of it is opened.
func (e *Editor) introduceGoPackages(ctx context.Context) error {
	if e.introducing || e.editorOnly {
		return nil
	}
	e.introducing = true
	defer func() { e.introducing = false }()
	p, socket := e.project(), e.Identity().Socket
	p.mu.Lock()
	known := p.introduced[socket]
	p.mu.Unlock()
	changes, mark := p.files.Since(known)
	if known == 0 {
		started := p.started
		if e.window != nil {
			started = statedir.ModTime(socket)
		}
		changes = slices.DeleteFunc(changes, func(change tree.Change) bool { return change.At.Before(started) })
	}
	files := oneOfEachNewPackage(changes)
	if len(files) > 0 {
		sources, err := e.sources(ctx)
		if err != nil {
			return err
		}
		files = slices.DeleteFunc(files, func(path string) bool { return !slices.Contains(sources, path) })
	}
	if len(files) > maxMentions {
		e.noteGap("More than %d Go packages are new, and gopls may know the rest only after a restart.", maxMentions)
	}
	for _, path := range files[:min(len(files), maxMentions)] {
		servers, _, err := e.lookUp(ctx, path)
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
			files = append(files, typical(together))
		}
	}
	return files
}

func isGo(path string) bool { return language.Of(path) == "go" }
