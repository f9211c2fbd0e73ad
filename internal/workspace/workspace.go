// Package workspace decides which files a tool may touch: those inside the
// workspace once links are followed, less the secret ones.
package workspace

import (
	"os"
	"path/filepath"
	"strings"

	"session-bridge/internal/fault"
	"session-bridge/internal/gitdir"
	"session-bridge/internal/text"
)

// Workspace is the folders that tools may reach. Its paths are absolute and free of links.
type Workspace struct {
	// Root is where relative paths start.
	Root string
	// Others are the further folders of an editor window that has several.
	Others []string
}

// Around returns the workspace of a session that has no editor: the git
// worktree that holds the absolute folder, else the folder itself.
func Around(folder string) Workspace {
	folder = Real(folder)
	if root := gitdir.Root(folder); root != "" {
		folder = root
	}
	return Workspace{Root: folder}
}

// Resolve turns a caller's path, absolute or relative to Root, into the real
// path to use. The file need not exist. A path that leaves the workspace or
// names a secret, itself or through a link, fails with fault.Denied.
func (w Workspace) Resolve(file string) (string, error) {
	if file == "" || strings.ContainsRune(file, 0) {
		return "", fault.New(fault.InvalidArgument, "%q is no file name", file).
			WithHint("Give a path that is absolute or relative to %s.", text.Line(w.Root))
	}
	named := w.Abs(file)
	path := Real(named)
	switch {
	case !w.Holds(path):
		return "", fault.New(fault.Denied, "%s is outside the workspace %s", text.Line(file), text.Line(w.Root)).
			WithHint("Name a file inside the workspace. Links that lead out of it don't count.")
	case w.Secret(named), w.Secret(path):
		return "", fault.New(fault.Denied, "%s counts as a secret file", text.Line(file)).
			WithHint("Environment files, keys and secrets/ are never read or changed. Ask the user for what you need.")
	}
	return path, nil
}

// Allows reports whether Resolve accepts the path.
func (w Workspace) Allows(path string) bool {
	_, err := w.Resolve(path)
	return err == nil
}

// Abs makes a path absolute and clean, without looking at the disk.
func (w Workspace) Abs(file string) string {
	if filepath.IsAbs(file) {
		return filepath.Clean(file)
	}
	return filepath.Join(w.Root, file)
}

// Rel shortens a path under Root for display, and leaves others as they are.
func (w Workspace) Rel(path string) string {
	if rel, ok := below(w.Root, path); ok && rel != "" {
		return rel
	}
	return path
}

// Folders returns Root and the others.
func (w Workspace) Folders() []string { return append([]string{w.Root}, w.Others...) }

// Holds reports whether a real path lies in one of the workspace's folders.
func (w Workspace) Holds(path string) bool {
	_, ok := w.inside(path)
	return ok
}

// inside returns the part of path below the first of the folders that holds it.
func (w Workspace) inside(path string) (string, bool) {
	rel, ok := below(w.Root, path)
	for i := 0; !ok && i < len(w.Others); i++ {
		rel, ok = below(w.Others[i], path)
	}
	return rel, ok
}

// Within reports whether path is folder or lies under it. Both are clean and absolute.
func Within(folder, path string) bool {
	_, ok := below(folder, path)
	return ok
}

func below(folder, path string) (string, bool) {
	rest, ok := strings.CutPrefix(path, folder)
	switch {
	case !ok || folder == "":
		return "", false
	case rest == "" || folder == "/":
		return rest, true
	}
	return strings.CutPrefix(rest, "/")
}

// maxLinks ends a loop of links, where the kernel would end it too.
const maxLinks = 40

// Real follows the links in an absolute path as far as it exists. A link whose
// target is missing is followed too, since a write would create that target.
// Where the file system ignores letter case, the result has the case that is stored.
func Real(path string) string {
	links := maxLinks
	return follow(filepath.Clean(path), &links)
}

func follow(path string, links *int) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return asStored(resolved)
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	parent = follow(parent, links)
	path = filepath.Join(parent, filepath.Base(path))
	target, err := os.Readlink(path)
	if err != nil || *links == 0 {
		return path
	}
	*links--
	if !filepath.IsAbs(target) {
		target = filepath.Join(parent, target)
	}
	return follow(filepath.Clean(target), links)
}

// SameFile reports whether two paths are equal, or lead to one file.
func SameFile(a, b string) bool {
	if a == b {
		return true
	}
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
