package overlap

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"session-bridge/internal/git"
	"session-bridge/internal/overlap/merge"
	"session-bridge/internal/statedir"
	"session-bridge/internal/trace"
)

// history is what git has said about commits, which never changes. Only that about the present heads is kept.
type history struct {
	// Bases are by both heads.
	Bases map[string][]string `json:"bases"`
	// Renames are by a base and a head, and lead from a file's name to its former one.
	Renames map[string]map[string]string `json:"renames"`

	changed bool
}

func (t *Tracker) historyPath() string { return t.Dir.Session(t.Me, "commits.json") }

func (t *Tracker) readHistory() *history {
	var known history
	if statedir.ReadJSON(t.historyPath(), &known) != nil || known.Renames == nil {
		return &history{Renames: map[string]map[string]string{}}
	}
	return &known
}

func (t *Tracker) writeHistory(known *history) {
	if data, err := json.Marshal(known); err == nil && known.changed {
		trace.Dropped("recording merge bases", t.replace(t.historyPath(), data), "session", t.Me)
	}
}

// keep replaces the bases with those of the comparisons.
func (h *history) keep(comparisons []*comparison) {
	bases, spans := map[string][]string{}, map[string]bool{}
	for _, c := range comparisons {
		if c.err == nil || errors.Is(c.err, errUnrelated) {
			bases[c.sides[0].head+" "+c.sides[1].head] = append([]string{}, c.bases...)
		}
		for _, base := range c.bases {
			spans[base+" "+c.sides[0].head] = true
		}
	}
	maps.DeleteFunc(h.Renames, func(span string, _ map[string]string) bool { return !spans[span] })
	h.Bases, h.changed = bases, !maps.EqualFunc(bases, h.Bases, slices.Equal)
}

func (h *history) renames(ctx context.Context, c *checkout, base string) (map[string]string, error) {
	span := base + " " + c.head
	if base == c.head || h.Renames[span] != nil {
		return h.Renames[span], nil
	}
	diffs, err := merge.Diffs(ctx, git.ForObjects(c.root), true, [2]string{base, c.head})
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(diffs[0].From, func(name, former string) bool { return name == former })
	h.Renames[span], h.changed = diffs[0].From, true
	return h.Renames[span], nil
}
