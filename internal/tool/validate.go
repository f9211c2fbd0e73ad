package tool

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// decodeArguments reads a call's JSON object. Nothing at all, and null, are an empty one.
func decodeArguments(raw json.RawMessage) (map[string]any, error) {
	if len(raw) > MaxRequest {
		return nil, fault.New(fault.TooLarge, "the arguments are larger than %d MiB", MaxRequest>>20).
			WithHint("Put the text in a file, and name that file.")
	} else if !utf8.Valid(raw) {
		return nil, fault.New(fault.InvalidArgument, "the arguments are not valid UTF-8").WithHint("Convert the text to UTF-8.")
	}
	var arguments map[string]any
	if err := json.Unmarshal(raw, &arguments); err != nil && len(raw) > 0 {
		where := ""
		if mistake, located := errors.AsType[*json.SyntaxError](err); located {
			where = fmt.Sprintf(": %v, at byte %d", mistake, mistake.Offset)
		}
		return nil, fault.New(fault.InvalidArgument, "the arguments are not one JSON object%s", where).
			WithHint(`Write them as {"name": value}.`)
	}
	if arguments == nil {
		arguments = map[string]any{}
	}
	return arguments, nil
}

// validate fills in defaults, and checks the arguments against the tool's schema.
func (t *Tool) validate(arguments map[string]any) error {
	fillDefaults(t.Schema(), arguments)
	err := t.validator().Validate(arguments)
	if err == nil {
		return nil
	}
	// The library's own message says where a schema failed, and not what to send instead.
	problem := cmp.Or(mismatch(t.Schema(), "", arguments), text.Excerpt(err.Error(), 200))
	return fault.New(fault.InvalidArgument, "%s", problem).WithHint("%s", t.usage())
}

// fillDefaults takes a null for a missing argument, since some clients send one for each that they leave out.
func fillDefaults(schema *jsonschema.Schema, value any) {
	if items, ok := value.([]any); ok && schema.Items != nil {
		for _, item := range items {
			fillDefaults(schema.Items, item)
		}
	} else if object, ok := value.(map[string]any); ok {
		for name, property := range schema.Properties {
			if given := object[name]; given != nil {
				fillDefaults(property, given)
			} else if json.Unmarshal(property.Default, &given) == nil {
				object[name] = given
			} else {
				delete(object, name)
			}
		}
	}
}

// mismatch says in plain words what is wrong with the value at that path, or "".
func mismatch(schema *jsonschema.Schema, path string, value any) string {
	if schema == nil {
		return ""
	}
	if choices := slices.Concat(schema.AnyOf, schema.OneOf); len(choices) > 0 {
		var problems []string
		for _, choice := range choices {
			problem := mismatch(choice, path, value)
			if problem == "" {
				return ""
			}
			problems = append(problems, problem)
		}
		return strings.Join(problems, "; or ")
	}
	types := schema.Types
	if schema.Type != "" {
		types = []string{schema.Type}
	}
	if kind := jsonType(value); len(types) > 0 && !slices.Contains(types, kind) && (kind != "integer" || !slices.Contains(types, "number")) {
		return fmt.Sprintf("%s must be of type %s, not %s", path, strings.Join(types, " or "), kind)
	}
	switch value := value.(type) {
	case float64:
		return outOfRange(path, "", value, schema.Minimum, schema.Maximum)
	case string:
		if len(schema.Enum) > 0 && !slices.Contains(schema.Enum, any(value)) {
			choices, _ := json.Marshal(schema.Enum)
			return fmt.Sprintf("%s must be one of %s, not %q", path, choices, text.Excerpt(value, 40))
		}
		return outOfRange(path, " characters long", utf8.RuneCountInString(value), schema.MinLength, schema.MaxLength)
	case []any:
		for i, item := range value {
			if problem := mismatch(schema.Items, fmt.Sprintf("%s[%d]", path, i), item); problem != "" {
				return problem
			}
		}
		return outOfRange(path, " items long", len(value), schema.MinItems, schema.MaxItems)
	case map[string]any:
		return objectMismatch(schema, path, value)
	}
	return ""
}

func objectMismatch(schema *jsonschema.Schema, path string, object map[string]any) string {
	if path != "" {
		path += "."
	}
	closed := schema.AdditionalProperties != nil && schema.AdditionalProperties.Not != nil
	for _, name := range slices.Sorted(maps.Keys(object)) {
		property, known := schema.Properties[name]
		switch {
		case !known && closed:
			return strings.TrimSpace(fmt.Sprintf("unknown argument %q. %s", path+text.Excerpt(name, 40), text.DidYouMean(name, schema.PropertyOrder)))
		case !known:
			property = schema.AdditionalProperties
		}
		if problem := mismatch(property, path+name, object[name]); problem != "" {
			return problem
		}
	}
	for _, name := range schema.Required {
		if _, given := object[name]; !given {
			return fmt.Sprintf("the argument %s is missing", path+name)
		}
	}
	return ""
}

func outOfRange[N int | float64](path, unit string, value N, least, most *N) string {
	plain := func(n N) string {
		out, _ := json.Marshal(n)
		return string(out)
	}
	switch {
	case least != nil && value < *least:
		return fmt.Sprintf("%s must be at least %s%s, not %s", path, plain(*least), unit, plain(value))
	case most != nil && value > *most:
		return fmt.Sprintf("%s must be at most %s%s, not %s", path, plain(*most), unit, plain(value))
	}
	return ""
}

func jsonType(value any) string {
	switch value := value.(type) {
	case bool:
		return "boolean"
	case string:
		return "string"
	case float64:
		if value != math.Trunc(value) {
			return "number"
		}
		return "integer"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	}
	return "null"
}
