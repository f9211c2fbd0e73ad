package config

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// parse reads a file's text over the defaults. It takes every good value, and returns the first bad one's error.
func parse(path string, source []byte) (*Config, error) {
	config := Default()
	var document map[string]any
	if err := toml.Unmarshal(source, &document); err != nil {
		line, problem := syntaxProblem(source, err)
		return config, fault.New(fault.InvalidConfig, "%s, line %d: %s", path, line, text.Line(problem)).
			WithHint(`Correct that line. The file is TOML: autoStart = true, permissions.write = "ask".`)
	}
	d := decoder{path: path, source: source}
	d.assign(reflect.ValueOf(config).Elem(), "", "", document)
	config.Unknown = d.unknown
	if len(d.bad) > 0 {
		return config, d.bad[0]
	}
	return config, nil
}

// syntaxProblem locates and words the library's error. That shows only the first byte of a character outside ASCII,
// such as a no-break space or a curly quote, which is put right here.
func syntaxProblem(source []byte, err error) (line int, problem string) {
	line, problem = 1, strings.TrimPrefix(err.Error(), "toml: ")
	syntax, located := errors.AsType[*toml.DecodeError](err)
	if !located {
		return line, problem
	}
	line, column := syntax.Position()
	if lines := bytes.Split(source, []byte("\n")); line <= len(lines) && column <= len(lines[line-1]) {
		rest := lines[line-1][column-1:]
		if character, size := utf8.DecodeRune(rest); size > 1 {
			problem = strings.Replace(problem, fmt.Sprintf("%#U", rest[0]), fmt.Sprintf("%#U", character), 1)
		}
	}
	return line, problem
}

type decoder struct {
	path         string
	source       []byte
	bad, unknown []*fault.Error
}

func (d *decoder) problem(key, format string, args ...any) *fault.Error {
	line := 1
	for _, entry := range entries(d.source) {
		if entry.key == key || strings.HasPrefix(entry.key, key+".") || (!entry.table && strings.HasPrefix(key, entry.key+".")) {
			line += bytes.Count(d.source[:entry.start], []byte("\n"))
			break
		}
	}
	return fault.New(fault.InvalidConfig, "%s, line %d: %s", d.path, line, text.Line(fmt.Sprintf(format, args...)))
}

func (d *decoder) assign(target reflect.Value, key string, tag reflect.StructTag, value any) {
	if kind := target.Kind(); kind != reflect.Struct && kind != reflect.Map {
		if !setLeaf(target, tag, value) {
			d.bad = append(d.bad, d.problem(key, "%s must be %s, not %s", key, expected(target.Type(), tag), literal(value)).
				WithHint("Correct that line, or run: bridge config %s VALUE", text.Line(key)))
		}
		return
	}
	table, ok := value.(map[string]any)
	if !ok {
		d.bad = append(d.bad, d.problem(key, "%s must be a section, not %s", key, literal(value)).WithHint("`bridge config` lists the settings in it."))
	}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		inner := join(key, name)
		if target.Kind() == reflect.Map {
			if target.IsNil() {
				target.Set(reflect.MakeMap(target.Type()))
			}
			element := reflect.New(target.Type().Elem()).Elem()
			d.assign(element, inner, tag, table[name])
			target.SetMapIndex(reflect.ValueOf(name), element)
		} else if field, ok := fieldNamed(target.Type(), name); ok {
			d.assign(target.FieldByIndex(field.Index), inner, field.Tag, table[name])
		} else {
			d.reject(inner)
		}
	}
}

func (d *decoder) reject(key string) {
	problem := d.problem(key, "there is no setting %s", key).WithHint("%s", keyHint(key))
	// A mistyped denial must not leave a tool open.
	if strings.HasPrefix(strings.ToLower(key), "permission") {
		d.bad = append(d.bad, problem)
	} else {
		d.unknown = append(d.unknown, problem)
	}
}

// setLeaf stores a TOML value in a setting, unless it does not fit.
func setLeaf(target reflect.Value, tag reflect.StructTag, value any) bool {
	switch value := value.(type) {
	case bool:
		if target.Kind() != reflect.Bool {
			return false
		}
		target.SetBool(value)
	case int64:
		least, errLeast := strconv.ParseInt(tag.Get("min"), 10, 64)
		most, errMost := strconv.ParseInt(tag.Get("max"), 10, 64)
		if !target.CanInt() || (errLeast == nil && value < least) || (errMost == nil && value > most) {
			return false
		}
		target.SetInt(value)
	case string:
		if enum := tag.Get("enum"); target.Kind() != reflect.String || (enum != "" && !slices.Contains(strings.Split(enum, ","), value)) {
			return false
		}
		target.SetString(value)
	case []any:
		if target.Kind() != reflect.Slice {
			return false
		}
		list := reflect.MakeSlice(target.Type(), len(value), len(value))
		for i, item := range value {
			if !setLeaf(list.Index(i), tag, item) {
				return false
			}
		}
		target.Set(list)
	default:
		return false
	}
	return true
}

// expected says in words what a setting takes.
func expected(t reflect.Type, tag reflect.StructTag) string {
	choices := `"` + strings.ReplaceAll(tag.Get("enum"), ",", `", "`) + `"`
	switch kind := t.Kind(); {
	case kind == reflect.Bool:
		return "true or false"
	case kind == reflect.Slice && tag.Get("enum") != "":
		return "a list of " + choices
	case kind == reflect.Slice:
		return "a list of strings"
	case tag.Get("enum") != "":
		return "one of " + choices
	case kind == reflect.String:
		return "a string"
	case tag.Get("max") != "":
		return fmt.Sprintf("a whole number from %s to %s", tag.Get("min"), tag.Get("max"))
	case tag.Get("min") != "":
		return "a whole number of at least " + tag.Get("min")
	}
	return "a whole number"
}

// entry is a table header or an assignment, with its bytes in the source.
type entry struct {
	key        string
	table      bool
	section    string
	start, end int
}

// entries lists the source's entries, as far as it parses.
func entries(source []byte) []entry {
	var parser unstable.Parser
	var found []entry
	section := ""
	for parser.Reset(source); parser.NextExpression(); {
		node := parser.Expression()
		next := entry{table: node.Kind != unstable.KeyValue, start: -1}
		for part := node.Key(); part.Next(); {
			next.key = join(next.key, string(part.Node().Data))
			if next.start < 0 {
				next.start = int(part.Node().Raw.Offset)
			}
			next.end = int(part.Node().Raw.Offset + part.Node().Raw.Length)
		}
		if next.table {
			section = next.key
		} else {
			next.key, next.end = join(section, next.key), int(node.Raw.Offset+node.Raw.Length)
		}
		next.section = section
		found = append(found, next)
	}
	return found
}

func join(key, name string) string {
	if key == "" {
		return name
	}
	return key + "." + name
}
