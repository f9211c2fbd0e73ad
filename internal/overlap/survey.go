package overlap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"session-bridge/internal/fault"
	"session-bridge/internal/gitdir"
	"session-bridge/internal/overlap/merge"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
	"session-bridge/internal/workspace"
)

// Kind is how sessions share a file.
type Kind string

// The kinds, the worst first.
const (
	SameCheckout Kind = "same-checkout"
	Conflicting  Kind = "conflict"
	Merges       Kind = "merges"
)

func (k Kind) rank() int { return slices.Index([]Kind{SameCheckout, Conflicting, Merges}, k) }

// File is one that several sessions have changed.
type File struct {
	// File is its path from the root of a checkout.
	File string `json:"file"`
	// Kind is the worst that holds between any two of the Sessions, which are given by name.
	Kind     Kind     `json:"kind"`
	Sessions []string `json:"sessions"`
	// Lines are those of the first collision that has any.
	Lines []int `json:"lines"`
	// Collisions say between whom it does not simply merge.
	Collisions []Collision `json:"collisions"`
}

// Collision is one way in which some of a File's sessions collide.
type Collision struct {
	Kind     Kind     `json:"kind"`
	Sessions []string `json:"sessions"`
	// Why is a sentence's worth of words.
	Why string `json:"why"`
	// Lines are as the first of the sessions has them.
	Lines []int `json:"lines"`
}

// Survey is every shared file of a repository.
type Survey struct {
	Files []File
	// Unchecked says what could not be compared, and why.
	Unchecked []string
	// SessionCount is how many sessions work in the repository.
	SessionCount int
	// Only is the file or folder that was looked at, from the root of a checkout, or "." for all.
	Only string
}

// surveyor builds a Survey.
type surveyor struct {
	*Tracker
	Survey
	files map[string]*File
}

// Survey compares the work of all sessions in the repository around folder. With a file or a folder, absolute or relative
// to folder, it lists only that. What has not been compared when ctx ends is listed as unchecked.
func (t *Tracker) Survey(ctx context.Context, folder, file string) (Survey, error) {
	root := gitdir.Root(workspace.Real(folder))
	if root == "" {
		return Survey{}, fault.New(fault.NotFound, "%s is in no git repository", text.Line(folder)).WithHint("Overlap is between the sessions of one repository. Change to one.")
	}
	s := &surveyor{Tracker: t, files: map[string]*File{}}
	var err error
	if s.Only, err = pathIn(root, folder, file); err != nil {
		return Survey{}, err
	}
	visible := s.visibleFamily(root)
	if s.SessionCount > 1 {
		s.compareCheckouts(ctx, s.readCheckouts(ctx, visible), root)
	}
	// A mistyped name must not pass for a file that nobody shares.
	exists := func(c *checkout) bool { return statedir.Exists(filepath.Join(c.root, s.Only)) }
	if len(s.files) == 0 && !exists(t.checkout(root)) && !slices.ContainsFunc(visible, exists) {
		s.skip(s.Only, errors.New("no worktree has such a file or folder"))
	}
	s.Files = []File{}
	for _, file := range s.files {
		s.Files = append(s.Files, *file)
	}
	slices.SortFunc(s.Files, func(a, b File) int { return cmp.Or(a.Kind.rank()-b.Kind.rank(), strings.Compare(a.File, b.File)) })
	s.Unchecked = distinct(s.Unchecked)
	return s.Survey, nil
}

// pathIn returns a file's path from the root of whichever of the repository's worktrees holds it.
func pathIn(root, folder, file string) (string, error) {
	if file == "" {
		return ".", nil
	}
	path := workspace.Real(workspace.Workspace{Root: folder}.Abs(file))
	for holder := gitdir.Root(path); holder != ""; holder = gitdir.Root(filepath.Dir(holder)) {
		if gitdir.Repository(holder) == gitdir.Repository(root) {
			return filepath.Rel(holder, path)
		} else if holder == "/" {
			break
		}
	}
	return "", fault.New(fault.InvalidArgument, "%s is outside the repository %s", text.Line(file), text.Line(root)).
		WithHint("Name a file or folder inside it, or none for all.")
}

func (s *surveyor) skip(what string, err error) {
	s.Unchecked = append(s.Unchecked, what+": "+reasonOf(err))
}

// visibleFamily returns the repository's checkouts in which the reader may see some session's files.
func (s *surveyor) visibleFamily(root string) []*checkout {
	family, counted := s.family(root), map[string]bool{}
	for _, c := range family {
		for _, session := range c.sessions {
			if counted[session.ID] = true; !s.sees(session) {
				s.skip(session.Name, errors.New("it shares neither its activity nor its editor"))
			}
		}
	}
	s.SessionCount = len(counted)
	return slices.DeleteFunc(family, func(c *checkout) bool { return !slices.ContainsFunc(c.sessions, s.sees) })
}

