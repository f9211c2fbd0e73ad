package editor

import (
	"context"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// errorWatch compares the errors before and after an edit, in its files and in those that depend on them. It never fails an edit.
type errorWatch struct {
	*View
	drafts     []draft
	dependents []string
	before     []Diagnostic
	// compared are the files whose errors from before are known. It is nil once a server has failed to answer.
	compared map[string]bool
	// unlisted says that the search for dependents ran out of time.
	unlisted bool
}

// dependentsTime is how long the files that depend on an edit are checked for, before it and again after it.
func (v *View) dependentsTime() time.Duration { return v.settings.Wait / 3 }

// watchErrors runs before the drafts are made.
func watchErrors(ctx context.Context, v *View, drafts []draft) *errorWatch {
	w := &errorWatch{View: v, drafts: drafts}
	// What the editor has changed already has no errors from before to compare with.
	own, answered := w.changedFiles(ctx, func(d draft) bool { return !d.create && d.made == nil })
	if !answered {
		return w
	}
	bounded, cancel := context.WithTimeout(ctx, v.dependentsTime())
	defer cancel()
	var err error
	w.dependents, err = dependents(bounded, v, drafts)
	w.before, w.compared = w.otherFiles(ctx, bounded, w.dependents)
	w.before, w.unlisted = append(w.before, own...), err != nil
	return w
}

// finish runs after the edit, and fills in what it did to the errors.
func (w *errorWatch) finish(ctx context.Context, renamed [2]string, edited *Edited) {
	if w.compared == nil {
		return
	}
	own, answered := w.changedFiles(ctx, func(d draft) bool { return !d.remove })
	if !answered {
		return
	}
	bounded, cancel := context.WithTimeout(ctx, w.dependentsTime())
	defer cancel()
	again := slices.DeleteFunc(slices.Clone(w.dependents), func(path string) bool { return !w.compared[path] })
	others, checked := w.otherFiles(ctx, bounded, again)
	added := newErrors(w.before, append(own, others...), renamed)
	edited.ErrorsAfterEdit, edited.NewErrors = added[:min(len(added), maxSideList)], len(added)
	edited.Dependents, edited.Compared, edited.Checked = len(checked), true, !w.partial
	if len(checked) < len(w.dependents) || w.unlisted {
		edited.Checked = false
		w.note("Only %d of at least %s that may depend on the change were checked for errors within the limit of %s. diagnostics_get checks the workspace.",
			len(checked), text.Count(len(w.dependents), "file"), text.Duration(w.dependentsTime()))
	}
	if edited.Checked && slices.ContainsFunc(w.drafts, func(d draft) bool { return !d.remove && offScreen(ctx, w.View, d.before.Path) }) {
		edited.Checked = false
		w.note("VS Code may not check a file that is off screen. diagnostics_get with file makes sure.")
	}
}

// changedFiles returns the errors of the wanted drafts' files, and whether every server for them answered.
func (w *errorWatch) changedFiles(ctx context.Context, wanted func(draft) bool) (found []Diagnostic, answered bool) {
	bounded, cancel := context.WithTimeout(ctx, w.settings.Wait)
	defer cancel()
	var files []string
	for _, d := range w.drafts {
		if wanted(d) && (len(w.drafts) == 1 || w.languageOf(d.before.Path) != "") {
			files = append(files, d.before.Path)
		}
	}
	s := newSweep(w.View)
	var err error
	if len(files) == 1 {
		s.problems, err = checkFile(bounded, w.View, files[0])
	} else {
		err = s.opened(bounded, files)
	}
	if err == nil && len(s.addUnresolved(bounded, files)) > 0 {
		err = fault.New(fault.Failed, "the language server did not say which names it can resolve").WithHint("diagnostics_get tries again.")
	}
	if err != nil && w.languageOf(files[0]) != "" {
		failure := fault.From(err)
		if bounded.Err() != nil {
			failure = fault.New(fault.Timeout, "the language server did not answer within %s", text.Duration(w.settings.Wait)).
				WithHint("diagnostics_get tries again.")
		}
		w.note("Not checked for errors: %s. %s", failure.Message, failure.Hint)
	}
	return toDiagnostics(ctx, w.View, s.problems, lsp.SeverityError), err == nil
}

// otherFiles returns the errors of those of the files that can be checked before bounded ends, and which those are.
func (w *errorWatch) otherFiles(ctx, bounded context.Context, files []string) ([]Diagnostic, map[string]bool) {
	s := newSweep(w.View)
	if len(files) == 0 {
		return nil, s.checked
	}
	for _, together := range w.byLanguage(files) {
		// The files that a failure leaves out are counted.
		_ = s.language(bounded, together)
	}
	checked := slices.DeleteFunc(slices.Clone(files), func(path string) bool { return !s.checked[path] })
	for _, path := range s.addUnresolved(bounded, checked) {
		delete(s.checked, path)
	}
	problems, err := s.withShown(ctx)
	if err != nil {
		clear(s.checked)
	}
	problems = slices.DeleteFunc(problems, func(p backend.Problem) bool { return !s.checked[p.Path] })
	return toDiagnostics(ctx, w.View, problems, lsp.SeverityError), s.checked
}

// newErrors compares by file and message, since an edit moves the lines. A rename changes the messages that have the name.
func newErrors(before, after []Diagnostic, renamed [2]string) []Diagnostic {
	key := func(d Diagnostic) [2]string {
		for _, name := range renamed {
			for _, offset := range slices.Backward(document.Occurrences(d.Message, name)) {
				d.Message = d.Message[:offset] + "\x00" + d.Message[offset+len(name):]
			}
		}
		// The further lines are details, such as where something else is declared.
		first, _, _ := strings.Cut(d.Message, "\n")
		return [2]string{d.File, first}
	}
	known := map[[2]string]int{}
	for _, d := range before {
		known[key(d)]++
	}
	added := []Diagnostic{}
	for _, d := range after {
		if known[key(d)]--; known[key(d)] < 0 {
			added = append(added, d)
		}
	}
	return added
}
