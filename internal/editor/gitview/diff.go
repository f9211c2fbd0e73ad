package gitview

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/fault"
	"session-bridge/internal/git"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
	"session-bridge/internal/workspace"
)

const maxDiff = 30_000

// DiffQuery says what to compare. The zero value means the worktree against the index.
type DiffQuery struct {
	// Base compares with the commit where HEAD and it parted.
	Base   string
	Staged bool
	// File may also be a folder.
	File string
	// Offset is in bytes of the diff.
	Offset int
}

// Diff is a unified diff of what is on disk or in the index.
type Diff struct {
	Diff  string   `json:"diff"`
	Files []string `json:"files"`
	// Withheld are secret files that have changed too.
	Withheld []string `json:"withheld,omitempty"`
	// Untracked are new files that git has not been told of, and whose text the diff lacks.
	Untracked  []string `json:"untracked,omitempty"`
	Complete   bool     `json:"complete"`
	NextOffset int      `json:"nextOffset,omitempty"`
}

// Diff leaves out the text of secret files.
func (r *Repository) Diff(ctx context.Context, query DiffQuery) (Diff, error) {
	path, err := r.space.Resolve(cmp.Or(query.File, "."))
	if err != nil {
		return Diff{}, err
	} else if !workspace.Within(r.root, path) {
		return Diff{}, fault.New(fault.NotFound, "%s is not in the repository %s", text.Line(query.File), text.Line(r.root)).WithHint("Name a file inside it.")
	}
	args := []string{"diff", "--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", "--submodule=short", "--ignore-submodules=dirty", "--src-prefix=a/", "--dst-prefix=b/"}
	if query.Staged {
		args = append(args, "--cached")
	}
	if query.Base != "" {
		commit, err := r.forkPoint(ctx, query.Base)
		if err != nil {
			return Diff{}, err
		}
		args = append(args, commit)
	}
	scope := []string{"--", r.pathspec("", path)}
	changed, err := r.git(ctx, slices.Concat(args, []string{"--numstat", "--no-renames", "-z"}, scope)...)
	if err != nil {
		return Diff{}, err
	}
	found := Diff{Files: []string{}}
	for record := range strings.SplitSeq(changed, "\x00") {
		fields := strings.SplitN(record, "\t", 3)
		if len(fields) < 3 {
			continue
		} else if file := filepath.Join(r.root, fields[2]); r.space.Secret(file) {
			found.Withheld, scope = append(found.Withheld, file), append(scope, r.pathspec(",exclude", file))
		} else {
			found.Files = append(found.Files, file)
		}
	}
	added, err := r.addUntracked(ctx, query, path, &found)
	if err != nil {
		return Diff{}, err
	}
	if changed == "" && added == "" && query.File != "" {
		if err := r.mustKnow(ctx, query.File, path); err != nil {
			return Diff{}, err
		}
	}
	// A conflict is listed once for each side.
	found.Files, found.Withheld = slices.Compact(found.Files), slices.Compact(found.Withheld)
	diff, err := r.git(ctx, slices.Concat(args, scope)...)
	diff += added
	diff = diff[min(query.Offset, len(diff)):]
	if found.Diff, found.Complete = text.Head(diff, maxDiff), len(diff) <= maxDiff; !found.Complete {
		if whole := strings.LastIndexByte(found.Diff, '\n'); whole >= 0 {
			found.Diff = found.Diff[:whole+1]
		}
		found.NextOffset = query.Offset + len(found.Diff)
	}
	return found, err
}

// addUntracked lists the new files under a path. Changes since a base include their text, which it returns as a diff.
func (r *Repository) addUntracked(ctx context.Context, query DiffQuery, path string, found *Diff) (string, error) {
	if query.Staged {
		return "", nil
	}
	names, err := r.git(ctx, "ls-files", "--others", "--exclude-standard", "-z", "--", r.pathspec("", path))
	var diff strings.Builder
	for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == 0 }) {
		file := filepath.Join(r.root, name)
		switch {
		case query.Base == "" || diff.Len() > git.MaxOutput || ctx.Err() != nil:
			found.Untracked = append(found.Untracked, file)
		case r.space.Secret(file):
			found.Withheld = append(found.Withheld, file)
		default:
			content, err := document.ReadFile(file)
			if err != nil {
				found.Untracked = append(found.Untracked, file)
				continue
			}
			found.Files, name = append(found.Files, file), text.Line(name)
			fmt.Fprintf(&diff, "diff --git a/%s b/%[1]s\nnew file mode 100644\n%s", name, document.NewFileDiff(name, content.Text))
		}
	}
	return diff.String(), cmp.Or(err, ctx.Err())
}

// mustKnow fails for a path that git does not track, whose empty diff would read as unchanged.
func (r *Repository) mustKnow(ctx context.Context, file, path string) error {
	if path == r.space.Root {
		return nil
	} else if tracked, err := r.git(ctx, "ls-files", "--", r.pathspec("", path)); err != nil || tracked != "" {
		return err
	}
	hint := "git_status lists the changed files."
	if statedir.Exists(path) {
		hint = "It is new or ignored. With base=HEAD a new file has a diff, and editor_read gives any file's text."
	}
	return fault.New(fault.NotFound, "git does not track %s", text.Line(file)).WithHint("%s", hint)
}

// forkPoint takes nothing but a commit: an option could write a file, and HEAD:.env would show a secret.
func (r *Repository) forkPoint(ctx context.Context, base string) (string, error) {
	commit, err := r.git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", base+"^{commit}")
	if commit = strings.TrimSpace(commit); err != nil || strings.HasPrefix(commit, "^") {
		return "", fault.New(fault.NotFound, "base %q names no commit", text.Excerpt(base, 100)).WithHint("Give one branch, tag or commit, such as main or HEAD~2.")
	}
	if parted, err := r.git(ctx, "merge-base", "HEAD", commit); err == nil {
		return strings.TrimSpace(parted), nil
	}
	return commit, nil
}