// readCheckouts lists the files that are shared within each checkout, and returns the checkouts that can be merged.
func (s *surveyor) readCheckouts(ctx context.Context, family []*checkout) (mergeable []*checkout) {
	failures := make([]error, len(family))
	inParallel(family, func(c *checkout) { _, failures[slices.Index(family, c)] = c.status(ctx, nil) })
	for i, c := range family {
		err := failures[i]
		if err == nil {
			err = s.refresh(ctx, c.root, nil)
		}
		if err == nil {
			s.addSameCheckout(c)
		}
		if err == nil && len(family) > 1 {
			c.head, err = merge.Head(ctx, c.root)
		}
		if err != nil {
			s.skip(joined(s.names(c.sessions)), err)
		} else {
			mergeable = append(mergeable, c)
		}
	}
	return mergeable
}

func (s *surveyor) addSameCheckout(c *checkout) {
	claimants := map[string][]Session{}
	for _, session := range c.sessions {
		for file, claim := range s.record(session.ID).Claims[c.root] {
			if !claim.Ignored {
				claimants[file] = append(claimants[file], session)
			}
		}
	}
	for file, sessions := range claimants {
		if names := s.names(sessions); len(names) > 1 && s.wanted(file) {
			s.add(file, Collision{Kind: SameCheckout, Sessions: names, Why: "it holds uncommitted changes of each"})
		}
	}
}

// compareCheckouts merges each two, with the one at root on the first side.
func (s *surveyor) compareCheckouts(ctx context.Context, family []*checkout, root string) {
	if own := slices.IndexFunc(family, func(c *checkout) bool { return c.root == root }); own > 0 {
		family = slices.Concat(family[own:own+1], family[:own], family[own+1:])
	}
	var comparisons []*comparison
	for i, first := range family {
		for _, second := range family[i+1:] {
			if len(s.names(slices.Concat(first.sessions, second.sessions))) > 1 {
				comparisons = append(comparisons, &comparison{sides: [2]*checkout{first, second}})
			}
		}
	}
	findBases(ctx, comparisons)
	s.compare(ctx, comparisons)
	s.store(ctx, comparisons, false)
	for _, c := range comparisons {
		between := joined(s.names(c.sides[0].sessions)) + " against " + joined(s.names(c.sides[1].sessions))
		if c.err != nil {
			s.skip(between, c.err)
			continue
		}
		for _, file := range slices.Sorted(maps.Keys(c.unmerged)) {
			if s.wanted(file) {
				s.skip(fmt.Sprintf("%s, %s", file, between), errors.New(c.unmerged[file]))
			}
		}
		for _, file := range c.shared {
			s.addShared(c, file)
		}
	}
}

func (s *surveyor) addShared(c *comparison, file merge.Shared) {
	first, second := s.names(s.authors(c.sides[0], file.Names[0])), s.names(s.authors(c.sides[1], file.Names[1]))
	collision := Collision{Kind: Merges, Sessions: union(first, second), Lines: file.Lines[0]}
	if len(first) == 0 || len(second) == 0 || len(collision.Sessions) < 2 || !slices.ContainsFunc(file.Names[:], s.wanted) {
		return
	}
	if file.Conflict != "" {
		collision.Kind, collision.Why = Conflicting, why(file, 0)
	}
	s.add(file.Names[0], collision)
}

func (s *surveyor) wanted(file string) bool { return s.Only == "." || workspace.Within(s.Only, file) }

// names returns those of the sessions that the reader may see, each once.
func (s *surveyor) names(sessions []Session) (names []string) {
	for _, session := range sessions {
		if s.sees(session) {
			names = union(names, []string{session.Name})
		}
	}
	return names
}

func (s *surveyor) add(name string, collision Collision) {
	file := s.files[name]
	if file == nil {
		file = &File{File: name, Kind: collision.Kind, Lines: []int{}, Collisions: []Collision{}}
		s.files[name] = file
	}
	if collision.Kind.rank() < file.Kind.rank() {
		file.Kind, file.Sessions = collision.Kind, union(collision.Sessions, file.Sessions)
	}
	file.Sessions = union(file.Sessions, collision.Sessions)
	if collision.Lines = append([]int{}, collision.Lines...); len(file.Lines) == 0 {
		file.Lines = collision.Lines
	}
	if collision.Kind != Merges {
		file.Collisions = append(file.Collisions, collision)
	}
}

// union keeps the order.
func union(first, second []string) []string {
	all := slices.Clone(first)
	for _, item := range second {
		if !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}
