package overlap

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"session-bridge/internal/agent"
	"session-bridge/internal/git"
	"session-bridge/internal/gitdir"
	"session-bridge/internal/overlap/merge"
	"session-bridge/internal/overlap/shell"
	"session-bridge/internal/statedir"
	"session-bridge/internal/workspace"
)

// guard has the user asked before a command takes or destroys a peer's uncommitted changes.
func (t *Tracker) guard(ctx context.Context, takes []shell.Take, reply *agent.Reply) {
	ctx, cancel := context.WithTimeout(ctx, GitTimeoutSeconds*time.Second)
	defer cancel()
	var reasons []string
	named := map[string]bool{}
	for _, take := range takes {
		take.Dir = workspace.Real(take.Dir)
		root := gitdir.Root(take.Dir)
		if root == "" || !statedir.Exists(take.Dir) || !t.mayHoldPeersWork(root) {
			continue
		}
		files, err := t.reach(ctx, t.checkout(root), take)
		if err != nil {
			reply.Notices = append(reply.Notices, couldNotGuard(take, err))
			break
		}
		for _, peer := range t.withoutMe(t.live()) {
			// A later command of the line takes what an earlier one has, and the user needs to hear that only once.
			owned := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return named[peer.ID+root+"/"+file] || !t.owns(peer, root, file) })
			for _, file := range owned {
				named[peer.ID+root+"/"+file] = true
			}
			if len(owned) > 0 {
				reasons = append(reasons, dialogReason(take, peer, owned))
			}
		}
	}
	if reasons != nil {
		reply.Decide(agent.Ask, "bridge: "+strings.Join(reasons[:min(len(reasons), mostNamed)], " "))
	}
}

// isPeersCheckout reports whether a checkout is other sessions' and not Me's. All changes there count as theirs.
func (t *Tracker) isPeersCheckout(root string) bool {
	return len(t.withoutMe(t.checkout(root).sessions)) > 0 && gitdir.Root(workspace.Real(t.session(t.Me).Folder)) != root
}

func (t *Tracker) mayHoldPeersWork(root string) bool {
	return t.isPeersCheckout(root) || t.othersRanCommands(root) ||
		slices.ContainsFunc(t.withoutMe(t.live()), func(s Session) bool { return len(t.record(s.ID).Claims[root]) > 0 })
}

func (t *Tracker) owns(peer Session, root, file string) bool {
	claims := func(s Session) bool { return t.record(s.ID).Claims[root][file] != nil }
	return claims(peer) || (t.isPeersCheckout(root) && slices.Contains(t.checkout(root).sessions, peer) && !slices.ContainsFunc(t.live(), claims))
}

// reach lists the uncommitted files that a command would take. Git matches the paths, as it will for the command.
func (t *Tracker) reach(ctx context.Context, c *checkout, take shell.Take) ([]string, error) {
	if err := t.refresh(ctx, c.root, nil); err != nil {
		return nil, err
	}
	runner, err := c.git(ctx)
	if runner.Dir = take.Dir; err == nil && take.Revision != "" {
		var isRevision bool
		isRevision, err = namesRevision(ctx, runner, take.Revision)
		take = take.Resolve(isRevision)
	}
	if err != nil || take.Changes == 0 {
		return nil, err
	}
	changes := c.changes
	if len(take.Paths) > 0 && take.Clean == nil {
		if changes, err = merge.Status(ctx, runner, take.Paths...); err != nil {
			return nil, err
		}
	}
	var files []string
	for _, change := range changes {
		if take.Reaches(change.Staged, change.Unstaged, change.Untracked) {
			files = append(files, change.Path)
		}
	}
	if take.Changes&shell.Ignored != 0 {
		ignored, err := t.ignoredClaims(ctx, c, runner, take)
		if files = append(files, ignored...); err != nil {
			return nil, err
		}
	}
	if take.Clean != nil && len(files) > 0 {
		return cleaned(ctx, runner, take, files)
	}
	return files, nil
}

// namesRevision also knows a remote's branch by its short name, as `git checkout` does.
func namesRevision(ctx context.Context, runner git.Runner, word string) (bool, error) {
	_, found, err := runner.Test(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", word+"^{tree}")
	if found || err != nil || strings.ContainsAny(word, "*?[") {
		return found, err
	}
	remotes, err := runner.Run(ctx, "for-each-ref", "--count=1", "refs/remotes/*/"+word)
	return remotes != "", err
}

// ignoredClaims returns the ignored files that sessions have written and the command's paths match.
func (t *Tracker) ignoredClaims(ctx context.Context, c *checkout, runner git.Runner, take shell.Take) ([]string, error) {
	claimed := map[string]bool{}
	for _, s := range t.live() {
		for file, claim := range t.record(s.ID).Claims[c.root] {
			if claim.Ignored {
				claimed[file] = true
			}
		}
	}
	if len(claimed) == 0 || len(take.Paths) == 0 || take.Clean != nil {
		return slices.Sorted(maps.Keys(claimed)), nil
	}
	matched, err := runner.Run(ctx, append([]string{"ls-files", "--others", "--full-name", "-z", "--"}, take.Paths...)...)
	return slices.DeleteFunc(git.Fields(matched), func(file string) bool { return !claimed[file] }), err
}

// cleaned returns those of the files that a dry run of `git clean` lists, themselves or by a folder.
func cleaned(ctx context.Context, runner git.Runner, take shell.Take, files []string) ([]string, error) {
	listed, err := runner.Run(ctx, slices.Concat([]string{"clean", "--dry-run"}, take.Clean, []string{"--"}, take.Paths)...)
	removed := map[string]bool{}
	for line := range strings.SplitSeq(listed, "\n") {
		if path, found := strings.CutPrefix(line, "Would remove "); found {
			if unquoted, err := strconv.Unquote(path); err == nil && path[0] == '"' {
				path = unquoted
			}
			removed[filepath.Join(take.Dir, path)] = true
		}
	}
	return slices.DeleteFunc(files, func(file string) bool {
		path := filepath.Join(runner.Root, file)
		for !removed[path] && len(path) > len(runner.Root) {
			path = filepath.Dir(path)
		}
		return !removed[path]
	}), err
}
