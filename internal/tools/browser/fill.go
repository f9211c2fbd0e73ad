package browser

import (
	"context"
	"encoding/json"
	"strconv"

	"github.com/google/jsonschema-go/jsonschema"

	"session-bridge/internal/browser"
)

type fillArguments struct {
	Fields  []fieldArguments `json:"fields" min:"1" max:"100" private:"true" jsonschema:"Set in this order"`
	Submit  submitArgument   `json:"submit,omitempty" jsonschema:"True to send the form, or the target of a button to click"`
	Timeout seconds          `json:"timeoutSeconds,omitempty" min:"0" max:"300" jsonschema:"For each element. Default: 1 to appear, 5 to be usable"`
}

type fieldArguments struct {
	Target string     `json:"target" min:"1" jsonschema:"A ref, text=LABEL or a CSS selector"`
	Value  fieldValue `json:"value" jsonschema:"Text, an option or radio button's label, true or false, or a list of options. Dates as 2026-01-31"`
}

// fieldValue is a string, a number, a boolean or a list of strings.
type fieldValue struct {
	values  []string
	boolean bool
}

// Schema implements tool.Schemer.
func (fieldValue) Schema() *jsonschema.Schema {
	return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{
		{Type: "string"}, {Type: "number"}, {Type: "boolean"},
		{Type: "array", Items: &jsonschema.Schema{Type: "string"}},
	}}
}

// UnmarshalJSON keeps a number as it was written.
func (v *fieldValue) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '[':
		return json.Unmarshal(data, &v.values)
	case '"':
		v.values = make([]string, 1)
		return json.Unmarshal(data, &v.values[0])
	}
	v.values, v.boolean = []string{string(data)}, data[0] == 't' || data[0] == 'f'
	return nil
}

// submitArgument is a boolean or a target.
type submitArgument struct {
	submit bool
	target string
}

// Schema implements tool.Schemer.
func (submitArgument) Schema() *jsonschema.Schema {
	return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "boolean"}, {Type: "string"}}}
}

// UnmarshalJSON also takes "true" and "false" as text, which is how a shell passes them.
func (s *submitArgument) UnmarshalJSON(data []byte) (err error) {
	word := string(data)
	if data[0] == '"' {
		err = json.Unmarshal(data, &word)
	}
	if submit, notBoolean := strconv.ParseBool(word); notBoolean == nil {
		s.submit = submit
	} else {
		s.submit, s.target = word != "", word
	}
	return err
}

func fill(ctx context.Context, b *browser.Browser, in fillArguments) (browser.Outcome, error) {
	form := browser.Form{Submit: in.Submit.submit, SubmitWith: in.Submit.target, Timeout: in.Timeout.duration()}
	for _, f := range in.Fields {
		form.Fields = append(form.Fields, browser.Field{Target: f.Target, Values: f.Value.values, Boolean: f.Value.boolean})
	}
	return b.Fill(ctx, form)
}
