package sources

import (
	"cmp"
	"context"
	"io/fs"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
	"session-bridge/internal/workspace"
)

const (
	// A search for a source looks at no more than listedFiles names, and reads no more than readFiles of that name.
	listedFiles = 300_000
	readFiles   = 200
	keptPaths   = 10_000
)

// A file is a source as the workspace has it now. Its path is empty if it is not there.
type file struct{ path, content string }

// files finds sources in a workspace. A map names a source relative to the web
// root or to a bundler's folder, either of which can lie anywhere in the workspace.
type files struct {
	workspace.Workspace
	cache *Cache
	found map[*source]file
	// byName has the workspace's paths by their last part, once they were needed.
	byName map[string][]string
}

func (f *files) find(ctx context.Context, s *source) file {
	found, ok := f.found[s]
	if !ok {
		found = f.search(ctx, s)
		f.found[s] = found
		f.cache.rememberPath(s.url, found.path)
	}
	return found
}

// search prefers a file with the source's content, and then the one whose path ends most like
// the source's. Without equal content, one path must end in the other. It never picks among equals.
func (f *files) search(ctx context.Context, s *source) file {
	address, _, _ := strings.Cut(s.url, "?")
	if plain, err := url.PathUnescape(address); err == nil {
		address = plain
	}
	if _, afterScheme, ok := strings.Cut(address, "://"); ok {
		_, address, _ = strings.Cut(afterScheme, "/")
	}
	address = path.Clean("/" + strings.TrimPrefix(strings.ReplaceAll(address, `\`, "/"), "@fs/"))
	for _, likely := range []string{f.cache.knownPath(s.url), address[1:], f.Rel(address)} {
		if candidate := f.read(likely); sameText(candidate.content, s.content) {
			return candidate
		}
	}
	named := slices.Clone(f.named(ctx, path.Base(address)))
	slices.SortFunc(named, func(a, b string) int { return cmp.Compare(sharedEnd(b, address), sharedEnd(a, address)) })
	var equal, nested []file
	for _, name := range named[:min(len(named), readFiles)] {
		switch candidate := f.read(name); {
		case candidate.path == "":
		case sameText(candidate.content, s.content):
			equal = append(equal, candidate)
		case strings.HasSuffix("/"+name, address), strings.HasSuffix(address, "/"+name):
			nested = append(nested, candidate)
		}
	}
	if len(equal) == 0 {
		equal = nested
	}
	if len(equal) == 1 || (len(equal) > 1 && sharedEnd(equal[0].path, address) > sharedEnd(equal[1].path, address)) {
		return equal[0]
	}
	// A file that was edited since it was found is still that file.
	return f.read(f.cache.knownPath(s.url))
}

// read gives nothing for a file that the workspace's rules refuse.
func (f *files) read(name string) file {
	resolved, err := f.Resolve(name)
	if err != nil {
		return file{}
	}
	data, err := statedir.ReadFile(resolved, MaxBytes)
	if err != nil {
		return file{}
	}
	return file{f.Rel(resolved), string(text.FromFile(data))}
}

func (f *files) named(ctx context.Context, name string) []string {
	if f.byName != nil {
		return f.byName[name]
	}
	f.byName = map[string][]string{}
	listed := 0
	_ = filepath.WalkDir(f.Root, func(path string, entry fs.DirEntry, err error) error {
		switch listed++; {
		case listed > listedFiles || ctx.Err() != nil:
			return filepath.SkipAll
		case err != nil, path == f.Root:
		case !entry.IsDir():
			f.byName[entry.Name()] = append(f.byName[entry.Name()], f.Rel(path))
		case entry.Name() == "node_modules", strings.HasPrefix(entry.Name(), "."):
			return filepath.SkipDir
		}
		return nil
	})
	return f.byName[name]
}

// sharedEnd counts the parts in which two paths end alike.
func sharedEnd(a, b string) (parts int) {
	for a != "." && b != "/" && path.Base(a) == path.Base(b) {
		a, b, parts = path.Dir(a), path.Dir(b), parts+1
	}
	return parts
}

// sameText ignores line ends and a byte order mark, which bundlers may drop. No text equals an empty one.
func sameText(a, b string) bool {
	plain := func(s string) string { return strings.ReplaceAll(strings.TrimPrefix(s, "\ufeff"), "\r\n", "\n") }
	return a != "" && plain(a) == plain(b)
}

func (c *Cache) knownPath(source string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.paths[source]
}

func (c *Cache) rememberPath(source, path string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.paths == nil || len(c.paths) >= keptPaths {
		c.paths = map[string]string{}
	}
	c.paths[source] = path
}

// differs reports whether a line of the file is no longer the one that the page runs.
func (f file) differs(at location) bool {
	return lineOf(f.content, at.line) != lineOf(strings.TrimPrefix(at.content, "\ufeff"), at.line)
}
