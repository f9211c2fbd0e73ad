package gitview

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
)

// maxEntries bounds each of a Status's lists.
const maxEntries = 120

// Entry is one changed file.
type Entry struct {
	File   string `json:"file"`
	Status string `json:"status"`
	// From is the name that a renamed or copied file had.
	From string `json:"from,omitempty"`
}

// Status is what `git status` says.
type Status struct {
	// Branch is empty for a detached head, and Commit before the first one.
	Branch    string   `json:"branch"`
	Commit    string   `json:"commit"`
	Upstream  string   `json:"upstream"`
	Ahead     int      `json:"ahead"`
	Behind    int      `json:"behind"`
	Staged    []Entry  `json:"staged"`
	Unstaged  []Entry  `json:"unstaged"`
	Untracked []string `json:"untracked"`
	Conflicts []string `json:"conflicts"`
	// Omitted counts the files that did not fit in the lists.
	Omitted int `json:"omitted,omitempty"`
}

// Status lists names only, and so includes secret files.
func (r *Repository) Status(ctx context.Context) (Status, error) {
	s := Status{Staged: []Entry{}, Unstaged: []Entry{}, Untracked: []string{}, Conflicts: []string{}}
	// Looking inside a submodule would run that one's filters.
	output, err := r.git(ctx, "status", "--porcelain=v2", "--branch", "--ahead-behind", "--untracked-files=normal", "--ignore-submodules=dirty", "-z", "--", r.pathspec("", r.space.Root))
	records := strings.Split(output, "\x00")
	for i := 0; i < len(records); i++ {
		kind, rest, _ := strings.Cut(records[i], " ")
		// Each kind has its own number of fields before the path.
		fields := strings.SplitN(rest, " ", map[string]int{"#": 2, "1": 8, "2": 9, "u": 10, "?": 1}[kind])
		if len(fields) == 0 {
			continue
		}
		entry := Entry{File: filepath.Join(r.root, fields[len(fields)-1])}
		switch kind {
		case "#":
			s.readHeader(fields[0], fields[len(fields)-1])
		case "?":
			add(&s, &s.Untracked, entry.File)
		case "u":
			add(&s, &s.Conflicts, entry.File)
		case "2":
			i++
			entry.From = filepath.Join(r.root, records[i])
			fallthrough
		case "1":
			for side, list := range []*[]Entry{&s.Staged, &s.Unstaged} {
				if entry.Status = changeName(fields[0][side]); entry.Status != "" {
					add(&s, list, entry)
					entry.From = ""
				}
			}
		}
	}
	return s, err
}

func add[T any](s *Status, list *[]T, item T) {
	if len(*list) < maxEntries {
		*list = append(*list, item)
	} else {
		s.Omitted++
	}
}

func (s *Status) readHeader(name, value string) {
	switch {
	case value == "(initial)" || value == "(detached)":
	case name == "branch.oid":
		s.Commit = value
	case name == "branch.head":
		s.Branch = value
	case name == "branch.upstream":
		s.Upstream = value
	case name == "branch.ab":
		_, _ = fmt.Sscanf(value, "+%d -%d", &s.Ahead, &s.Behind)
	}
}

func changeName(letter byte) string {
	return map[byte]string{'M': "modified", 'T': "type changed", 'A': "added", 'D': "deleted", 'R': "renamed", 'C': "copied"}[letter]
}
