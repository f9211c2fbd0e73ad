package editor

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"session-bridge/internal/editor/headless"
	"session-bridge/internal/editor/language"
	"session-bridge/internal/editor/tree"
	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
	"session-bridge/internal/workspace"
)

// listing is the workspace's files as of a mark, sorted. Nobody changes its lists.
type listing struct {
	mark tree.Mark
	// all are the files that are not ignored, vendored or test data.
	all []string
	// sources are those that a server might answer for, outside hidden folders.
	sources []string
}

// list walks the workspace again only once a file has come or gone.
func (v *View) list(ctx context.Context) (listing, error) {
	if err := v.sync(ctx); err != nil {
		return listing{}, err
	}
	p := v.project()
	p.mu.Lock()
	defer p.mu.Unlock()
	changes, mark := p.files.Since(p.listing.mark)
	if slices.ContainsFunc(changes, func(c tree.Change) bool { return c.New || c.Gone || filepath.Base(c.Path) == ".gitignore" }) {
		all, err := v.walk(ctx, []string{"**/vendor", "**/testdata"})
		if err != nil {
			return listing{}, err
		}
		slices.Sort(all)
		sources := slices.DeleteFunc(slices.Clone(all), func(path string) bool { return v.languageOf(path) == "" || v.hidden(path) })
		p.listing = listing{all: all, sources: sources}
	}
	p.listing.mark = mark
	return p.listing, nil
}

func (v *View) sources(ctx context.Context) ([]string, error) {
	files, err := v.list(ctx)
	return files.sources, err
}

func (v *View) allFiles(ctx context.Context) ([]string, error) {
	files, err := v.list(ctx)
	return files.all, err
}

// hidden reports whether a file's name, or that of a folder of the workspace above it, starts with a dot.
func (v *View) hidden(path string) bool {
	return slices.ContainsFunc(v.Workspace.Folders(), func(folder string) bool {
		return workspace.Within(folder, path) && strings.Contains(path[len(folder):], "/.")
	})
}

// named picks the files that have one of the names.
func named(files []string, names ...string) (found []string) {
	for _, path := range files {
		if slices.Contains(names, path[strings.LastIndexByte(path, '/')+1:]) {
			found = append(found, path)
		}
	}
	return found
}

// languageOf also knows the extensions of the user's own servers.
func (v *View) languageOf(path string) string {
	if id := language.Of(path); id != "" {
		return strings.TrimSuffix(id, "react")
	}
	if _, ok := headless.SpecFor(v.settings.Servers, path); ok {
		return language.Extension(path)
	}
	return ""
}

func (v *View) byLanguage(paths []string) [][]string { return group(paths, v.languageOf) }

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

// groupByProject groups files by the nearest folder above them that has one of the named files.
func groupByProject(v *View, files []string, names ...string) [][]string {
	projects := map[string]string{}
	return group(files, func(path string) string {
		folder := filepath.Dir(path)
		if _, known := projects[folder]; !known {
			projects[folder] = v.folderWith(folder, names...)
		}
		return projects[folder]
	})
}

// folderWith returns the nearest folder of the workspace, from this one up, that has one of the files, or "".
func (v *View) folderWith(folder string, names ...string) string {
	for ; v.Workspace.Holds(folder) && folder != "/"; folder = filepath.Dir(folder) {
		if slices.ContainsFunc(names, func(name string) bool { return statedir.Exists(filepath.Join(folder, name)) }) {
			return folder
		}
	}
	return ""
}

// representative picks a file that stands for the others of its language. A test may well lie outside the build.
func representative(files []string) string {
	return files[max(0, slices.IndexFunc(files, func(path string) bool { return !strings.Contains(filepath.Base(path), "test") }))]
}

// noteUnanswered notes that a language of the workspace went unanswered, unless the error concerns the whole call.
// A server that has failed leaves a gap. A language that has none is beyond what any answer covers.
func noteUnanswered(v *View, path string, err error) error {
	if !fault.Is(err, fault.Unsupported) && !fault.Is(err, fault.Failed) {
		return err
	}
	failure := fault.From(err)
	v.partial = v.partial || failure.Code == fault.Failed
	v.note("Nothing answers for %s: %s. %s", v.languageOf(path), failure.Message, failure.Hint)
	return nil
}
