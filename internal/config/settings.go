package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// Setting is one key with its current value.
type Setting struct {
	Key   string `json:"key"`
	Value any    `json:"value"`
	Doc   string `json:"doc"`
	// Takes says in words which values are valid.
	Takes string `json:"takes"`
}

// Literal is the value as the file would hold it.
func (s Setting) Literal() string { return literal(s.Value) }

// Settings lists every setting. An empty map shows its keys with NAME for the part that is chosen freely.
func (c *Config) Settings() []Setting { return list(reflect.ValueOf(c).Elem(), "", "") }

// Get returns one setting.
func (c *Config) Get(key string) (Setting, error) {
	for _, setting := range c.Settings() {
		if setting.Key == key {
			return setting, nil
		}
	}
	leaf, tag, err := leafOf(key)
	if err != nil {
		return Setting{}, err
	}
	return list(reflect.Zero(leaf), key, tag)[0], nil
}

func list(value reflect.Value, key string, tag reflect.StructTag) (settings []Setting) {
	switch value.Kind() {
	case reflect.Struct:
		for field := range value.Type().Fields() {
			if name := field.Tag.Get("toml"); name != "-" {
				settings = append(settings, list(value.FieldByIndex(field.Index), join(key, name), field.Tag)...)
			}
		}
	case reflect.Map:
		names := value.MapKeys()
		slices.SortFunc(names, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, name := range names {
			settings = append(settings, list(value.MapIndex(name), join(key, name.String()), tag)...)
		}
		if len(names) == 0 {
			return list(reflect.Zero(value.Type().Elem()), join(key, "NAME"), tag)
		}
	default:
		if value.Kind() == reflect.Slice && value.IsNil() {
			value = reflect.MakeSlice(value.Type(), 0, 0)
		}
		return []Setting{{Key: key, Value: shown(value, tag), Doc: tag.Get("doc"), Takes: expected(value.Type(), tag)}}
	}
	return settings
}

// leafOf finds the type and the tags of the setting with that key.
func leafOf(key string) (reflect.Type, reflect.StructTag, error) {
	unknown := fault.New(fault.NotFound, "there is no setting %s", text.Line(key)).WithHint("%s", keyHint(key))
	t, tag := reflect.TypeFor[Config](), reflect.StructTag("")
	for name := range strings.SplitSeq(key, ".") {
		if t.Kind() == reflect.Map {
			t = t.Elem()
		} else if field, ok := fieldNamed(t, name); ok {
			t, tag = field.Type, field.Tag
		} else {
			return nil, "", unknown
		}
	}
	if t.Kind() == reflect.Struct || t.Kind() == reflect.Map {
		return nil, "", unknown
	}
	return t, tag, nil
}

func fieldNamed(t reflect.Type, name string) (reflect.StructField, bool) {
	if t.Kind() == reflect.Struct && name != "-" {
		for field := range t.Fields() {
			if field.Tag.Get("toml") == name {
				return field, true
			}
		}
	}
	return reflect.StructField{}, false
}

func keyHint(key string) string {
	var keys []string
	for _, setting := range Default().Settings() {
		keys = append(keys, setting.Key)
	}
	return text.DidYouMean(key, keys) + "`bridge config` lists the settings."
}

// literal writes a value as TOML, which for settings is also JSON.
func literal(value any) string {
	line, err := text.JSONLine(value)
	if err != nil {
		return fmt.Sprint(value)
	}
	return strings.TrimSuffix(string(line), "\n")
}
