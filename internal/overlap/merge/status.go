package merge

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/git"
	"session-bridge/internal/gitdir"
	"session-bridge/internal/statedir"
)

// This file lists a worktree's uncommitted changes.

// Change is one file that `git status` lists.
type Change struct {
	// Path is from the worktree's root.
	Path                        string
	Staged, Unstaged, Untracked bool

	head, index Entry
	onDisk      bool
}

// Status lists the uncommitted changes that the pathspecs match, or without any all of them. A rename is two changes.
func Status(ctx context.Context, runner git.Runner, pathspecs ...string) ([]Change, error) {
	// Looking inside a submodule would run that one's filters.
	args := []string{"status", "--porcelain=v2", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty", "-z", "--"}
	output, err := runner.Run(ctx, append(args, pathspecs...)...)
	var changes []Change
	listed := map[string]int{}
	for _, record := range git.Fields(output) {
		change, valid := parseChange(record)
		if earlier, again := listed[change.Path]; again {
			// A file that was taken out of the index is listed as deleted, and as untracked.
			changes[earlier].Untracked, changes[earlier].onDisk = true, true
		} else if valid {
			listed[change.Path], changes = len(changes), append(changes, change)
		}
	}
	clearFilteredOnly(ctx, runner, changes)
	return slices.DeleteFunc(changes, func(c Change) bool { return !c.Staged && !c.Unstaged && !c.Untracked }), err
}

func parseChange(record string) (Change, bool) {
	kind, rest, _ := strings.Cut(record, " ")
	switch kind {
	case "?":
		// A folder is another repository, such as a worktree inside this one.
		return Change{Path: rest, Untracked: true, onDisk: true}, !strings.HasSuffix(rest, "/")
	case "1":
		if f := strings.SplitN(rest, " ", 8); len(f) == 8 && len(f[0]) == 2 {
			return Change{
				Path: f[7], Staged: f[0][0] != '.', Unstaged: f[0][1] != '.',
				head: entryOf(f[2], f[5]), index: entryOf(f[3], f[6]), onDisk: f[4] != "000000",
			}, true
		}
	case "u":
		if f := strings.SplitN(rest, " ", 10); len(f) == 10 {
			ours := entryOf(f[3], f[7])
			return Change{Path: f[9], Staged: true, Unstaged: true, head: ours, index: ours, onDisk: f[5] != "000000"}, true
		}
	}
	return Change{}, false
}

// Literally returns pathspecs that match just those paths from the worktree's root.
func Literally(paths []string) (pathspecs []string) {
	for _, path := range paths {
		pathspecs = append(pathspecs, ":(top,literal)"+path)
	}
	return pathspecs
}

// statusOf is Status for a few files, which it lists even if they are unchanged. In a large repository it takes half the
// time, since `git status` goes through the whole index several times.
func statusOf(ctx context.Context, runner git.Runner, head string, files []string) ([]Change, error) {
	changes, byPath := make([]Change, len(files)), map[string]*Change{}
	for i, file := range files {
		_, err := os.Lstat(filepath.Join(runner.Root, file))
		changes[i], byPath[file] = Change{Path: file, onDisk: err == nil}, &changes[i]
	}
	committed, err := runner.Run(ctx, append([]string{"ls-tree", "-z", head, "--"}, Literally(files)...)...)
	if err != nil {
		return nil, err
	}
	for _, record := range git.Fields(committed) {
		// A record is "MODE TYPE ID\tPATH".
		fields, path, _ := strings.Cut(record, "\t")
		if f := strings.Fields(fields); len(f) == 3 && f[1] != "tree" && byPath[path] != nil {
			byPath[path].head = Entry{f[0], f[2]}
		}
	}
	args := []string{"ls-files", "-z", "-t", "--stage", "--cached", "--modified", "--others", "--exclude-standard", "--"}
	listed, err := runner.Run(ctx, append(args, Literally(files)...)...)
	for _, record := range git.Fields(listed) {
		tag, rest, _ := strings.Cut(record, " ")
		if change := byPath[rest]; tag == "?" && change != nil {
			change.Untracked = true
		} else if entry, stage, path := parseStaged(rest); byPath[path] != nil {
			// A file that a merge has left unresolved has several stages, of which the second is ours.
			if change = byPath[path]; stage == 0 || stage == 2 {
				change.index = entry
			}
			change.Unstaged = change.Unstaged || tag == "C" || stage > 0
		}
	}
	clearFilteredOnly(ctx, runner, changes)
	return changes, err
}

// recordedStat matches a file in what `git ls-files --debug -z` prints, with its time of modification and its size.
const recordedStat = `([^\x00]+)\x00 +ctime: .*\n +mtime: (\d+:\d+)\n.*\n.*\n +size: (\d+).*\n`

// clearFilteredOnly takes back Unstaged for the files that look changed only because their filter, such as Git LFS, is
// not run. Git reads a file again if it is of the same second as the index, as are many in a new worktree.
func clearFilteredOnly(ctx context.Context, runner git.Runner, changes []Change) {
	if !runner.HasFilters {
		return
	}
	indexed, stats := statedir.ModTime(gitdir.Index(runner.Root)), map[string]string{}
	for _, change := range changes {
		info, err := os.Lstat(filepath.Join(runner.Root, change.Path))
		if change.Unstaged && err == nil && !info.ModTime().After(indexed) && !info.ModTime().Before(indexed.Truncate(time.Second)) {
			stats[change.Path] = fmt.Sprintf("%d:%d %d", info.ModTime().Unix(), info.ModTime().Nanosecond(), uint32(info.Size()))
		}
	}
	if len(stats) == 0 {
		return
	}
	runner.Dir = runner.Root
	listed, _ := runner.Run(ctx, "ls-files", "--debug", "-z", "--", ":(exclude,attr:!filter)")
	untouched := map[string]bool{}
	for _, match := range regexp.MustCompile(recordedStat).FindAllStringSubmatch(listed, -1) {
		untouched[match[1]] = stats[match[1]] == match[2]+" "+match[3]
	}
	for i := range changes {
		changes[i].Unstaged = changes[i].Unstaged && !untouched[changes[i].Path]
	}
}
