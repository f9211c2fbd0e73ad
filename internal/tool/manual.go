package tool

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Parameter describes one argument in words, for help and docs.
type Parameter struct{ Name, Takes, Description string }

// Parameters describes the tool's arguments in order.
func (t *Tool) Parameters() []Parameter {
	var parameters []Parameter
	for _, name := range t.Schema().PropertyOrder {
		schema := t.Schema().Properties[name]
		takes := typeInWords(schema)
		if schema.Default != nil {
			takes += ", default " + string(schema.Default)
		} else if slices.Contains(t.Schema().Required, name) {
			takes += ", required"
		}
		parameters = append(parameters, Parameter{name, takes, schema.Description})
	}
	return parameters
}

func typeInWords(schema *jsonschema.Schema) string {
	var choices []string
	for _, choice := range slices.Concat(schema.AnyOf, schema.OneOf) {
		choices = append(choices, typeInWords(choice))
	}
	for _, value := range schema.Enum {
		encoded, _ := json.Marshal(value)
		choices = append(choices, string(encoded))
	}
	switch {
	case len(choices) > 0:
		return strings.Join(choices, " or ")
	case len(schema.Types) > 0:
		return strings.Join(schema.Types, " or ")
	case schema.Type == "":
		return "any JSON"
	case schema.Items != nil:
		return "list of " + typeInWords(schema.Items)
	case len(schema.PropertyOrder) > 0:
		return "{" + strings.Join(schema.PropertyOrder, ", ") + "}"
	case schema.Minimum != nil && schema.Maximum != nil:
		return fmt.Sprintf("%s %.10g to %.10g", schema.Type, *schema.Minimum, *schema.Maximum)
	}
	return schema.Type
}

// ResultKeys lists the keys that the tool's JSON result may have, as paths such as locations[].line.
// It does not look into a result that marshals itself, since that may take one of several forms.
func (t *Tool) ResultKeys() []string { return keysOf(t.result, "", nil) }

func keysOf(t reflect.Type, path string, outer []reflect.Type) (keys []string) {
	if (path == "" && t.Implements(reflect.TypeFor[json.Marshaler]())) || slices.Contains(outer, t) {
		return nil
	}
	switch t.Kind() {
	case reflect.Pointer:
		return keysOf(t.Elem(), path, outer)
	case reflect.Slice:
		return keysOf(t.Elem(), path+"[]", outer)
	}
	fields := jsonFields(t)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		key := strings.TrimPrefix(path+"."+name, ".")
		keys = append(append(keys, key), keysOf(fields[name].Type, key, append(outer, t))...)
	}
	return keys
}
