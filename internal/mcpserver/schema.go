package mcpserver

import (
	"encoding/json"
	"strconv"

	"github.com/google/jsonschema-go/jsonschema"
)

// keywords are those that the tools' schemas use. The library's own encoder goes through
// all that exist for each argument, which delays the tool list by some milliseconds.
type keywords struct {
	Type                 string          `json:"type,omitempty"`
	Properties           json.RawMessage `json:"properties,omitempty"`
	Items                any             `json:"items,omitempty"`
	Description          string          `json:"description,omitempty"`
	Default              json.RawMessage `json:"default,omitempty"`
	Enum                 []any           `json:"enum,omitempty"`
	Minimum              *float64        `json:"minimum,omitempty"`
	Maximum              *float64        `json:"maximum,omitempty"`
	MinLength            *int            `json:"minLength,omitempty"`
	MaxLength            *int            `json:"maxLength,omitempty"`
	MinItems             *int            `json:"minItems,omitempty"`
	MaxItems             *int            `json:"maxItems,omitempty"`
	Required             []string        `json:"required,omitempty"`
	AdditionalProperties any             `json:"additionalProperties,omitempty"`
}

// encodable returns a value that has the schema's JSON, and is quicker to encode.
func encodable(s *jsonschema.Schema) any {
	switch {
	case s == nil:
		return nil
	case s.Not != nil: // The library's form of a closed object's additionalProperties.
		return false
	case s.Type == "" || len(s.Properties) != len(s.PropertyOrder): // Unions and the like are rare.
		return s
	}
	k := keywords{
		Type: s.Type, Items: encodable(s.Items), Description: s.Description, Default: s.Default, Enum: s.Enum, Minimum: s.Minimum, Maximum: s.Maximum,
		MinLength: s.MinLength, MaxLength: s.MaxLength, MinItems: s.MinItems, MaxItems: s.MaxItems, Required: s.Required,
		AdditionalProperties: encodable(s.AdditionalProperties),
	}
	if s.Properties != nil {
		k.Properties = append(k.Properties, '{')
		for i, name := range s.PropertyOrder {
			if i > 0 {
				k.Properties = append(k.Properties, ',')
			}
			property, _ := json.Marshal(encodable(s.Properties[name]))
			k.Properties = append(append(strconv.AppendQuote(k.Properties, name), ':'), property...)
		}
		k.Properties = append(k.Properties, '}')
	}
	return k
}
