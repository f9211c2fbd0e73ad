package tool

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schemer is an argument's type that describes itself, such as a union.
type Schemer interface{ Schema() *jsonschema.Schema }

const peerArgument = "peer"

func (t *Tool) inferSchema() *jsonschema.Schema {
	schema, err := jsonschema.ForType(t.input, &jsonschema.ForOptions{
		TypeSchemas: map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[json.RawMessage](): {}},
	})
	if err != nil {
		panic(fmt.Sprintf("tool %s: %v", t.Name, err))
	}
	refine(schema, t.input, "")
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	if t.Group != "" {
		schema.Properties[peerArgument] = &jsonschema.Schema{Type: "string", Description: "Run in this peer session instead (name or id)"}
		schema.PropertyOrder = append(schema.PropertyOrder, peerArgument)
	}
	return schema
}

func (t *Tool) resolveSchema() *jsonschema.Resolved {
	resolved, err := t.Schema().Resolve(nil)
	if err != nil {
		panic(fmt.Sprintf("tool %s: %v", t.Name, err))
	}
	return resolved
}

// refine applies our tags to an inferred schema, and drops null from its
// types, since some clients refuse a list of types.
func refine(schema *jsonschema.Schema, t reflect.Type, tag reflect.StructTag) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if own, ok := reflect.New(t).Interface().(Schemer); ok {
		description := schema.Description
		*schema = *own.Schema()
		schema.Description = description
		return
	}
	if types := slices.DeleteFunc(schema.Types, func(name string) bool { return name == "null" }); len(types) == 1 {
		schema.Type, schema.Types = types[0], nil
	} else if len(types) == 0 {
		schema.Types = nil
	}
	if value, ok := tag.Lookup("default"); ok {
		if schema.Default = json.RawMessage(value); schema.Type == "string" {
			schema.Default, _ = json.Marshal(value)
		}
	}
	switch schema.Type {
	case "integer", "number":
		schema.Minimum, schema.Maximum = bound[float64](tag, "min"), bound[float64](tag, "max")
	case "string":
		schema.MinLength, schema.MaxLength = bound[int](tag, "min"), bound[int](tag, "max")
		for value := range strings.SplitSeq(tag.Get("enum"), ",") {
			if value != "" {
				schema.Enum = append(schema.Enum, value)
			}
		}
	case "array":
		schema.MinItems, schema.MaxItems = bound[int](tag, "min"), bound[int](tag, "max")
		refine(schema.Items, t.Elem(), reflect.StructTag(fmt.Sprintf("enum:%q", tag.Get("enum"))))
		// An empty schema is written as true, which some clients refuse.
		if reflect.ValueOf(*schema.Items).IsZero() {
			schema.Items.Description = "Any JSON"
		}
	case "object":
		for name, field := range jsonFields(t) {
			if property := schema.Properties[name]; property != nil {
				refine(property, field.Type, field.Tag)
			}
		}
	}
}

func bound[N int | float64](tag reflect.StructTag, name string) *N {
	value, err := strconv.ParseFloat(tag.Get(name), 64)
	if err != nil {
		return nil
	}
	return new(N(value))
}

// jsonFields returns a struct's fields by their JSON names, those of embedded structs included.
func jsonFields(t reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return fields
	}
	// reflect.VisibleFields would hide a field that has the Go name of the struct that embeds it.
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == "" && field.Anonymous {
			embedded := jsonFields(field.Type)
			maps.Copy(embedded, fields)
			fields = embedded
		} else if name != "" && name != "-" {
			fields[name] = field
		}
	}
	return fields
}

// usage lists the tool's arguments, for an error's hint.
func (t *Tool) usage() string {
	required := t.Schema().Required
	optional := slices.DeleteFunc(slices.Clone(t.Schema().PropertyOrder), func(name string) bool { return slices.Contains(required, name) })
	var parts []string
	if len(required) > 0 {
		parts = append(parts, "needs "+strings.Join(required, ", "))
	}
	if len(optional) > 0 {
		parts = append(parts, "may take "+strings.Join(optional, ", "))
	}
	return t.Name + " " + cmp.Or(strings.Join(parts, ", and "), "takes no arguments") + "."
}
