package config

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"session-bridge/internal/fault"
	"session-bridge/internal/filelock"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// Set gives a setting the value as typed on a command line. The rest of the file stays as it is, comments included.
func (f *File) Set(ctx context.Context, key, typed string) error {
	leaf, tag, err := leafOf(key)
	if err != nil {
		return err
	}
	value := reflect.New(leaf).Elem()
	if !setLeaf(value, tag, fromCommandLine(leaf.Kind(), typed)) {
		return fault.New(fault.InvalidArgument, "%s must be %s, not %q", key, expected(leaf, tag), typed).WithHint("Nothing was changed.")
	}
	return f.rewrite(ctx, key, literal(value.Interface()))
}

// Unset removes a key from the file, so that its default holds again.
func (f *File) Unset(ctx context.Context, key string) error {
	source, err := f.read()
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(entries(source), func(e entry) bool { return e.key == key }) {
		if _, _, err := leafOf(key); err != nil {
			return err
		}
	}
	return f.rewrite(ctx, key, "")
}

func fromCommandLine(kind reflect.Kind, typed string) any {
	switch kind {
	case reflect.String:
		return typed
	case reflect.Bool:
		if value, err := strconv.ParseBool(typed); err == nil {
			return value
		}
	case reflect.Slice:
		var document map[string]any
		if strings.HasPrefix(typed, "[") && toml.Unmarshal([]byte("list = "+typed), &document) == nil {
			return document["list"]
		}
		items := []any{}
		for item := range strings.SplitSeq(typed, ",") {
			if typed != "" && typed != "none" {
				items = append(items, strings.TrimSpace(item))
			}
		}
		return items
	default:
		if value, err := strconv.ParseInt(typed, 10, 64); err == nil {
			return value
		}
	}
	return nil
}

func (f *File) rewrite(ctx context.Context, key, value string) error {
	if err := f.Dir.Init(); err != nil {
		return err
	}
	lock, err := filelock.Wait(ctx, f.Dir.SharedLockFile(), "config")
	if err != nil {
		return f.Dir.Explain(err)
	}
	defer lock.Release()
	source, err := f.read()
	if err != nil {
		return err
	}
	var before, after map[string]any
	if toml.Unmarshal(source, &before) != nil {
		_, err := parse(f.Path(), source)
		return err
	}
	edited := withValue(source, key, value)
	if toml.Unmarshal(edited, &after) != nil || (value == "" && holds(after, key)) {
		return fault.New(fault.InvalidConfig, "%s can't be changed in the way that %s is laid out", text.Line(key), f.Path()).WithHint("Edit the file by hand.")
	}
	// A link's target may lie on another file system, and must stay the link's target.
	if target, err := filepath.EvalSymlinks(f.Path()); err == nil && target != f.Path() {
		return os.WriteFile(target, edited, statedir.FileMode)
	}
	return f.Dir.WriteDurably(f.Path(), edited)
}

func holds(table map[string]any, key string) bool {
	name, rest, nested := strings.Cut(key, ".")
	inner, _ := table[name].(map[string]any)
	return table[name] != nil && (!nested || holds(inner, rest))
}

// withValue replaces, adds or (for the value "") removes the key's assignment.
func withValue(source []byte, key, value string) []byte {
	newline := "\n"
	if bytes.Contains(source, []byte("\r\n")) {
		newline = "\r\n"
	}
	if len(source) > 0 && !bytes.HasSuffix(source, []byte("\n")) {
		source = append(source, newline...)
	}
	lineStart := func(offset int) int { return bytes.LastIndexByte(source[:offset], '\n') + 1 }
	lineEnd := func(offset int) int { return offset + bytes.IndexByte(source[offset:], '\n') + 1 }
	assignment := func(section string) string { return strings.TrimPrefix(key[len(section):], ".") + " = " + value }

	// A new line goes at the end of the innermost section that can hold it.
	at, section := len(source), ""
	all := entries(source)
	if len(all) > 0 && all[0].table {
		at = lineStart(all[0].start)
	}
	for _, e := range all {
		switch {
		case e.key == key && !e.table && value == "":
			return slices.Concat(source[:lineStart(e.start)], source[lineEnd(e.end):])
		case e.key == key && !e.table:
			return slices.Concat(source[:e.start], []byte(assignment(e.section)), source[e.end:])
		case len(e.section) >= len(section) && (e.section == "" || strings.HasPrefix(key, e.section+".")):
			at, section = lineEnd(e.end), e.section
		}
	}
	if value == "" {
		return source
	}
	return slices.Concat(source[:at], []byte(assignment(section)+newline), source[at:])
}
