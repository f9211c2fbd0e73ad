package overlap

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"session-bridge/internal/gitdir"
	"session-bridge/internal/overlap/merge"
	"session-bridge/internal/statedir"
)

// This file keeps each session's conflicts with other worktrees, and what it has been told of them.

// Conflict is a file of a session's that would not merge with another worktree's.
type Conflict struct {
	Root string `json:"root"`
	File string `json:"file"`
	// Peers are the ids of the sessions whose change it is at PeerRoot.
	Peers    []string       `json:"peers"`
	PeerRoot string         `json:"peerRoot"`
	PeerFile string         `json:"peerFile"`
	Why      merge.Conflict `json:"why"`
	// Stamp changes with either file or head.
	Stamp string `json:"stamp"`
	// Told identifies the parts of the conflict that the session has heard of, in that Context of its own.
	Told    []string `json:"told,omitempty"`
	Context int      `json:"context,omitempty"`
	// Untold says that it has further parts.
	Untold bool `json:"untold,omitempty"`
}

// Conflicts returns those of a session as they were last seen. Their peers may have left since.
func Conflicts(dir statedir.Dir, id string) []Conflict { return readRecord(dir, id).Conflicts }

func (c Conflict) stamp() string {
	return statedir.Digest(fmt.Sprint(gitdir.Head(c.Root), changeTime(filepath.Join(c.Root, c.File)),
		gitdir.Head(c.PeerRoot), changeTime(filepath.Join(c.PeerRoot, c.PeerFile))))
}

// holds reports whether the conflict is sure to be just as its session has heard, so that a merge would find no news.
func (c Conflict) holds(own Session) bool {
	return c.Why == merge.SameLines && c.File == c.PeerFile && !c.Untold && c.Context == own.Context && c.Stamp == c.stamp()
}

// partsOf identifies a conflict's parts, and reports whether any is not among those told. A hunk is the same one while
// either side's text is, so working on at the same lines is no news.
func partsOf(file merge.Shared, told []string) (parts []string, news bool) {
	if len(file.Hunks) == 0 {
		return []string{string(file.Conflict)}, !slices.Contains(told, string(file.Conflict))
	}
	for _, hunk := range file.Hunks {
		sides := slices.DeleteFunc(hunk[:], func(digest string) bool { return digest == "" })
		news = news || !slices.ContainsFunc(sides, func(digest string) bool { return slices.Contains(told, digest) })
		parts = append(parts, sides...)
	}
	return parts, news
}

// news is a conflict that a session is about to be told of.
type news struct {
	merge.Shared
	*comparison
	// side is that session's own, and peers are the sessions of the other.
	side  int
	peers []Session
}

// store replaces the recorded conflicts with what the comparisons have found. With notify, Me is on their first side,
// and store returns by session what is to be said: to Me, and of that to each peer that does not know it either.
func (t *Tracker) store(ctx context.Context, comparisons []*comparison, notify bool) map[string][]news {
	comparisons = slices.DeleteFunc(slices.Clone(comparisons), func(c *comparison) bool { return c.err != nil })
	toTell := map[string][]news{}
	if len(comparisons) == 0 {
		return toTell
	}
	t.update(ctx, func() {
		for _, c := range comparisons {
			former := t.takeConflicts(c)
			for _, file := range c.shared {
				if file.Conflict != "" {
					t.storeFile(c, file, former, notify, toTell)
				}
			}
		}
	})
	return toTell
}

// takeConflicts removes the conflicts that a comparison has looked at again, and returns them by session.
func (t *Tracker) takeConflicts(c *comparison) map[string][]Conflict {
	former := map[string][]Conflict{}
	for _, s := range t.live() {
		r := t.record(s.ID)
		r.Conflicts = slices.DeleteFunc(r.Conflicts, func(known Conflict) bool {
			roots := [2]string{c.sides[0].root, c.sides[1].root}
			covered := (roots == [2]string{known.Root, known.PeerRoot} && c.covers(known.File)) ||
				(roots == [2]string{known.PeerRoot, known.Root} && c.covers(known.PeerFile))
			if covered {
				former[s.ID] = append(former[s.ID], known)
			}
			return covered
		})
	}
	return former
}

func (t *Tracker) storeFile(c *comparison, file merge.Shared, former map[string][]Conflict, notify bool, toTell map[string][]news) {
	authors := [2][]Session{t.authors(c.sides[0], file.Names[0]), t.authors(c.sides[1], file.Names[1])}
	toldMe := false
	for side, own := range c.sides {
		for _, s := range authors[side] {
			peers := slices.DeleteFunc(slices.Clone(authors[1-side]), func(peer Session) bool { return peer.ID == s.ID })
			r := t.record(s.ID)
			if len(peers) == 0 || len(r.Conflicts) >= MaxConflicts {
				continue
			}
			conflict := Conflict{
				Root: own.root, File: file.Names[side], PeerRoot: c.sides[1-side].root, PeerFile: file.Names[1-side],
				Why: file.Conflict, Context: s.Context,
			}
			for _, peer := range peers {
				conflict.Peers = append(conflict.Peers, peer.ID)
			}
			for _, known := range former[s.ID] {
				if known.Root == conflict.Root && known.File == conflict.File && known.Context == s.Context {
					conflict.Told = known.Told
				}
			}
			parts, isNews := partsOf(file, conflict.Told)
			tells := isNews && notify && ((side == 0 && s.ID == t.Me) || (side == 1 && toldMe && t.session(t.Me).SharesFiles))
			if tells {
				toldMe, toTell[s.ID] = true, append(toTell[s.ID], news{file, c, side, peers})
			}
			if conflict.Untold = isNews && !tells; !conflict.Untold {
				conflict.Told = parts
			}
			conflict.Stamp = conflict.stamp()
			r.Conflicts = append(r.Conflicts, conflict)
		}
	}
}

// Recheck looks again at those of Me's conflicts whose files or heads have changed with no hook to see it, as when the
// user has mended one by hand. It starts no process otherwise, and tells nobody.
func (t *Tracker) Recheck(ctx context.Context) {
	var comparisons []*comparison
	gone := func(known Conflict) bool {
		return len(t.checkout(known.Root).sessions) == 0 || len(t.checkout(known.PeerRoot).sessions) == 0
	}
	for _, known := range t.record(t.Me).Conflicts {
		sides := [2]*checkout{t.checkout(known.Root), t.checkout(known.PeerRoot)}
		if !gone(known) && known.Stamp != known.stamp() && !slices.ContainsFunc(comparisons, func(c *comparison) bool { return c.sides == sides }) {
			comparisons = append(comparisons, &comparison{sides: sides})
		}
	}
	if slices.ContainsFunc(t.record(t.Me).Conflicts, gone) {
		t.update(ctx, func() { t.record(t.Me).Conflicts = slices.DeleteFunc(t.record(t.Me).Conflicts, gone) })
	}
	t.checkWithTimeout(ctx, ofConflicts, func(ctx context.Context) error {
		for _, c := range comparisons {
			for i := 0; i < len(c.sides) && c.err == nil; i++ {
				c.sides[i].head, c.err = merge.Head(ctx, c.sides[i].root)
			}
			if c.err == nil {
				// The session may have conflicts in several repositories.
				findBases(ctx, []*comparison{c})
				t.compare(ctx, []*comparison{c})
			}
		}
		t.store(ctx, comparisons, false)
		return nil
	})
}
