package browser

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// NotFilled is the code for a form in which a field does not hold the value that it was given.
const NotFilled fault.Code = "not_filled"

// Form says how to fill a form.
type Form struct {
	Fields []Field
	// Submit sends the form of the last field. SubmitWith is a target to click in place of that form's own button.
	Submit     bool
	SubmitWith string
	// Timeout replaces the default waits for each element.
	Timeout time.Duration
}

// Field is a control and the value to give it.
type Field struct {
	Target string
	// Values has one item, except for a select that takes several.
	Values []string
	// Boolean says that the value was true or false, and so does not name a radio button.
	Boolean bool
}

// FieldState is what a field holds after it was filled.
type FieldState struct {
	Target string `json:"target"`
	// Holds is the value as it is shown: quoted, cut if it is long, and only a length for a password.
	Holds string `json:"holds"`
	// Differs says that this is not the value that was given.
	Differs bool `json:"differs"`
}

func (f FieldState) String() string {
	line := text.Excerpt(strings.TrimPrefix(f.Target, textPrefix), 100) + ": " + f.Holds
	if f.Differs {
		line += " (not as given)"
	}
	return line
}

// A checkedField is a Field whose control was found, and takes the value.
type checkedField struct {
	Field
	control element
	plan    fieldPlan
}

// A fieldPlan is the page script's answer to how a control is set.
type fieldPlan struct {
	choice `json:",inline"`
	// Kind is text, picker, select, dropdown or toggle. On is the state that a toggle should have.
	Kind string `json:"kind"`
	On   bool   `json:"on"`
	// Done says that the script has set the control. Focused is the field that it has made ready for text.
	Done    bool  `json:"done"`
	Focused field `json:"focused"`
}

func (p fieldPlan) ready() bool { return p.Kind != "" && p.err(nil) == nil && p.Missing == nil }

// Fill checks all the fields, sets them in order, reads them back, and then submits the form if asked to.
func (b *Browser) Fill(ctx context.Context, form Form) (Outcome, error) {
	return b.act(ctx, form.Timeout+time.Duration(len(form.Fields))*briefTimeout/4, func(a *action) error {
		fields, err := a.checkForm(form)
		if err != nil {
			return err
		}
		a.begin("Filled no field")
		for i := range fields {
			if err := a.setField(&fields[i], form.Timeout); err != nil {
				a.readBack(fields[:i])
				return a.fieldError(i, fields[i].Field, err)
			}
			a.did = fmt.Sprintf("Filled %d of %s", i+1, text.Count(len(fields), "field"))
		}
		a.did = "Filled " + text.Count(len(fields), "field")
		last := fields[len(fields)-1]
		startScript[bool](a.op, last.control, "forms.blur")
		a.flush(false)
		if refused := a.readBack(fields); refused >= 0 {
			return a.refusedError(fields[refused].Field, refused, form.Submit)
		}
		if a.form = last.control; !form.Submit {
			return nil
		}
		return a.submit(form, fields)
	})
}

func (a *action) checkForm(form Form) ([]checkedField, error) {
	fields := make([]checkedField, len(form.Fields))
	for i, f := range form.Fields {
		fields[i].Field = f
	}
	a.checkAtOnce(fields)
	for i, f := range form.Fields {
		if fields[i].plan.ready() {
			continue
		}
		if err := a.checkField(&fields[i], form.Timeout); err != nil {
			return nil, a.fieldError(i, f, err)
		}
	}
	var err error
	if form.SubmitWith != "" { // It may well be disabled until the form is filled.
		_, err = a.locate(Target{form.SubmitWith, form.Timeout}, func(element) error { return nil })
	} else if form.Submit {
		_, _, err = a.submitter(fields)
	}
	if err != nil {
		return nil, fmt.Errorf("no field was set, since the form can't be submitted: %w", withCode(err))
	}
	return fields, nil
}

// checkAtOnce checks the fields of a page without frames in one call. Those that it leaves unready need checkField.
func (a *action) checkAtOnce(fields []checkedField) {
	frames, _ := a.frames()
	if len(frames) != 1 {
		return
	}
	var wanted []map[string]any
	for _, f := range fields {
		var steps []step
		if _, isRef := parseRef(f.Target); !isRef {
			steps = parseSteps(f.Target)
		}
		wanted = append(wanted, map[string]any{"steps": steps, "values": f.Values, "isText": !f.Boolean})
	}
	list, err := a.call(element{frame: frames[0]}, false, "batch.check", []any{wanted})
	if err != nil {
		return
	}
	controls, notes, _ := a.unpack(frames[0], list.ObjectID)
	for i, plan := range notes.Plans {
		fields[i].control, fields[i].plan = controls[i], plan
	}
}

