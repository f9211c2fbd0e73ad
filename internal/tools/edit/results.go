package edit

import (
	"slices"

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
	r.Block(e.Diff)
	r.Files("Left unsaved in the editor", e.Unsaved)
	if len(e.ErrorsAfterEdit) > 0 {
		r.Line("New errors:")
		r.Diagnostics(e.ErrorsAfterEdit)
	} else if e.Checked {
		r.Line("No new errors in the changed files.")
	}
	return r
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
	r.Locations(editortools.DynamicImportsTitle, e.DynamicImports)
	r.Locations("The old name still stands here:", slices.DeleteFunc(slices.Clone(e.Leftovers), func(l editor.Location) bool { return slices.Contains(e.DynamicImports, l) }))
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
