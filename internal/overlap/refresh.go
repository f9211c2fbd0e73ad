package overlap

import (
	"context"
	"math"
	"path/filepath"
	"slices"
	"time"

	"session-bridge/internal/git"
	"session-bridge/internal/gitdir"
	"session-bridge/internal/overlap/merge"
	"session-bridge/internal/statedir"
)

// This file brings claims up to date with `git status`, and finds those of shell commands.

// LookForChanges finds what Me's shell commands have changed while it was alone, and tells Changed.
func (t *Tracker) LookForChanges(ctx context.Context) {
	var roots []string
	for _, run := range t.record(t.Me).Runs {
		if !run.End.IsZero() {
			roots = append(roots, run.Root)
		}
	}
	for _, root := range distinct(roots) {
		t.checkWithTimeout(ctx, afterCommands, func(ctx context.Context) error { return t.refresh(ctx, root, nil) })
	}
}

// HasCommands reports whether LookForChanges has work to do for a session.
func HasCommands(dir statedir.Dir, id string) bool {
	return slices.ContainsFunc(readRecord(dir, id).Runs, func(run run) bool { return !run.End.IsZero() })
}

// refresh brings a checkout's claims up to date: on those files at least, or for nil on all.
func (t *Tracker) refresh(ctx context.Context, root string, files []string) error {
	c, began := t.checkout(root), time.Now()
	if len(files) == 0 || t.othersRanCommands(root) {
		files = nil
	}
	changes, err := c.status(ctx, files)
	if err != nil {
		return err
	} else if !c.listed.IsZero() {
		began = c.listed
	}
	dirty, asked := map[string]bool{}, setOf(files)
	for _, change := range changes {
		dirty[change.Path] = true
	}
	inScope := func(file string) bool { return files == nil || asked[file] }
	ignored, committed := t.ignoredAndCommitted(ctx, c, dirty, inScope)
	head, found := gitdir.Head(root), map[string][]string{}
	t.update(ctx, func() {
		for _, s := range t.live() {
			for file, claim := range t.record(s.ID).Claims[root] {
				switch {
				case !inScope(file) || claim.Noted.After(began):
				case !dirty[file] && (ignored[file] || claim.Ignored) && changeTime(filepath.Join(root, file)) != 0:
					claim.Ignored = true
				case !dirty[file], committed[claim.Head][file] && !claim.explains(c, file):
					t.record(s.ID).release(root, file)
				default:
					claim.Head, claim.Ignored = head, false
				}
			}
		}
		if files == nil {
			found = t.attribute(c, head, changes, began)
		}
	})
	for id, paths := range found {
		if t.Changed(id, paths); !slices.Contains(c.sessions, t.session(id)) {
			c.sessions = append(c.sessions, t.session(id))
		}
	}
	return nil
}

// ignoredAndCommitted asks git which claimed files are clean only because it ignores them, and which files have been committed
// since each claim's head.
func (t *Tracker) ignoredAndCommitted(ctx context.Context, c *checkout, dirty map[string]bool, inScope func(string) bool) (map[string]bool, map[string]map[string]bool) {
	var clean []string
	committed := map[string]map[string]bool{}
	for _, s := range t.live() {
		for file, claim := range t.record(s.ID).Claims[c.root] {
			switch {
			case !inScope(file):
			case !dirty[file] && !claim.Ignored:
				clean = append(clean, "./"+file)
			case dirty[file] && committed[claim.Head] == nil:
				committed[claim.Head] = setOf(c.changedSince(ctx, claim.Head))
			}
		}
	}
	ignored := map[string]bool{}
	if clean != nil {
		listed, _, _ := git.ForObjects(c.root).Input(git.Records(clean)).Test(ctx, "check-ignore", "-z", "--stdin")
		for _, file := range git.Fields(listed) {
			ignored[filepath.Clean(file)] = true
		}
	}
	return ignored, committed
}

// attribute gives, within update, each change that no claim explains to the command that was running then. It forgets the
// commands that had ended when the changes were listed, and returns the absolute paths by session.
func (t *Tracker) attribute(c *checkout, head string, changes []merge.Change, listed time.Time) map[string][]string {
	found := map[string][]string{}
	for _, change := range changes {
		path := filepath.Join(c.root, change.Path)
		id, ended := t.runningAt(c.root, changedAt(path))
		if !ended || len(found[id]) >= MaxClaims {
			continue
		}
		if !slices.ContainsFunc(t.live(), func(s Session) bool { return t.record(s.ID).Claims[c.root][change.Path].explains(c, change.Path) }) {
			t.record(id).claim(c, change.Path, head, true)
			found[id] = append(found[id], path)
		}
	}
	for _, s := range t.live() {
		r := t.record(s.ID)
		r.Runs = slices.DeleteFunc(r.Runs, func(run run) bool { return run.Root == c.root && !run.End.IsZero() && run.End.Before(listed) })
		r.trim()
	}
	return found
}

// runningAt returns the session whose command was running at a time, and whether that has ended. Of several it takes the
// one that began or ended nearest to it, since a long command is mostly a test or a dialog.
func (t *Tracker) runningAt(root string, at time.Time) (id string, ended bool) {
	nearest := time.Duration(math.MaxInt64)
	for _, s := range t.live() {
		for _, run := range t.record(s.ID).Runs {
			if run.Root != root || at.Before(run.Start.Add(-clockLag)) || (!run.End.IsZero() && at.After(run.End)) {
				continue
			}
			if distance := min(at.Sub(run.Start).Abs(), run.End.Sub(at).Abs()); distance < nearest {
				nearest, id, ended = distance, s.ID, !run.End.IsZero()
			}
		}
	}
	return id, ended
}
