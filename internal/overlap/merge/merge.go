package merge

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"session-bridge/internal/git"
)

// Pair is two snapshots, with the merge bases of their heads, of which there is at least one.
type Pair struct {
	Sides [2]*Snapshot
	Bases []string

	// commits hold the sides, and diffs lead from the first base to each.
	commits [2]string
	diffs   [2]Diff
}

// parent is the commit on which a side's entries are put.
func (p *Pair) parent(side int) string {
	if len(p.Bases) == 1 && p.Sides[0].partial && p.Sides[1].partial {
		return p.Bases[0]
	}
	return p.Sides[side].Head
}

// Shared is a file that both sides of a Pair have changed.
type Shared struct {
	// Names are the file's on each side, which differ if it was renamed.
	Names [2]string
	// Conflict is "" if git merges the changes.
	Conflict Conflict
	// Lines are those of each side that conflict, counting from 1.
	Lines [2][]int
	// Hunks has a digest of each side's text for each stretch of such lines, or "" where a side has none.
	Hunks [][2]string
}

// Conflict is why git can't merge a file.
type Conflict string

// The conflicts. Deleted is by one side, while the other has changed or renamed the file.
const (
	SameLines Conflict = "lines"
	BothAdded Conflict = "added"
	Deleted   Conflict = "deleted"
	Renamed   Conflict = "renamed"
	Binary    Conflict = "binary"
	Submodule Conflict = "submodule"
	FileType  Conflict = "type"
)

// Prepare commits each side of the pairs, and finds what it has changed. Without renames that is quicker, but a renamed
// file counts as two. Call it once.
func (s *Scratch) Prepare(ctx context.Context, renames bool, pairs ...*Pair) error {
	if err := s.commit(ctx, pairs); err != nil {
		return err
	}
	var spans [][2]string
	for _, pair := range pairs {
		for _, commit := range pair.commits {
			if span := [2]string{pair.Bases[0], commit}; !slices.Contains(spans, span) {
				spans = append(spans, span)
			}
		}
	}
	diffs, err := Diffs(ctx, s.runner, renames, spans...)
	for i := 0; err == nil && i < len(pairs); i++ {
		for j, commit := range pairs[i].commits {
			pairs[i].diffs[j] = diffs[slices.Index(spans, [2]string{pairs[i].Bases[0], commit})]
		}
	}
	return err
}

// Unmerged returns the files that both sides have changed and a snapshot lacks, with the reason for each.
func (p *Pair) Unmerged() map[string]string {
	unmerged := map[string]string{}
	for i, side := range p.Sides {
		for path, reason := range side.Skipped {
			if p.diffs[1-i].Touches(path) || p.Sides[1-i].Skipped[path] != "" {
				unmerged[path] = reason
			}
		}
	}
	return unmerged
}

// Merge merges a prepared pair, and returns its shared files by name.
func (s *Scratch) Merge(ctx context.Context, p *Pair) ([]Shared, error) {
	unchanged := func(diff Diff) bool { return len(diff.From)+len(diff.To) == 0 }
	if len(p.Bases) == 1 && slices.ContainsFunc(p.diffs[:], unchanged) {
		return nil, nil
	}
	output, clean, err := s.runner.Test(ctx, "merge-tree", "--write-tree", "-z", p.commits[0], p.commits[1])
	// An older git has only the form with three trees, and prints its usage.
	if err != nil && strings.Contains(err.Error(), "usage: git merge-tree") {
		return nil, errors.New("merging needs git 2.38 or later")
	} else if err != nil {
		return nil, err
	}
	shared := p.changedByBoth()
	if !clean {
		conflicts, err := s.conflicts(ctx, p, git.Fields(output))
		if err != nil {
			return nil, err
		}
		shared = slices.DeleteFunc(shared, func(file Shared) bool {
			return slices.ContainsFunc(conflicts, func(c Shared) bool { return c.Names[0] == file.Names[0] || c.Names[1] == file.Names[1] })
		})
		shared = append(shared, conflicts...)
	}
	unmerged := p.Unmerged()
	shared = slices.DeleteFunc(shared, func(file Shared) bool { return unmerged[file.Names[0]]+unmerged[file.Names[1]] != "" })
	slices.SortFunc(shared, func(a, b Shared) int { return slices.Compare(a.Names[:], b.Names[:]) })
	return shared, nil
}

