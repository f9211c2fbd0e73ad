package editor

import (
	"cmp"
	"context"
	"fmt"

	"session-bridge/internal/editor"
	"session-bridge/internal/editor/gitview"
	"session-bridge/internal/text"
)

type status struct {
	editor.Origin
	gitview.Status
}

func gitStatus(ctx context.Context, v *editor.View, _ struct{}) (status, error) {
	repository, err := gitview.Open(ctx, v.Workspace)
	if err != nil {
		return status{}, err
	}
	found, err := repository.Status(ctx)
	return status{v.Origin(), found}, err
}

func (s status) Text() string {
	r := NewReport(s.Origin)
	head := "Branch " + cmp.Or(s.Branch, "none (detached at "+text.Head(s.Commit, 7)+")")
	if s.Upstream != "" {
		head += fmt.Sprintf(", %d ahead of and %d behind %s", s.Ahead, s.Behind, s.Upstream)
	}
	r.Line("%s", head)
	r.Files("Conflicts", s.Conflicts)
	for i, entries := range [][]gitview.Entry{s.Staged, s.Unstaged} {
		for _, entry := range entries {
			name := r.Rel(entry.File)
			if entry.From != "" {
				name = r.Rel(entry.From) + " → " + name
			}
			r.Line("%s, %s: %s", [...]string{"Staged", "Unstaged"}[i], entry.Status, name)
		}
	}
	r.Files("Untracked", s.Untracked)
	if s.Omitted > 0 {
		r.Line("%s left out. `git status` lists all.", text.Count(s.Omitted, "more file"))
	} else if len(s.Conflicts)+len(s.Staged)+len(s.Unstaged)+len(s.Untracked) == 0 {
		r.Line("No changes.")
	}
	return r.Body()
}

type diffInput struct {
	Base   string `json:"base,omitempty" max:"300" jsonschema:"A branch or commit. Shows all changes since HEAD parted from it"`
	Staged bool   `json:"staged,omitempty" jsonschema:"Compare the index, and not the files"`
	File   string `json:"file,omitempty" jsonschema:"A file or a folder"`
	Paging
}

type diff struct {
	editor.Origin
	gitview.Diff
}

func gitDiff(ctx context.Context, v *editor.View, in diffInput) (diff, error) {
	repository, err := gitview.Open(ctx, v.Workspace)
	if err != nil {
		return diff{}, err
	}
	found, err := repository.Diff(ctx, gitview.DiffQuery{Base: in.Base, Staged: in.Staged, File: in.File, Offset: in.Offset})
	return diff{v.Origin(), found}, err
}

func (d diff) Text() string {
	r := NewReport(d.Origin)
	if d.Diff.Diff == "" {
		r.Line("No differences to show.")
	} else {
		r.Block(d.Diff.Diff)
	}
	r.Page(editor.Page{NextOffset: d.NextOffset})
	r.Files("Untracked, and not shown", d.Untracked)
	r.Files("Changed too, but secret", d.Withheld)
	return r.Body()
}
