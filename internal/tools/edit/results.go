package edit

import (
	"slices"
	"strings"

	"session-bridge/internal/editor"
	"session-bridge/internal/text"
	editortools "session-bridge/internal/tools/editor"
)

func report(origin editor.Origin, e editor.Edited) *editortools.Report {
	r := editortools.NewReport(origin)
	switch {
	case len(e.Files) == 0:
		r.Line("Nothing to change.")
		return r
	case !e.Applied:
		r.Line("Preview of %s. Nothing was written.", text.Count(len(e.Files), "file"))
	case len(e.Files) == 1:
		r.Line("Changed %s, now at version %d.", r.Rel(e.Files[0]), e.Versions[e.Files[0]])
	default:
		r.Line("Changed %s.", text.Count(len(e.Files), "file"))
	}
	diff(r, e)
	r.Files("Left unsaved in the editor", e.Unsaved)
	switch {
	case e.NewErrors > 0:
		r.Line("New errors (%d):", e.NewErrors)
		if r.Fit(len(e.ErrorsAfterEdit), r.Room()*2/3, func(i int) { r.Diagnostics(e.ErrorsAfterEdit[i : i+1]) }) < e.NewErrors {
			r.Line("diagnostics_get gives the rest.")
		}
	case e.Checked && e.Dependents > 0:
		r.Line("No new errors in the changed files, or in the %d that may depend on them.", e.Dependents)
	case e.Compared && !e.Checked:
		r.Line("The check for new errors found none, but is incomplete.")
	case e.Checked:
		r.Line("No new errors in the changed files. Found no dependent file that can be checked.")
	}
	return r
}

// diff adds a short diff. Of a long one it adds the counts by file, and for a preview one part.
func diff(r *editortools.Report, e editor.Edited) {
	const diffRoom, countsRoom = 2200, 800
	if len(e.Diff) <= diffRoom {
		r.Block(e.Diff)
		return
	}
	room := r.Room()
	if e.Offset == 0 {
		shown := r.Fit(len(e.Changes), countsRoom, func(i int) {
			r.Line("%s +%d -%d", r.Rel(e.Changes[i].File), e.Changes[i].Added, e.Changes[i].Removed)
		})
		if shown < len(e.Changes) {
			r.Line("and %s", text.Count(len(e.Changes)-shown, "more file"))
		}
		room = diffRoom - (room - r.Room())
	}
	if e.Applied {
		r.Line("The diff is long. git_diff shows it, and edit_revert with preview shows it reversed.")
		return
	}
	part := text.Head(e.Diff, max(room, countsRoom))
	if whole := strings.LastIndexByte(part, '\n'); whole >= 0 {
		part = part[:whole+1]
	}
	if r.Block(part); len(part) < len(e.Diff) {
		r.Page(editor.Page{NextOffset: e.Offset + len(part)})
	}
}

type edited struct {
	editor.Origin
	editor.Edited
}

func (e edited) Text() string { return report(e.Origin, e.Edited).String() }

type renamed struct {
	editor.Origin
	editor.Renamed
}

func (e renamed) Text() string {
	r := report(e.Origin, e.Edited)
	if e.Offset == 0 {
		others := slices.DeleteFunc(slices.Clone(e.Leftovers), func(l editor.Location) bool { return slices.Contains(e.DynamicImports, l) })
		r.Aside(editortools.DynamicImportsTitle, e.DynamicImports, r.Room()/2)
		r.Aside("The old name still occurs here:", others, r.Room()-100)
	}
	return r.String()
}

type formatted struct {
	editor.Origin
	editor.Formatted
}

func (e formatted) Text() string {
	r := report(e.Origin, e.Edited)
	r.Line("Formatter: %s", e.Formatter)
	return r.String()
}
