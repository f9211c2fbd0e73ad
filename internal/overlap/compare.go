package overlap

import (
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"session-bridge/internal/overlap/merge"
)

// comparison is the merge of two checkouts, whose heads are known.
type comparison struct {
	sides [2]*checkout
	bases []string
	// files are the only ones that are merged. With nil all are, which alone finds renames.
	files []string

	shared []merge.Shared
	// unmerged are files that both sides have changed and that were left out, with the reason for each.
	unmerged map[string]string
	err      error
}

var errUnrelated = errors.New("their branches have no common ancestor")

// inParallel runs work for each item. Most of it is waiting for a process.
func inParallel[T any](items []T, work func(T)) {
	var group errgroup.Group
	group.SetLimit(max(4, runtime.GOMAXPROCS(0)))
	for _, item := range items {
		group.Go(func() error {
			work(item)
			return nil
		})
	}
	_ = group.Wait()
}

// findBases fills in the bases that are not known, or the reason why there is none.
func findBases(ctx context.Context, comparisons []*comparison) {
	inParallel(comparisons, func(c *comparison) {
		if c.bases == nil {
			c.bases, c.err = merge.Bases(ctx, c.sides[0].root, c.sides[0].head, c.sides[1].head)
		}
		if c.err == nil && len(c.bases) == 0 {
			c.err = errUnrelated
		}
	})
}

// side is one checkout's part in some comparisons.
type side struct {
	*checkout
	files    []string
	snapshot *merge.Snapshot
	err      error
}

func (s *side) read(ctx context.Context, scratch *merge.Scratch) (*merge.Snapshot, error) {
	runner, err := s.git(ctx)
	if err != nil {
		return nil, err
	} else if s.files != nil {
		return scratch.SnapshotOf(ctx, runner, s.head, s.files)
	}
	changes, err := s.status(ctx, nil)
	if err != nil {
		return nil, err
	}
	return scratch.Snapshot(ctx, runner, s.head, changes)
}

// compare carries out those of the comparisons that have not failed yet. Each checkout is read once.
func (t *Tracker) compare(ctx context.Context, comparisons []*comparison) {
	comparisons = slices.DeleteFunc(slices.Clone(comparisons), func(c *comparison) bool { return c.err != nil })
	if len(comparisons) == 0 {
		return
	}
	first := comparisons[0].sides[0]
	runner, err := first.git(ctx)
	var scratch *merge.Scratch
	if err == nil {
		scratch, err = merge.NewScratch(t.Dir, runner, first.head)
	}
	var pairs map[*comparison]*merge.Pair
	if err == nil {
		defer scratch.Close()
		pairs, err = prepare(ctx, scratch, comparisons)
	}
	inParallel(comparisons, func(c *comparison) {
		if c.err == nil {
			c.err = err
		}
		if c.err == nil {
			c.merge(ctx, scratch, pairs[c])
		}
	})
}

func prepare(ctx context.Context, scratch *merge.Scratch, comparisons []*comparison) (map[*comparison]*merge.Pair, error) {
	sides, whole := map[*checkout]*side{}, false
	for _, c := range comparisons {
		whole = whole || c.files == nil
		for _, checkout := range c.sides {
			if s := sides[checkout]; s == nil {
				sides[checkout] = &side{checkout: checkout, files: c.files}
			} else if s.files == nil || c.files == nil {
				s.files = nil
			} else {
				s.files = distinct(slices.Concat(s.files, c.files))
			}
		}
	}
	inParallel(slices.Collect(maps.Values(sides)), func(s *side) { s.snapshot, s.err = s.read(ctx, scratch) })
	pairs := map[*comparison]*merge.Pair{}
	for _, c := range comparisons {
		if a, b := sides[c.sides[0]], sides[c.sides[1]]; a.err != nil {
			c.err = a.err
		} else if c.err = b.err; c.err == nil {
			pairs[c] = &merge.Pair{Sides: [2]*merge.Snapshot{a.snapshot, b.snapshot}, Bases: c.bases}
		}
	}
	return pairs, scratch.Prepare(ctx, whole, slices.Collect(maps.Values(pairs))...)
}

func (c *comparison) merge(ctx context.Context, scratch *merge.Scratch, pair *merge.Pair) {
	c.shared, c.err = scratch.Merge(ctx, pair)
	c.unmerged = pair.Unmerged()
	c.shared = slices.DeleteFunc(c.shared, func(file merge.Shared) bool {
		for i, name := range file.Names {
			if c.sides[i].secret(name) {
				c.unmerged[name] = merge.SecretFile
				return true
			}
		}
		return !c.covers(file.Names[0])
	})
}

func (c *comparison) covers(file string) bool {
	return c.files == nil || slices.Contains(c.files, file)
}
