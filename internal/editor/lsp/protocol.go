// Package lsp is the language in which every back end answers questions about
// code: the part of the Language Server Protocol that the tools read.
//
// Each type flattens one of the protocol's unions, and takes whichever form a
// server sends. What goes back to a server is kept as the bytes that came.
package lsp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/url"
	"strings"

	"session-bridge/internal/editor/document"
)

// Object is a request's parameters.
type Object = map[string]any

// URI names a document.
type URI string

// FileURI is the URI of an absolute path.
func FileURI(path string) URI { return URI((&url.URL{Scheme: "file", Path: path}).String()) }

// Path is the file that the URI names, or "" if it names none.
func (u URI) Path() string {
	parsed, err := url.Parse(string(u))
	if err != nil || parsed.Scheme != "file" {
		return ""
	}
	return parsed.Path
}

// About makes the parameters of a request about a file.
func About(path string) Object { return Object{"textDocument": Object{"uri": FileURI(path)}} }

// List is a result that may be null, one value, or an array.
type List[T any] []T

// UnmarshalJSON takes all three forms.
func (l *List[T]) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("[")) || string(data) == "null" {
		return json.Unmarshal(data, (*[]T)(l))
	}
	*l = make(List[T], 1)
	return json.Unmarshal(data, &(*l)[0])
}

// Kept is a value together with its JSON, which is what it marshals to.
type Kept[T any] struct {
	Value T
	raw   json.RawMessage
}

// UnmarshalJSON decodes the value and keeps the bytes.
func (k *Kept[T]) UnmarshalJSON(data []byte) error {
	k.raw = bytes.Clone(data)
	return json.Unmarshal(data, &k.Value)
}

// MarshalJSON gives the kept bytes, else the value.
func (k Kept[T]) MarshalJSON() ([]byte, error) {
	if k.raw == nil {
		return json.Marshal(k.Value)
	}
	return k.raw, nil
}

// Location is a Location or a LocationLink.
type Location struct {
	URI         URI             `json:"uri"`
	Range       document.Range  `json:"range"`
	TargetURI   URI             `json:"targetUri"`
	TargetRange *document.Range `json:"targetSelectionRange"`
}

// Target returns the file and the place of the name there.
func (l Location) Target() (URI, document.Position) {
	return cmp.Or(l.TargetURI, l.URI), cmp.Or(l.TargetRange, &l.Range).Start
}

// Symbol is a DocumentSymbol, a SymbolInformation, a WorkspaceSymbol or a CallHierarchyItem.
type Symbol struct {
	Name      string          `json:"name"`
	Kind      int             `json:"kind"`
	Detail    string          `json:"detail"`
	Container string          `json:"containerName"`
	URI       URI             `json:"uri"`
	Location  Location        `json:"location"`
	Range     *document.Range `json:"range"`
	NameRange *document.Range `json:"selectionRange"`
	Children  []Symbol        `json:"children"`
}

// Extent is the whole declaration.
func (s Symbol) Extent() document.Range { return *cmp.Or(s.Range, &s.Location.Range) }

// Target returns the file, if the symbol names one, and the place of its name or else its start.
func (s Symbol) Target() (URI, document.Position) {
	return cmp.Or(s.URI, s.Location.URI), cmp.Or(s.NameRange, s.Range, &s.Location.Range).Start
}

// KindName spells out Kind.
func (s Symbol) KindName() string {
	kinds := [...]string{"symbol", "file", "module", "namespace", "package", "class", "method", "property", "field",
		"constructor", "enum", "interface", "function", "variable", "constant", "string", "number", "boolean", "array",
		"object", "key", "null", "enum member", "struct", "event", "operator", "type parameter"}
	if s.Kind < 0 || s.Kind >= len(kinds) {
		return kinds[0]
	}
	return kinds[s.Kind]
}

// Call is an incoming or an outgoing call.
type Call struct {
	From *Symbol `json:"from"`
	To   *Symbol `json:"to"`
	// Sites lie in the caller.
	Sites []document.Range `json:"fromRanges"`
}

// Markup is a string, a MarkedString, a MarkupContent or a list of those, as Markdown.
type Markup string

// UnmarshalJSON takes every form.
func (m *Markup) UnmarshalJSON(data []byte) error {
	var parts []Markup
	var part struct{ Language, Value string }
	switch {
	case json.Unmarshal(data, (*string)(m)) == nil:
	case json.Unmarshal(data, &parts) == nil:
		for _, part := range parts {
			*m = Markup(strings.TrimSpace(string(*m + "\n\n" + part)))
		}
	default:
		if err := json.Unmarshal(data, &part); err != nil {
			return err
		}
		if *m = Markup(part.Value); part.Language != "" {
			*m = Markup("```" + part.Language + "\n" + part.Value + "\n```")
		}
	}
	return nil
}

// The values of Diagnostic.Severity. A diagnostic without one is an error.
const (
	SeverityError = iota + 1
	SeverityWarning
	SeverityInformation
	SeverityHint
)

// Diagnostic is a problem in a file.
type Diagnostic struct {
	Range    document.Range `json:"range"`
	Severity int            `json:"severity"`
	Message  Markup         `json:"message"`
	Source   string         `json:"source,omitempty"`
	Code     any            `json:"code,omitempty"`
}

// TextEdit replaces a range.
type TextEdit struct {
	Range   document.Range `json:"range"`
	NewText string         `json:"newText"`
}

// WorkspaceEdit changes any number of files.
type WorkspaceEdit struct {
	Changes map[URI][]TextEdit `json:"changes"`
	Steps   []EditStep         `json:"documentChanges"`
}

// EditStep edits a document, or with a Kind creates, renames or deletes the file at URI.
type EditStep struct {
	Kind     string `json:"kind"`
	URI      URI    `json:"uri"`
	Document struct {
		URI URI `json:"uri"`
	} `json:"textDocument"`
	Edits []TextEdit `json:"edits"`
}

// InOrder returns the edit as steps, whichever form it has.
func (e WorkspaceEdit) InOrder() []EditStep {
	if len(e.Steps) > 0 {
		return e.Steps
	}
	var steps []EditStep
	for uri, edits := range e.Changes {
		step := EditStep{Edits: edits}
		step.Document.URI = uri
		steps = append(steps, step)
	}
	return steps
}

// Command is something that a server or an editor runs.
type Command struct {
	Command   string            `json:"command"`
	Arguments []json.RawMessage `json:"arguments,omitempty"`
}

// Action is a CodeAction or a bare Command.
type Action struct {
	Title     string            `json:"title"`
	Kind      string            `json:"kind"`
	Preferred bool              `json:"isPreferred"`
	Disabled  any               `json:"disabled"`
	Edit      *WorkspaceEdit    `json:"edit"`
	Command   json.RawMessage   `json:"command"`
	Arguments []json.RawMessage `json:"arguments"`
}

// Runs returns the action's command, if it has one.
func (a Action) Runs() (Command, bool) {
	command := Command{Arguments: a.Arguments}
	if json.Unmarshal(a.Command, &command.Command) != nil {
		_ = json.Unmarshal(a.Command, &command)
	}
	return command, command.Command != ""
}
