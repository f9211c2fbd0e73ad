package tree

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/gitdir"
	"session-bridge/internal/workspace"
)

// rule is one line of a .gitignore.
type rule struct {
	// base is the folder that the line speaks of, with its final slash.
	base, pattern               string
	anchored, foldersOnly, keep bool
}

// rules are in rising order of precedence.
type rules []rule

// rulesAbove returns what holds for a folder before its own .gitignore is read.
func rulesAbove(folder, userIgnoreFile string) rules {
	root := gitdir.Root(folder)
	if root == "" {
		return nil
	}
	found := rules(nil).with(root, userIgnoreFile).with(root, filepath.Join(root, ".git", "info", "exclude"))
	for above := root; above != folder; {
		found = found.with(above, filepath.Join(above, ".gitignore"))
		next, _, _ := strings.Cut(strings.TrimPrefix(folder[len(above):], "/"), "/")
		above = filepath.Join(above, next)
	}
	return found
}

// with adds the rules in a file, if it exists.
func (r rules) with(base, file string) rules {
	source, err := document.ReadFile(workspace.Real(file))
	if err != nil {
		return r
	}
	r = slices.Clip(r)
	// Braces mean alternatives to the matcher, and nothing to git.
	literalBraces := strings.NewReplacer("{", `\{`, "}", `\}`)
	for line := range strings.Lines(source.Text) {
		if line = strings.TrimRight(line, " \r\n"); line == "" || line[0] == '#' {
			continue
		} else if strings.HasSuffix(line, `\`) {
			line += " "
		}
		next := rule{base: strings.TrimSuffix(base, "/") + "/"}
		line, next.keep = strings.CutPrefix(line, "!")
		line, next.foldersOnly = strings.CutSuffix(line, "/")
		next.anchored = strings.Contains(line, "/")
		if strings.HasSuffix(line, "/**") {
			line += "/*" // It means all inside, and not the folder itself.
		}
		next.pattern = literalBraces.Replace(strings.TrimPrefix(line, "/"))
		r = append(r, next)
	}
	return r
}

func (r rules) ignore(path string, folder bool) bool {
	name := filepath.Base(path)
	for _, rule := range slices.Backward(r) {
		subject := name
		if rule.anchored {
			subject = strings.TrimPrefix(path, rule.base)
		}
		if (folder || !rule.foldersOnly) && doublestar.MatchUnvalidated(rule.pattern, subject) {
			return !rule.keep
		}
	}
	return false
}

// within adds a folder's own .gitignore, if its entries show one.
func (r rules) within(folder string, entries []os.DirEntry) rules {
	if has(entries, ".gitignore") {
		return r.with(folder, filepath.Join(folder, ".gitignore"))
	}
	return r
}

func has(sorted []os.DirEntry, name string) bool {
	_, found := slices.BinarySearchFunc(sorted, name, func(entry os.DirEntry, name string) int { return strings.Compare(entry.Name(), name) })
	return found
}
