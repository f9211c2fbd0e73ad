package overlap

import (
	"context"
	"errors"
	"slices"

	"session-bridge/internal/agent"
	"session-bridge/internal/overlap/merge"
)

// This file checks files that Me has just changed against the other worktrees. Most edits meet no peer's change, so that
// is ruled out first, with one git process for all peers.

// checkAcross merges the files, or for nil all, with each peer's version of them, and says what is new.
func (t *Tracker) checkAcross(ctx context.Context, root string, files []string, reply *agent.Reply) (err error) {
	mine := t.checkout(root)
	whole := files == nil || len(files) > mostPathspecs
	if files = slices.DeleteFunc(distinct(files), mine.secret); !whole && len(files) == 0 {
		return nil
	}
	peers := slices.DeleteFunc(t.family(root), func(c *checkout) bool { return c == mine || len(t.withoutMe(c.sessions)) == 0 })
	if len(peers) == 0 {
		return nil
	} else if mine.head, err = merge.Head(ctx, root); err != nil {
		return err
	}
	known := t.readHistory()
	defer t.writeHistory(known)
	var comparisons []*comparison
	for _, peer := range peers {
		if peer.head, err = merge.Head(ctx, peer.root); err == nil {
			comparisons = append(comparisons, &comparison{sides: [2]*checkout{mine, peer}, bases: known.Bases[mine.head+" "+peer.head]})
		}
	}
	findBases(ctx, comparisons)
	known.keep(comparisons)
	comparisons = slices.DeleteFunc(comparisons, func(c *comparison) bool { return c.err != nil })
	if !whole {
		if comparisons, err = t.narrow(ctx, comparisons, files, known); err != nil {
			return err
		}
	}
	t.compare(ctx, comparisons)
	t.tell(t.store(ctx, comparisons, true), reply)
	var failures []error
	for _, c := range comparisons {
		failures = append(failures, c.err)
	}
	return errors.Join(failures...)
}
