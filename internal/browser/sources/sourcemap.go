package sources

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-sourcemap/sourcemap"

	"session-bridge/internal/text"
)

// mapFile is a source map as it is served. An indexed one has only sections.
type mapFile struct {
	Version    int      `json:"version"`
	SourceRoot string   `json:"sourceRoot"`
	Sources    []string `json:"sources"`
	Contents   []string `json:"sourcesContent"`
	Ignored    []int    `json:"ignoreList"`
	OldIgnored []int    `json:"x_google_ignoreList"`
	Mappings   string   `json:"mappings"`
	Sections   []struct {
		Offset struct{ Line, Column int } `json:"offset"`
		Map    mapFile                    `json:"map"`
	} `json:"sections"`
}

// A source is one of the files that a script was made from.
type source struct {
	url string
	// content is empty if the map leaves it out.
	content string
	ignored bool
}

// A section maps a script from a zero-based line and column on. It has no mappings if it covers generated code.
type section struct {
	line, column int
	mappings     *sourcemap.Consumer
	sources      []*source
}

// A sourceMap is a parsed map, in the order of its sections.
//
// The library decodes and searches the mappings. The sections are kept here, since it
// applies a section's column offset to all of its lines, and does not read ignore lists.
type sourceMap []section

// parseMap reads a map whose sources are relative to base.
func parseMap(data []byte, base *url.URL) (sourceMap, error) {
	data = text.FromFile(data)
	if bytes.HasPrefix(data, []byte(")]}")) { // The standard allows this guard against being run as a script.
		_, data, _ = bytes.Cut(data, []byte("\n"))
	}
	var file mapFile
	if err := json.Unmarshal(data, &file); err != nil || file.Version != 3 {
		return nil, errors.New("it is no source map of version 3")
	}
	return file.sections(base, 0, 0)
}

func (f mapFile) sections(base *url.URL, line, column int) (all sourceMap, err error) {
	for _, part := range f.Sections {
		start := part.Offset.Column
		if part.Offset.Line == 0 {
			start += column
		}
		inner, err := part.Map.sections(base, line+part.Offset.Line, start)
		if err != nil {
			return nil, err
		}
		all = append(all, inner...)
	}
	s := section{line: line, column: column}
	if len(f.Sections) > 0 {
		return all, nil
	} else if f.Mappings == "" {
		return sourceMap{s}, nil
	}
	// The library gets each source's index for its name, since names need not be unique.
	indexes := make([]string, len(f.Sources))
	for i := range f.Sources {
		indexes[i], s.sources = strconv.Itoa(i), append(s.sources, f.source(i, base))
	}
	bare, _ := json.Marshal(map[string]any{"sources": indexes, "mappings": f.Mappings})
	if s.mappings, err = sourcemap.Parse("", bare); err != nil {
		return nil, fmt.Errorf("its mappings are broken: %w", err)
	}
	return sourceMap{s}, nil
}

func (f mapFile) source(index int, base *url.URL) *source {
	s := &source{url: f.Sources[index], ignored: slices.Contains(f.Ignored, index) || slices.Contains(f.OldIgnored, index)}
	if index < len(f.Contents) {
		s.content = f.Contents[index]
	}
	if f.SourceRoot != "" && !strings.Contains(s.url, "://") {
		s.url = strings.TrimSuffix(f.SourceRoot, "/") + "/" + s.url
	}
	if resolved, err := base.Parse(s.url); err == nil && !strings.Contains(s.url, "://") {
		s.url = resolved.String()
	}
	return s
}

// A location is a place in a source. Its line and column count from 1.
type location struct {
	*source
	line, column int
}

// find returns where a position in the script comes from. Its line and column count from 1.
func (m sourceMap) find(line, column int) (at location, ok bool) {
	line, column = line-1, column-1
	after, _ := slices.BinarySearchFunc(m, 0, func(s section, _ int) int {
		return cmp.Or(cmp.Compare(s.line, line), cmp.Compare(s.column, column), -1)
	})
	if after == 0 || m[after-1].mappings == nil {
		return at, false
	}
	s := m[after-1]
	if line -= s.line; line == 0 {
		column -= s.column
	}
	// The library falls back on an earlier line's last mapping, which says nothing about this line.
	at = s.lookUp(line, column)
	return at, at.source != nil && at.line > 0 && at.column > 0 && at != s.lookUp(line, -1)
}

func (s section) lookUp(line, column int) (at location) {
	defer func() { _ = recover() }() // The library panics on a mapping that names a source which the map lacks.
	name, _, sourceLine, sourceColumn, ok := s.mappings.Source(line+1, column)
	if index, err := strconv.Atoi(name); ok && err == nil {
		return location{s.sources[index], sourceLine, sourceColumn + 1}
	}
	return at
}
