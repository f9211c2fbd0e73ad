package browser

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"session-bridge/internal/browser/capture"
	"session-bridge/internal/text"
)

const shownErrors = 5

// Outcome is what an action did, and what came of it.
type Outcome struct {
	Did string `json:"did"`
	// State is that of a clicked control afterwards, such as checked or collapsed.
	State string `json:"state,omitempty"`
	// Fields are those that were filled, as they are now.
	Fields []FieldState `json:"fields,omitempty"`
	// Page is the current tab afterwards, and Moved says that it is another tab or document, or has another URL.
	Page  Tab  `json:"page"`
	Moved bool `json:"moved"`
	// Status is that of a new document.
	Status int      `json:"status,omitempty"`
	Notes  []string `json:"notes"`
	// Errors are the first of the console's new errors, and MoreErrors counts the rest.
	Errors     []capture.Message `json:"errors"`
	MoreErrors int               `json:"moreErrors"`
}

// Text renders the outcome for a model.
func (o Outcome) Text() string {
	lines := []string{o.Did + "."}
	for _, field := range o.Fields {
		lines = append(lines, "  "+field.String())
	}
	if o.Moved {
		lines = append(lines, "Page: "+o.Page.String())
		if o.Status >= 300 {
			lines[len(lines)-1] += fmt.Sprintf(" (HTTP %d)", o.Status)
		}
	}
	lines = append(lines, o.Notes...)
	if len(o.Errors) > 0 {
		lines = append(lines, "New console errors:\n"+text.Fence(capture.Lines(o.Errors)))
	}
	if o.MoreErrors > 0 {
		lines = append(lines, fmt.Sprintf("%d more: see browser_console.", o.MoreErrors))
	}
	return text.ForModel(strings.Join(lines, "\n"))
}

// noteInvalidField passes on why a form was not sent. The browser says that in a bubble
// outside the page, and a page that checks its fields itself marks them.
func (a *action) noteInvalidField() {
	var left bool
	if a.b.locked(func() { left = a.latestNavigation().number > 0 }); left {
		return
	}
	document := element{frame: a.frame}
	marks := startScript[[]string](a.op, cmp.Or(a.form, document), "forms.markedInvalid", a.form.object != "")
	if problem, _ := script[string](a.op, document, "forms.validationError"); problem != "" {
		a.notes = append(a.notes, "The form can't be sent, since "+text.Line(problem))
	}
	marked, _ := marks()
	for _, field := range marked {
		a.notes = append(a.notes, "The page marks "+text.Line(field))
	}
}

func (a *action) outcome(ctx context.Context) Outcome {
	b := a.b
	result := Outcome{Did: a.did, State: a.state, Fields: a.fields, Notes: []string{}}
	var popups []*tab
	var now *tab
	var n navigation
	b.locked(func() {
		popups, now, n = a.newTabs(), cmp.Or(b.current, a.tab), a.tab.document
		result.Notes = append(result.Notes, b.notes.Items()[max(0, a.before.notes-b.notes.Dropped()):]...)
		if a.tab.chooser != nil {
			result.Notes = append(result.Notes, "That asked for a file. To give one, call browser_upload with the same target.")
		}
		if a.awaitsDownload() {
			result.Notes = append(result.Notes, "A download has not ended yet. bridge_events reports its end, from the source browser.")
		}
		result.Moved = now != a.tab || a.tab.url != a.before.url
	})
	result.Page = b.describe(ctx, now)
	if n.number > a.before.navigations {
		document, _ := b.Network.Document(n.loader)
		if result.Moved, result.Status = true, document.Status; document.Unreachable() {
			result.Notes = append(result.Notes, "It did not load: "+document.Error+". "+loadHint(document.Error))
		}
	}
	for _, popup := range popups[:min(len(popups), shownErrors)] {
		result.Notes = append(result.Notes, fmt.Sprintf("New tab: %s. Switch to it with browser_navigate tab: %q.", b.describe(ctx, popup), popup.id))
	}
	if pending := a.unanswered(); len(pending) > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("No answer yet to %s, first: %s", text.Count(len(pending), "request"), pending[0].Line()))
	}
	result.Notes = append(result.Notes, a.notes...)
	logged, _ := b.Messages(ctx, capture.ConsoleQuery{
		Tab: a.tab.id, Level: capture.LevelError, After: &a.before.messages, Limit: shownErrors,
	})
	result.Errors, result.MoreErrors = logged.Messages, logged.Later
	for i := range result.Errors {
		result.Errors[i].Text = text.Clip(result.Errors[i].Text, 500)
	}
	return result
}
