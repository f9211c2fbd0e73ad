package overlap

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/git"
	"session-bridge/internal/gitdir"
	"session-bridge/internal/overlap/merge"
	"session-bridge/internal/statedir"
	"session-bridge/internal/workspace"
)

// checkout is one worktree, with what git has said of it during this event.
type checkout struct {
	root string
	// sessions are those that work in it.
	sessions []Session

	head   string
	runner *git.Runner
	// changes are all of its uncommitted ones, as of listed. That is zero until they have been read.
	changes []merge.Change
	listed  time.Time
}

func (t *Tracker) live() []Session {
	if t.sessions == nil {
		t.sessions = t.Sessions()
		slices.SortFunc(t.sessions, func(a, b Session) int { return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.ID, b.ID)) })
	}
	return t.sessions
}

// session returns an empty one for an id that is not live.
func (t *Tracker) session(id string) Session {
	if i := slices.IndexFunc(t.live(), func(s Session) bool { return s.ID == id }); i >= 0 {
		return t.sessions[i]
	}
	return Session{}
}

func (t *Tracker) withoutMe(sessions []Session) []Session {
	return slices.DeleteFunc(slices.Clone(sessions), func(s Session) bool { return s.ID == t.Me })
}

// sees reports whether the reader of a result may learn of a session's files.
func (t *Tracker) sees(s Session) bool { return t.ForPerson || s.SharesFiles || s.ID == t.Me }

// checkout returns the worktree with that root.
func (t *Tracker) checkout(root string) *checkout {
	if t.checkouts == nil {
		t.placeSessions()
	}
	if t.checkouts[root] == nil {
		t.checkouts[root] = &checkout{root: root}
	}
	return t.checkouts[root]
}

// placeSessions puts each session in the checkout of its folder, and in any other in which it has uncommitted changes.
func (t *Tracker) placeSessions() {
	t.checkouts = map[string]*checkout{}
	for _, s := range t.live() {
		roots := slices.Collect(maps.Keys(t.record(s.ID).Claims))
		if filepath.IsAbs(s.Folder) && statedir.Exists(s.Folder) {
			roots = append(roots, gitdir.Root(workspace.Real(s.Folder)))
		}
		for _, root := range distinct(roots) {
			if root != "" && statedir.Exists(filepath.Join(root, ".git")) {
				t.checkout(root).sessions = append(t.checkout(root).sessions, s)
			}
		}
	}
}

// family returns the checkouts that have sessions and belong to the same repository as root, by their roots.
func (t *Tracker) family(root string) (family []*checkout) {
	t.checkout(root)
	repository := gitdir.Repository(root)
	for _, other := range slices.Sorted(maps.Keys(t.checkouts)) {
		if c := t.checkouts[other]; len(c.sessions) > 0 && (other == root || gitdir.Repository(other) == repository) {
			family = append(family, c)
		}
	}
	return family
}

// alone reports whether no other session works in the repository. It starts no process.
func (t *Tracker) alone(root string) bool {
	return !slices.ContainsFunc(t.family(root), func(c *checkout) bool { return len(t.withoutMe(c.sessions)) > 0 })
}

// authors returns those of a checkout's sessions that are known to have changed a file, or for want of any all of them.
func (t *Tracker) authors(c *checkout, file string) []Session {
	for _, changed := range []func(Session) bool{
		func(s Session) bool { return t.record(s.ID).Claims[c.root][file] != nil },
		func(s Session) bool { return t.Wrote(s.ID, filepath.Join(c.root, file)) },
	} {
		if found := slices.DeleteFunc(slices.Clone(c.sessions), func(s Session) bool { return !changed(s) }); len(found) > 0 {
			return found
		}
	}
	return c.sessions
}

func (c *checkout) git(ctx context.Context) (git.Runner, error) {
	if c.runner == nil {
		runner, err := git.Open(ctx, c.root)
		if err != nil {
			return runner, err
		}
		c.runner = &runner
	}
	return *c.runner, nil
}

// mostPathspecs is how many files git is asked about by name. For more, listing all is as quick.
const mostPathspecs = 50

// status lists the uncommitted changes of those files, or for nil of all.
func (c *checkout) status(ctx context.Context, files []string) ([]merge.Change, error) {
	runner, err := c.git(ctx)
	switch began := time.Now(); {
	case err != nil:
		return nil, err
	case c.listed.IsZero() && files != nil && len(files) <= mostPathspecs:
		return merge.Status(ctx, runner, merge.Literally(files)...)
	case c.listed.IsZero():
		if c.changes, err = merge.Status(ctx, runner); err != nil {
			return nil, err
		}
		c.listed = began
	}
	if files == nil {
		return c.changes, nil
	}
	wanted := setOf(files)
	return slices.DeleteFunc(slices.Clone(c.changes), func(change merge.Change) bool { return !wanted[change.Path] }), nil
}

// jumpedFrom reports whether the head has moved by more than one plain commit, as in a merge or a rebase. The merge bases
// may then have moved too, so that any file can conflict.
func (c *checkout) jumpedFrom(ctx context.Context, earlier string) bool {
	head := gitdir.Head(c.root)
	if head == earlier || head == "" {
		return false
	}
	parents, _ := git.ForObjects(c.root).Run(ctx, "rev-parse", head+"^@")
	return strings.TrimSpace(parents) != earlier
}

// changedSince lists the files in which the head differs from an earlier one. It lists none if that can't be told.
func (c *checkout) changedSince(ctx context.Context, earlier string) []string {
	head := gitdir.Head(c.root)
	if head == earlier || head == "" || earlier == "" {
		return nil
	}
	diffs, err := merge.Diffs(ctx, git.ForObjects(c.root), false, [2]string{earlier, head})
	if err != nil {
		return nil
	}
	return distinct(slices.AppendSeq(slices.Collect(maps.Keys(diffs[0].From)), maps.Keys(diffs[0].To)))
}

func (c *checkout) secret(file string) bool {
	return workspace.Workspace{Root: c.root}.Secret(filepath.Join(c.root, file))
}

func setOf(list []string) map[string]bool {
	set := make(map[string]bool, len(list))
	for _, item := range list {
		set[item] = true
	}
	return set
}
