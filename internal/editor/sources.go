package editor

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"session-bridge/internal/editor/headless"
	"session-bridge/internal/editor/language"
	"session-bridge/internal/fault"
)

// sources lists, sorted, the files that are not ignored and that a server might
// answer for. The caller must not change the list.
func (e *Editor) sources(ctx context.Context) ([]string, error) {
	if err := e.catchUp(ctx); err != nil {
		return nil, err
	}
	p := e.project()
	p.mu.Lock()
	defer p.mu.Unlock()
	if changes, mark := p.files.Since(p.listed); len(changes) > 0 {
		files, err := e.walk(ctx, []string{"**/.*", "**/vendor", "**/testdata"})
		if err != nil {
			return nil, err
		}
		slices.Sort(files)
		p.listing, p.listed = slices.DeleteFunc(files, func(path string) bool { return e.languageOf(path) == "" }), mark
	}
	return p.listing, nil
}

// languageOf also knows the extensions of the user's own servers.
func (e *Editor) languageOf(path string) string {
	if id := language.Of(path); id != "" {
		return strings.TrimSuffix(id, "react")
	}
	if _, ok := headless.SpecFor(e.settings.Servers, path); ok {
		return language.Extension(path)
	}
	return ""
}

// byLanguage groups paths, keeping their order.
func (e *Editor) byLanguage(paths []string) (groups [][]string) {
	index := map[string]int{}
	for _, path := range paths {
		id := e.languageOf(path)
		if _, seen := index[id]; !seen {
			index[id], groups = len(groups), append(groups, nil)
		}
		groups[index[id]] = append(groups[index[id]], path)
	}
	return groups
}

// typical picks a file that stands for the others of its language. A test may well lie outside the build.
func typical(files []string) string {
	return files[max(0, slices.IndexFunc(files, func(path string) bool { return !strings.Contains(filepath.Base(path), "test") }))]
}

// missed notes that a language of the workspace went unanswered, unless the error concerns the whole call.
func (e *Editor) missed(path string, err error) error {
	if !fault.Is(err, fault.Unsupported) && !fault.Is(err, fault.Failed) {
		return err
	}
	failure := fault.From(err)
	e.note("Nothing answers for %s: %s. %s", e.languageOf(path), failure.Message, failure.Hint)
	return nil
}