func (a *action) checkField(f *checkedField, timeout time.Duration) error {
	_, err := a.locate(Target{f.Target, timeout}, func(e element) (err error) {
		if f.control, err = a.inner(e, "forms.control", f.Values, !f.Boolean); err != nil {
			return err
		}
		f.plan, err = script[fieldPlan](a.op, f.control, "forms.check", f.Values, !f.Boolean)
		return f.plan.err(err)
	})
	if err == nil && f.plan.Missing != nil {
		return f.plan.missingOption()
	}
	return err
}

func (a *action) setField(f *checkedField, timeout time.Duration) error {
	plan, err := script[fieldPlan](a.op, f.control, "forms.set", f.Values, !f.Boolean)
	if err != nil || !plan.ready() { // An earlier field has replaced, hidden or disabled it, or changed its options.
		if err := a.checkField(f, timeout); err != nil {
			return err
		}
		plan, err = script[fieldPlan](a.op, f.control, "forms.set", f.Values, !f.Boolean)
	}
	a.frame, f.plan = f.control.frame, plan
	switch err := plan.Focused.err(plan.err(err)); {
	case err != nil, plan.Done:
		return err
	case plan.Missing != nil:
		return plan.missingOption()
	case plan.Kind == "dropdown":
		return a.chooseFromDropdown(f, timeout)
	case plan.Kind == "toggle":
		at, err := a.approachWhenReady(f.control)
		if err != nil {
			return err
		}
		return a.click(at, "left", 1, 0)
	}
	return a.enter(unixLines(f.Values[0]), plan.Focused, f.control, false)
}

// readBack records what the fields hold. It returns the index of the first that has lost its value, or -1.
func (a *action) readBack(fields []checkedField) (refused int) {
	refused = -1
	var reads []func() (*content, error)
	for _, f := range fields {
		reads = append(reads, startScript[*content](a.op, f.control, "forms.content"))
	}
	for i := range fields {
		f, state := &fields[i], FieldState{Target: fields[i].Target, Holds: "no longer on the page"}
		now, _ := reads[i]()
		if now == nil && a.ctx.Err() == nil && a.checkField(f, time.Nanosecond) == nil { // It was drawn anew.
			now = a.content(f.control)
		}
		if now != nil {
			exact, kept := f.compare(*now)
			if state.Holds, state.Differs = now.String(), !exact; !kept && refused < 0 {
				refused = i
			}
		}
		a.fields = append(a.fields, state)
	}
	return refused
}

// compare reports whether a field holds exactly its value, and whether it has at least kept it in another format.
func (f checkedField) compare(now content) (exact, kept bool) {
	switch f.plan.Kind {
	case "toggle":
		exact = now.On != nil && *now.On == f.plan.On
	case "select":
		exact = slices.Equal(now.Options, f.plan.Options)
	case "dropdown": // Its button may show more or less than the option's label, so that decides nothing.
		return text.ContainsFold(now.Value, f.Values[0]), true
	case "picker":
		exact = strings.EqualFold(now.Value, f.Values[0])
	default:
		given := unixLines(f.Values[0])
		return now.Value == given, now.Value == given || (!now.Secret && reformats(now.Value, given))
	}
	return exact, exact
}

// fieldError says which field failed, and which were set before it. An obstacle such as a dialog stays as it is.
func (a *action) fieldError(index int, f Field, err error) error {
	if cause := context.Cause(a.ctx); cause != nil {
		return cause
	}
	problem := fault.From(withCode(err))
	if reason, ok := errors.AsType[notReady](err); ok {
		problem = reason.after(0)
	}
	hint := "No field was set. One that depends on another needs a call of its own."
	if index > 0 && a.did != "" {
		hint = "The fields after it were left alone. These were set:\n" + a.fieldList()
	}
	if rest := strings.TrimPrefix(problem.Hint, nothingDone); rest != "" {
		hint = rest + "\n" + hint
	}
	return fault.New(problem.Code, "field %d, %.100q, failed: %s", index+1, f.Target, problem.Message).
		WithHint("%s", hint).With("fields", a.fields)
}

// refusedError is for a form that was filled, but in which the page has changed or dropped a value.
func (a *action) refusedError(f Field, index int, submit bool) error {
	problem := fmt.Sprintf("field %d, %.100q, did not keep its value", index+1, f.Target)
	if submit {
		problem += ", so the form was not submitted"
	}
	return fault.New(NotFilled, "%s:\n%s", problem, a.fieldList()).With("fields", a.fields).
		WithHint("Give a value that the field takes. For one that needs single keys, use browser_type.")
}

func (a *action) fieldList() string {
	var lines []string
	for _, f := range a.fields {
		lines = append(lines, f.String())
	}
	return text.Fence(strings.Join(lines, "\n"))
}
