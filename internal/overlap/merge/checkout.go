// Package merge has git merge what two worktrees hold now, committed or not. It changes nothing in their repository:
// all that git writes goes to a scratch one.
package merge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"session-bridge/internal/git"
	"session-bridge/internal/gitdir"
)

// Entry is a file's mode and object id. It is empty for a file that is not there.
type Entry struct{ Mode, ID string }

func entryOf(mode, id string) Entry {
	if mode == "000000" {
		return Entry{}
	}
	return Entry{mode, id}
}

// Head returns the commit that a worktree has checked out. It fails for one that can't be merged as it is now.
func Head(ctx context.Context, root string) (string, error) {
	if unfinished := gitdir.Unfinished(root); unfinished != "" {
		return "", fmt.Errorf("a %s is in progress", unfinished)
	} else if head := gitdir.Head(root); head != "" {
		return head, nil
	}
	head, born, err := git.ForObjects(root).Test(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
	if err == nil && !born {
		err = errors.New("its branch has no commit yet")
	}
	return strings.TrimSpace(head), err
}

// Bases returns the merge bases of two commits. There is none if their histories are unrelated.
func Bases(ctx context.Context, root, a, b string) ([]string, error) {
	if a == b {
		return []string{a}, nil
	}
	output, _, err := git.ForObjects(root).Test(ctx, "merge-base", "--all", a, b)
	return strings.Fields(output), err
}

// Diff is how one commit's files differ from another's.
type Diff struct {
	// From has each file that was changed or added, with the name that it had before.
	From map[string]string
	// To has each file that was changed or deleted, with the name that it has now, or "".
	To map[string]string
}

// Touches reports whether a file of that name was changed, added, deleted or renamed.
func (d Diff) Touches(path string) bool {
	_, now := d.From[path]
	_, before := d.To[path]
	return now || before
}

// Diffs compares each pair of commits, the older first, in one process. With renames it looks for those.
func Diffs(ctx context.Context, runner git.Runner, renames bool, pairs ...[2]string) ([]Diff, error) {
	var input strings.Builder
	for _, pair := range pairs {
		input.WriteString(pair[1] + " " + pair[0] + "\n")
	}
	args := []string{"diff-tree", "--stdin", "--always", "-r", "-z", "--name-status", "--no-renames"}
	if renames {
		args[len(args)-1] = "--find-renames"
	}
	output, err := runner.Input(input.String()).Run(ctx, args...)
	var diffs []Diff
	for fields := git.Fields(output); len(fields) > 0; {
		// Each diff begins with its commit's id, which is longer than any status.
		if len(fields[0]) >= 40 {
			diffs, fields = append(diffs, Diff{map[string]string{}, map[string]string{}}), fields[1:]
		} else if len(diffs) > 0 && len(fields) > 1 {
			fields = diffs[len(diffs)-1].add(fields)
		} else {
			break
		}
	}
	if err == nil && len(diffs) != len(pairs) {
		err = errors.New("git diff-tree could not read a commit")
	}
	return diffs, err
}

// add reads one change from the fields, and returns the rest of them.
func (d Diff) add(fields []string) []string {
	switch status, path := fields[0], fields[1]; {
	case strings.HasPrefix(status, "R") && len(fields) > 2:
		d.From[fields[2]], d.To[path] = path, fields[2]
		return fields[3:]
	case status == "A":
		d.From[path] = path
	case status == "D":
		d.To[path] = ""
	default:
		d.From[path], d.To[path] = path, path
	}
	return fields[2:]
}

// Object is what git holds under a name such as COMMIT:PATH. It is empty if there is none.
type Object struct{ ID, Type, Content string }

// Objects looks up names in one process, and with contents reads them. A name with a line break finds nothing.
func Objects(ctx context.Context, runner git.Runner, contents bool, names []string) (map[string]Object, error) {
	names = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool { return strings.ContainsAny(name, "\r\n") })
	objects := map[string]Object{}
	if len(names) == 0 {
		return objects, nil
	}
	mode := "--batch-check"
	if contents {
		mode = "--batch"
	}
	output, err := runner.Input(strings.Join(names, "\n")+"\n").Run(ctx, "cat-file", "--buffer", mode)
	for _, name := range names {
		var header string
		var object Object
		var size int
		if header, output, _ = strings.Cut(output, "\n"); header == name+" missing" {
			continue
		} else if _, err := fmt.Sscan(header, &object.ID, &object.Type, &size); err != nil {
			continue
		} else if contents && size < len(output) {
			object.Content, output = output[:size], output[size+1:]
		}
		objects[name] = object
	}
	return objects, err
}
