package merge

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"session-bridge/internal/git"
	"session-bridge/internal/gitdir"
	"session-bridge/internal/statedir"
	"session-bridge/internal/workspace"
)

// The bounds of a Snapshot.
const (
	// MaxChanges and MaxTotalSize are for the uncommitted files of one worktree, and MaxFileSize for each of them.
	MaxChanges   = 2000
	MaxTotalSize = 64 << 20
	MaxFileSize  = 8 << 20
)

// markerSize is that of conflict markers. No file's own text is likely to have a line of just so many equals signs.
const markerSize = 37

// Scratch is a repository that borrows the objects of a real one, and has none of its programs: no merge driver, filter
// or hook. It is safe for concurrent use.
type Scratch struct {
	dir    string
	runner git.Runner
	serial atomic.Int32
}

// NewScratch makes one that merges as the opened worktree would, by its attributes and its settings for renames.
// head is any commit of it. The caller closes the Scratch.
//
// It lies in the state folder, where a sweep removes one that a killed process has left. Only where that can't be
// written, as in a sandbox, is it in the system's temporary folder.
func NewScratch(state statedir.Dir, worktree git.Runner, head string) (*Scratch, error) {
	dir, err := os.MkdirTemp(state.Temp(), "merge-")
	if err != nil {
		dir, err = os.MkdirTemp("", "bridge-merge-")
	}
	if err != nil {
		return nil, err
	}
	common := gitdir.Common(worktree.Root)
	attributes, _ := statedir.ReadFile(filepath.Join(common, "info", "attributes"), 1<<20)
	files := map[string]string{
		"HEAD":                    "ref: refs/heads/none\n",
		"objects/info/alternates": quote(filepath.Join(common, "objects")) + "\n",
		"info/attributes":         fmt.Sprintf("%s\n* conflict-marker-size=%d\n", attributes, markerSize),
	}
	if len(head) == 64 {
		files["config"] = "[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n"
	}
	err = os.Mkdir(filepath.Join(dir, "refs"), 0o700)
	for name, content := range files {
		path := filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
	}
	s := &Scratch{dir: dir, runner: quick(git.ForObjects(worktree.Root)).Set("fastimport.unpackLimit", "0").
		Env("GIT_DIR="+dir, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_SHALLOW_FILE="+filepath.Join(common, "shallow"))}
	for _, key := range []string{"merge.renames", "merge.renamelimit", "merge.directoryrenames", "diff.renames", "diff.renamelimit", "core.attributesfile"} {
		if value, set := worktree.Config[key]; set {
			s.runner = s.runner.Set(key, value)
		}
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// quick spares git the care that lasting objects need.
func quick(runner git.Runner) git.Runner {
	return runner.Set("core.fsync", "none").Set("core.compression", "0").Set("core.looseCompression", "0")
}

// Close removes the Scratch.
func (s *Scratch) Close() { _ = os.RemoveAll(s.dir) }

// Snapshot is a worktree's head with its uncommitted changes.
type Snapshot struct {
	Head string
	// Skipped are the changed files that it lacks, with the reason for each.
	Skipped map[string]string

	entries map[string]Entry
	// partial says that only the entries count, which then include files that are as in the head.
	partial bool
}

// Why a changed file is not merged.
const (
	SecretFile = "it is a secret file"
	largeFile  = "it is too large"
	tooMany    = "its worktree has too many uncommitted files"
)

// Snapshot reads changes of the opened worktree as `git add` would, line ends included. A file counts as it is on disk,
// or as it is staged if only that differs from the head.
func (s *Scratch) Snapshot(ctx context.Context, worktree git.Runner, head string, changes []Change) (*Snapshot, error) {
	snapshot := &Snapshot{Head: head, Skipped: map[string]string{}, entries: map[string]Entry{}}
	var toRead []Change
	room := int64(MaxTotalSize)
	// Status lists untracked files last, so those are the first to go past the limit.
	for i, change := range changes {
		path := filepath.Join(worktree.Root, change.Path)
		var size int64
		if info, err := os.Lstat(path); err == nil {
			size = info.Size()
		}
		switch {
		case workspace.Workspace{Root: worktree.Root}.Secret(path):
			snapshot.Skipped[change.Path] = SecretFile
		case i >= MaxChanges:
			snapshot.Skipped[change.Path] = tooMany
		case !change.Unstaged && !change.Untracked:
			snapshot.entries[change.Path] = change.index
		case !change.onDisk:
			snapshot.entries[change.Path] = Entry{}
		case size > MaxFileSize:
			snapshot.Skipped[change.Path] = largeFile
		case size > room:
			snapshot.Skipped[change.Path] = tooMany
		default:
			toRead, room = append(toRead, change), room-size
		}
	}
	read, err := s.read(ctx, worktree, toRead)
	for _, change := range toRead {
		if snapshot.entries[change.Path] = read[change.Path]; read[change.Path] == change.head && change.index != (Entry{}) {
			snapshot.entries[change.Path] = change.index
		}
	}
	return snapshot, err
}

// SnapshotOf is Snapshot for a few files alone. Two such merge more quickly, whatever else their branches have changed.
func (s *Scratch) SnapshotOf(ctx context.Context, worktree git.Runner, head string, files []string) (*Snapshot, error) {
	changes, err := statusOf(ctx, worktree, head, files)
	if err != nil {
		return nil, err
	}
	snapshot, err := s.Snapshot(ctx, worktree, head, changes)
	snapshot.partial = true
	return snapshot, err
}

// read adds files to an index of their own. That starts with their real entries, which decide about line ends and modes.
func (s *Scratch) read(ctx context.Context, worktree git.Runner, changes []Change) (map[string]Entry, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	index := filepath.Join(s.dir, fmt.Sprint("index", s.serial.Add(1)))
	runner := quick(worktree).Env("GIT_INDEX_FILE="+index, "GIT_OBJECT_DIRECTORY="+filepath.Join(s.dir, "objects")).
		Set("core.splitIndex", "false").Set("core.sparseCheckout", "false").Set("core.safecrlf", "false").Set("core.ignoreStat", "false")
	args, paths := []string{"update-index", "--add", "--remove", "--replace"}, []string(nil)
	for _, change := range changes {
		if paths = append(paths, change.Path); change.index != (Entry{}) {
			args = append(args, "--cacheinfo", change.index.Mode+","+change.index.ID+","+change.Path)
		}
	}
	if _, err := runner.Input(git.Records(paths)).Run(ctx, append(args, "-z", "--stdin")...); err != nil {
		return nil, err
	}
	listed, err := runner.Run(ctx, "ls-files", "--stage", "-z")
	entries := map[string]Entry{}
	for _, record := range git.Fields(listed) {
		entry, _, path := parseStaged(record)
		entries[path] = entry
	}
	return entries, err
}

// parseStaged reads "MODE ID STAGE\tPATH".
func parseStaged(record string) (entry Entry, stage int, path string) {
	fields, path, _ := strings.Cut(record, "\t")
	_, _ = fmt.Sscan(fields, &entry.Mode, &entry.ID, &stage)
	return entry, stage, path
}

// commit gives each side of the pairs a commit, in one process.
func (s *Scratch) commit(ctx context.Context, pairs []*Pair) error {
	type draft struct {
		snapshot *Snapshot
		parent   string
	}
	var drafts []draft
	var script strings.Builder
	for _, pair := range pairs {
		for i, side := range pair.Sides {
			if pair.commits[i] = side.Head; len(side.entries) > 0 && !slices.Contains(drafts, draft{side, pair.parent(i)}) {
				drafts = append(drafts, draft{side, pair.parent(i)})
				side.writeCommit(&script, len(drafts), pair.parent(i))
			}
		}
	}
	if drafts == nil {
		return nil
	}
	output, err := s.runner.Input(script.String()).Run(ctx, "fast-import", "--quiet", "--date-format=now")
	commits := strings.Fields(output)
	if err != nil {
		return err
	} else if len(commits) != len(drafts) {
		return errors.New("git fast-import did not name its commits")
	}
	for _, pair := range pairs {
		for i, side := range pair.Sides {
			if made := slices.Index(drafts, draft{side, pair.parent(i)}); made >= 0 {
				pair.commits[i] = commits[made]
			}
		}
	}
	return nil
}

// writeCommit has `git fast-import` put the entries on top of a parent, and print the new commit's id.
func (s *Snapshot) writeCommit(script *strings.Builder, mark int, parent string) {
	fmt.Fprintf(script, "commit refs/heads/%d\nmark :%[1]d\ncommitter bridge <> now\ndata 0\nfrom %s\n", mark, parent)
	// Deletions come first, since a file may have made way for a folder of its name.
	var additions []string
	for path, entry := range s.entries {
		if entry == (Entry{}) {
			fmt.Fprintf(script, "D %s\n", quote(path))
		} else {
			additions = append(additions, fmt.Sprintf("M %s %s %s\n", entry.Mode, entry.ID, quote(path)))
		}
	}
	slices.Sort(additions)
	fmt.Fprintf(script, "%s\nget-mark :%d\n", strings.Join(additions, ""), mark)
}

// quote writes a path as git reads a quoted one.
func quote(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(path) + `"`
}
