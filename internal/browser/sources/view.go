// Package sources turns positions in the scripts that a page runs into positions in the workspace's source files.
//
// A map is read only when a position in its script is asked for. Where none
// can be read, the position stays as it was and carries a note of the reason.
package sources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"session-bridge/internal/text"
	"session-bridge/internal/workspace"
)

// Frame is a position in a script that a page runs. Its line and column count from 1.
type Frame struct {
	Function, URL string
	Line, Column  int
}

// Position is where a Frame comes from.
type Position struct {
	Function string `json:"function,omitempty"`
	// File is a path in the workspace. Failing that, it is the URL of the source, or else of the script.
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
	// Library names the package that the code belongs to. It is empty for the project's own.
	Library string `json:"library,omitempty"`
	// Note says why the position is the script's, or that the file has changed.
	Note string `json:"note,omitempty"`
}

// String is the position as a stack trace has it, without the function.
func (p Position) String() string {
	return fmt.Sprintf("%s:%d:%d%s", p.File, p.Line, p.Column, p.Remark())
}

// Remark is the note as it follows a position.
func (p Position) Remark() string {
	if p.Note == "" {
		return ""
	}
	return " [" + p.Note + "]"
}

// A View resolves the positions of one result. It reads each workspace file once, and is not safe for concurrent use.
type View struct {
	ctx   context.Context
	cache *Cache
	files files
}

// View returns a View that loads nothing more once ctx has ended.
func (c *Cache) View(ctx context.Context, in workspace.Workspace) *View {
	return &View{ctx: ctx, cache: c, files: files{Workspace: in, cache: c, found: map[*source]file{}}}
}

// Position resolves a frame.
func (v *View) Position(page Page, f Frame) Position {
	p := Position{Function: f.Function, File: f.URL, Line: f.Line, Column: f.Column, Library: libraryOf(f.URL)}
	s := v.cache.script(v.ctx, page, f.URL)
	at, mapped := s.mapping.find(f.Line, f.Column)
	switch {
	case errors.Is(s.err, ErrInline):
	case errors.Is(s.err, errNoMap):
		p.Note = s.err.Error()
	case s.err != nil:
		p.Note = "source map not read: " + text.Excerpt(s.err.Error(), 100)
	case !mapped:
		p.Note = "not in the source map"
	default:
		p.Function, p.File, p.Line, p.Column = s.functionName(f, at), text.Excerpt(at.url, 200), at.line, at.column
		if p.Library = cmp.Or(libraryOf(at.url), p.Library); p.Library == "" && at.ignored {
			p.Library = "ignored code"
		}
		if _, inPackage, ok := strings.Cut(at.url, "/node_modules/"); ok {
			p.File = text.Excerpt("node_modules/"+inPackage, 200)
		} else if own := v.files.find(v.ctx, at.source); own.path != "" {
			if p.File = own.path; at.content != "" && own.differs(at) {
				p.Note = "the file has changed since"
			}
		}
	}
	return p
}

// Brief is Position for a frame of which only the library matters if it has one. That often saves reading a large map.
func (v *View) Brief(page Page, f Frame) Position {
	if library := libraryOf(f.URL); library != "" && library != unnamedLibrary {
		return Position{Library: library}
	}
	return v.Position(page, f)
}

// Caller returns the innermost position in the project's own code, or else the innermost of all.
func (v *View) Caller(page Page, stack []Frame) *Position {
	for _, f := range stack {
		if p := v.Brief(page, f); p.Library == "" {
			return &p
		}
	}
	if len(stack) == 0 {
		return nil
	}
	return new(v.Position(page, stack[0]))
}

// unnamedLibrary stands for a chunk of libraries, of which only its map tells the names.
const unnamedLibrary = "a dependency"

// libraryOf names the package that a script or source belongs to, or returns "".
func libraryOf(address string) string {
	address, _, _ = strings.Cut(address, "?")
	const folder = "/node_modules/"
	i := strings.LastIndex(address, folder)
	switch {
	case strings.HasPrefix(address, "chrome-extension:"):
		return "an extension"
	case strings.Contains(address, "/@vite/"), strings.HasSuffix(address, "/@react-refresh"):
		return "vite"
	case i < 0:
		return ""
	}
	path := address[i+len(folder):]
	if bundle, ok := strings.CutPrefix(path, ".vite/deps/"); ok {
		// Vite ends a shared chunk's name in a hash, and writes a slash as an underscore.
		path = strings.TrimSuffix(bundle, ".js")
		if hash := len(path) - len("-12345678"); hash > 0 && path[hash] == '-' && path != strings.ToLower(path) {
			return unnamedLibrary
		}
		path = strings.ReplaceAll(path, "_", "/")
	}
	name, rest, _ := strings.Cut(path, "/")
	if strings.HasPrefix(name, "@") {
		inScope, _, _ := strings.Cut(rest, "/")
		name += "/" + inScope
	}
	return text.Excerpt(name, 40)
}

// lineOf returns a line of a text without its end, or "" if there are fewer.
func lineOf(content string, number int) string {
	for line := range strings.Lines(content) {
		if number--; number == 0 {
			return strings.TrimRight(line, "\r\n")
		}
	}
	return ""
}
