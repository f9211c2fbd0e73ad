// Package tree lists a workspace's files, and notices which of them change.
package tree

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"session-bridge/internal/statedir"
)

// Filter says which files a walk leaves out, beside those in a .gitignore.
type Filter struct {
	// Excludes are globs for files and folders, relative to the walk's root.
	Excludes []string
	// UserIgnoreFile is the user's own list for git.
	UserIgnoreFile string
}

// TooComplex reports whether matching a glob could take long. The matcher tries
// every combination of alternatives, and can't be interrupted.
func TooComplex(glob string) bool {
	const maxLength, maxCombinations = 2000, 1024
	// Each open brace has a level: the combinations of its finished alternatives, and of its current one.
	type level struct{ finished, current int }
	levels := []level{{0, 1}}
	for i := 0; i < len(glob) && len(glob) <= maxLength; i++ {
		switch top := &levels[len(levels)-1]; {
		case glob[i] == '\\':
			i++
		case glob[i] == '{':
			levels = append(levels, level{0, 1})
		case glob[i] == ',' && len(levels) > 1:
			*top = level{top.finished + top.current, 1}
		case glob[i] == '}' && len(levels) > 1:
			levels = levels[:len(levels)-1]
			if levels[len(levels)-1].current *= top.finished + top.current; levels[len(levels)-1].current > maxCombinations {
				return true
			}
		case glob[i] == '[':
			// Braces and commas mean nothing in a class, so one that has any would upset the count.
			if class, _, _ := strings.Cut(glob[i:], "]"); strings.ContainsAny(class, "{},") && strings.Count(glob, "{") > 2 {
				return true
			}
		}
	}
	return len(glob) > maxLength
}

// excluded reports whether a glob names the path, which is relative to the root.
func (f Filter) excluded(rel string) bool {
	return slices.ContainsFunc(f.Excludes, func(glob string) bool { return doublestar.MatchUnvalidated(glob, rel) })
}

// Walk returns the regular files under root in order of name. It follows no
// link, and enters neither .git nor another worktree.
func Walk(ctx context.Context, root string, filter Filter) (files []string, err error) {
	var walk func(folder, rel string, ignored rules)
	walk = func(folder, rel string, ignored rules) {
		entries, _ := os.ReadDir(folder)
		if ctx.Err() != nil || (folder != root && otherWorktree(folder, entries)) {
			return
		}
		ignored = ignored.within(folder, entries)
		for _, entry := range entries {
			path := filepath.Join(folder, entry.Name())
			switch {
			case entry.Name() == ".git", filter.excluded(rel + entry.Name()), ignored.ignore(path, entry.IsDir()):
			case entry.IsDir():
				walk(path, rel+entry.Name()+"/", ignored)
			case entry.Type().IsRegular():
				files = append(files, path)
			}
		}
	}
	walk(root, "", rulesAbove(root, filter.UserIgnoreFile))
	return files, ctx.Err()
}

// LinkedWorktree reports whether a folder is the root of a second checkout. A submodule is none.
func LinkedWorktree(folder string) bool {
	link, _ := statedir.ReadFile(filepath.Join(folder, ".git"), 4096)
	return filepath.Base(filepath.Dir(strings.TrimSpace(string(link)))) == "worktrees"
}

func otherWorktree(folder string, entries []os.DirEntry) bool {
	return has(entries, ".git") && LinkedWorktree(folder)
}