func (p *Pair) changedByBoth() (shared []Shared) {
	for before, ours := range p.diffs[0].To {
		if theirs, changed := p.diffs[1].To[before]; changed {
			shared = append(shared, Shared{Names: [2]string{cmp.Or(ours, before), cmp.Or(theirs, before)}})
		}
	}
	for name := range p.diffs[0].From {
		_, existed := p.diffs[0].To[name]
		if before, added := p.diffs[1].From[name]; added && !existed && (before == name || before != p.diffs[0].From[name]) {
			shared = append(shared, Shared{Names: [2]string{name, name}})
		}
	}
	return shared
}

// conflicts reads merge-tree's output: a tree, the unmerged entries, an empty field, and then the messages.
func (s *Scratch) conflicts(ctx context.Context, p *Pair, fields []string) ([]Shared, error) {
	end := slices.Index(fields, "")
	if end < 1 {
		return nil, errors.New("git merge-tree gave no result")
	}
	stages := map[string][4]Entry{}
	for _, record := range fields[1:end] {
		entry, stage, path := parseStaged(record)
		entries := stages[path]
		entries[stage&3] = entry
		stages[path] = entries
	}
	// paths has the name that the merged tree gives each file with conflicting lines.
	found, paths := map[[2]string]*Shared{}, map[*Shared]string{}
	for _, message := range parseMessages(fields[end+1:]) {
		names, path := p.namesOf(message.paths), message.paths[0]
		conflict := conflictOf(message.kind, stages[path])
		// The first message about a file is the most exact, as "binary" comes before "contents".
		if found[names] == nil {
			found[names] = &Shared{Names: names, Conflict: conflict}
			if conflict == SameLines || conflict == BothAdded {
				paths[found[names]] = path
			}
		}
	}
	if len(found) == 0 {
		return nil, errors.New("git merge-tree found a conflict, but did not say where")
	}
	var wanted []string
	for _, path := range paths {
		wanted = append(wanted, fields[0]+":"+path, stages[path][2].ID, stages[path][3].ID)
	}
	texts, err := Objects(ctx, s.runner, true, slices.DeleteFunc(wanted, func(name string) bool { return name == "" }))
	for file, path := range paths {
		file.findLines(texts[fields[0]+":"+path].Content, [2]string{texts[stages[path][2].ID].Content, texts[stages[path][3].ID].Content})
	}
	var conflicts []Shared
	for _, file := range found {
		conflicts = append(conflicts, *file)
	}
	return conflicts, err
}

type message struct {
	kind  string
	paths []string
}

// parseMessages returns those that tell of a conflict. Each is a count, so many paths, a kind and a sentence.
func parseMessages(fields []string) (messages []message) {
	for len(fields) > 0 {
		count, err := strconv.Atoi(fields[0])
		if err != nil || count < 1 || len(fields) < count+3 {
			break
		}
		if kind := fields[count+1]; strings.HasPrefix(kind, "CONFLICT") {
			messages = append(messages, message{kind, fields[1 : count+1]})
		}
		fields = fields[count+3:]
	}
	return messages
}

func conflictOf(kind string, stages [4]Entry) Conflict {
	switch {
	case strings.Contains(kind, "submodule") || stages[2].Mode == "160000" && stages[3].Mode == "160000":
		return Submodule
	case strings.Contains(kind, "binary"):
		return Binary
	case strings.Contains(kind, "delete"):
		return Deleted
	case strings.Contains(kind, "rename"):
		return Renamed
	case !strings.Contains(kind, "contents"):
		return FileType
	case stages[1] == Entry{}:
		return BothAdded
	}
	return SameLines
}

// namesOf returns what each side calls the file that a message is about.
func (p *Pair) namesOf(paths []string) (names [2]string) {
	// Git gives a file that is in a folder's way a name that ends with its side's commit.
	for i := range paths {
		for _, commit := range p.commits {
			paths[i] = strings.TrimSuffix(paths[i], "~"+commit)
		}
	}
	origin := paths[0]
	for _, diff := range p.diffs {
		if before := diff.From[paths[0]]; before != "" && before != paths[0] {
			origin = before
		}
	}
	for i, diff := range p.diffs {
		if own := slices.IndexFunc(paths, func(path string) bool { return diff.From[path] != "" }); own >= 0 {
			names[i] = paths[own]
		} else {
			names[i] = cmp.Or(diff.To[origin], origin)
		}
	}
	return names
}
