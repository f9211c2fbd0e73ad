package browser

import (
	"slices"
	"strings"

	"github.com/chromedp/chromedp/kb"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// submitter returns the button that sends the fields' form. For a form
// that has none, it returns a field in which Enter sends it.
func (a *action) submitter(fields []checkedField) (e element, isButton bool, err error) {
	for _, f := range slices.Backward(fields) {
		for _, operation := range []string{"forms.submitButton", "forms.submitField"} {
			if e, err = a.inner(f.control, operation); e.object != "" || err != nil {
				return e, operation == "forms.submitButton", err
			}
		}
	}
	return e, false, fault.New(fault.NotFound, "the fields are in no form with a submit button").
		WithHint("Pass the button's target as submit.")
}

// submit sends a filled form as a user would, so that its button's handlers and its validation run.
func (a *action) submit(form Form, fields []checkedField) (err error) {
	var e element
	var at spot
	isButton := true
	if form.SubmitWith != "" {
		_, at, err = a.aim(Target{form.SubmitWith, form.Timeout}, a.approach)
	} else if e, isButton, err = a.submitter(fields); err == nil && isButton {
		at, err = a.approachWhenReady(e)
	} else if err == nil {
		_, err = script[field](a.op, e, "forms.focus", nil, false)
	}
	if err != nil {
		return notSubmitted(err)
	}
	if a.maySubmit = true; !isButton {
		a.did += ", then pressed Enter"
		return a.press(chord{key: *kb.Keys['\r']})
	}
	a.did += ", then clicked " + text.Line(at.Label)
	return a.click(at, "left", 1, 0)
}

func notSubmitted(err error) error {
	problem := fault.From(withCode(err))
	return fault.New(problem.Code, "the form was not submitted: %s", problem.Message).
		WithHint("%s", strings.TrimPrefix(problem.Hint, nothingDone))
}
