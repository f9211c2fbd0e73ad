package editor

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"session-bridge/internal/editor/headless"
	"session-bridge/internal/editor/language"
	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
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

func (e *Editor) byLanguage(paths []string) [][]string { return group(paths, e.languageOf) }

// group keeps the order of the paths.
func group(paths []string, key func(path string) string) (groups [][]string) {
	index := map[string]int{}
	for _, path := range paths {
		id := key(path)
		if _, seen := index[id]; !seen {
			index[id], groups = len(groups), append(groups, nil)
		}
		groups[index[id]] = append(groups[index[id]], path)
	}
	return groups
}

// byModule groups Go files by their go.mod, since gopls loads only the modules of open files. Other files stay one group.
func (e *Editor) byModule(files []string) [][]string {
	if !isGo(files[0]) {
		return [][]string{files}
	}
	modules := map[string]string{}
	return group(files, func(path string) string {
		folder := filepath.Dir(path)
		if _, known := modules[folder]; !known {
			modules[folder] = e.folderWith(folder, "go.mod")
		}
		return modules[folder]
	})
}

// folderWith returns the nearest folder of the workspace, from this one up, that has one of the files, or "".
func (e *Editor) folderWith(folder string, names ...string) string {
	for ; e.Workspace.Holds(folder) && folder != "/"; folder = filepath.Dir(folder) {
		if slices.ContainsFunc(names, func(name string) bool { return statedir.Exists(filepath.Join(folder, name)) }) {
			return folder
		}
	}
	return ""
}

// typical picks a file that stands for the others of its language. A test may well lie outside the build.
func typical(files []string) string {
	return files[max(0, slices.IndexFunc(files, func(path string) bool { return !strings.Contains(filepath.Base(path), "test") }))]
}

// missed notes that a language of the workspace went unanswered, unless the error concerns the whole call.
// A server that has failed leaves a gap. A language that has none is beyond what any answer covers.
func (e *Editor) missed(path string, err error) error {
	if !fault.Is(err, fault.Unsupported) && !fault.Is(err, fault.Failed) {
		return err
	}
	failure := fault.From(err)
	e.partial = e.partial || failure.Code == fault.Failed
	e.note("Nothing answers for %s: %s. %s", e.languageOf(path), failure.Message, failure.Hint)
	return nil
}
