// Package axtree turns Chrome's accessibility nodes into a compact outline that can be searched and paged.
package axtree

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"

	"session-bridge/internal/text"
)

// Node is the part of accessibility.Node that an outline needs. The whole type
// takes several times the memory, and a large page has 100,000 nodes.
type Node struct {
	ID          string `json:"nodeId"`
	Ignored     bool   `json:"ignored"`
	Role        value  `json:"role"`
	Name        value  `json:"name"`
	Description value  `json:"description"`
	Value       value  `json:"value"`
	Properties  []struct {
		Name  string `json:"name"`
		Value value  `json:"value"`
	} `json:"properties"`
	Children []string          `json:"childIds"`
	DOMNode  cdp.BackendNodeID `json:"backendDOMNodeId"`

	// clickable describes an element that takes clicks though it is no control.
	clickable string
}

type value struct {
	Value any `json:"value"`
}

func (v value) String() string {
	if s, ok := v.Value.(string); ok || v.Value == nil {
		return s
	}
	return fmt.Sprint(v.Value)
}

// Document is one frame's nodes, the root first.
type Document struct {
	Frame  cdp.FrameID
	Loader cdp.LoaderID
	URL    string
	Nodes  []Node
	// DOM is nil if the frame gave no snapshot.
	DOM *DOM
	// Frames are the documents inside it, by the element that holds each.
	Frames map[cdp.BackendNodeID]*Document
}

// Element identifies a node for as long as its document lives.
type Element struct {
	Frame  cdp.FrameID
	Loader cdp.LoaderID
	Node   cdp.BackendNodeID
}

// An item is a node that is worth a line. Plain text has no role.
type item struct {
	role, name string
	details    []string
	element    Element
	children   []*item
}

type builder struct {
	*Document
	byID  map[string]*Node
	scope *scope
}

// A scope collects the items of the outermost nodes that it names.
type scope struct {
	nodes  map[Element]bool
	inside bool
	items  []*item
}

// Build outlines a document, or only the parts under the given elements if there are any.
func Build(document *Document, only ...Element) Outline {
	s := &scope{nodes: map[Element]bool{}}
	for _, element := range only {
		s.nodes[element] = true
	}
	items := document.items(s)
	if len(only) > 0 {
		items = s.items
	}
	var outline Outline
	outline.add(items, 0, -1)
	return outline
}

func (d *Document) items(s *scope) []*item {
	if len(d.Nodes) == 0 {
		return nil
	}
	b := builder{d, make(map[string]*Node, len(d.Nodes)), s}
	for i := range d.Nodes {
		b.byID[d.Nodes[i].ID] = &d.Nodes[i]
	}
	b.markClickables()
	return b.visit(&d.Nodes[0])
}

func (b builder) visit(node *Node) []*item {
	element := Element{b.Frame, b.Loader, node.DOMNode}
	if b.scope.inside || !b.scope.nodes[element] {
		return b.condense(node, element)
	}
	b.scope.inside = true
	items := b.condense(node, element)
	b.scope.inside, b.scope.items = false, append(b.scope.items, items...)
	return items
}

func (b builder) childrenOf(node *Node) (children []*item) {
	for _, id := range node.Children {
		if child := b.byID[id]; child != nil {
			delete(b.byID, id) // No node is visited twice, whatever aria-owns does.
			children = append(children, b.visit(child)...)
		}
	}
	return withoutLabels(children)
}

// condense returns what stands for a node: itself, its children or nothing.
func (b builder) condense(node *Node, element Element) []*item {
	role := node.Role.String()
	if node.Ignored || role == "RootWebArea" {
		return b.childrenOf(node)
	}
	it := &item{role: strings.ToLower(role), name: node.Name.String(), element: element}
	switch role {
	case "InlineTextBox", "LineBreak", "ListMarker":
		return nil
	case "StaticText":
		if it.role = ""; strings.TrimSpace(it.name) == "" {
			return nil
		}
		return []*item{it}
	case "Iframe", "IframePresentational":
		it.role = "iframe"
		if inner := b.Frames[node.DOMNode]; inner != nil && len(inner.Nodes) > 0 {
			it.children = inner.items(b.scope)
		} else {
			it.details = []string{"(could not be read)"}
		}
		return []*item{it}
	}
	var focusable, editable bool
	it.details, focusable, editable = b.details(node)
	if editable || slices.Contains([]string{"Date", "DateTime", "InputTime", "ColorWell"}, role) {
		return []*item{it} // Its children only repeat its value.
	}
	it.children = b.childrenOf(node)
	if node.clickable != "" {
		it.asClickable(role, node.clickable)
		return []*item{it}
	}
	plain := !focusable && len(it.details) == 0
	if plain && it.name == "" && isWrapper(role) {
		if role == "paragraph" && allText(it.children) {
			return []*item{{name: joinNames(it.children, ""), element: element}}
		}
		return it.children
	}
	it.mergeChildren()
	if plain && it.name == "" && len(it.children) == 1 && (role == "listitem" || role == "cell") {
		return it.children
	}
	return []*item{it}
}

func isWrapper(role string) bool {
	switch role {
	case "generic", "none", "paragraph", "LabelText", "Legend", "rowgroup", "MenuListPopup", "LayoutTable", "LayoutTableRow",
		"LayoutTableCell", "strong", "emphasis", "code", "mark", "time", "Abbr", "subscript", "superscript", "Pre", "Section":
		return true
	}
	return false
}

// mergeChildren removes what a node and its children would both say.
func (it *item) mergeChildren() {
	notPlainCell := func(c *item) bool {
		return (c.role != "cell" && c.role != "columnheader" && c.role != "rowheader") || len(c.children)+len(c.details) > 0
	}
	switch {
	case len(it.children) == 0:
	case it.role == "row" && !slices.ContainsFunc(it.children, notPlainCell):
		it.name, it.children = joinNames(it.children, " | "), nil
	case allText(it.children) && it.name == "" && len(it.children) <= 3:
		it.name, it.children = joinNames(it.children, ""), nil
	case withoutSpaces(it.name) != withoutSpaces(joinNames(it.children, "")):
	case allText(it.children):
		it.children = nil
	case it.role == "cell" || it.role == "gridcell" || it.role == "row":
		it.name = ""
	}
}

// withoutLabels drops text that the control beside it already has as its name.
func withoutLabels(items []*item) []*item {
	names := func(i int, label string) bool {
		if i < 0 || i >= len(items) || withoutSpaces(items[i].name) != label {
			return false
		}
		return slices.Contains([]string{"textbox", "searchbox", "combobox", "listbox", "checkbox", "radio", "spinbutton", "slider", "switch", "date"}, items[i].role)
	}
	kept := make([]*item, 0, len(items))
	for i, it := range items {
		if it.role != "" || (!names(i+1, withoutSpaces(it.name)) && !names(i-1, withoutSpaces(it.name))) {
			kept = append(kept, it)
		}
	}
	return kept
}

func (b builder) details(node *Node) (details []string, focusable, editable bool) {
	role := node.Role.String()
	rich := false
	for _, property := range node.Properties {
		switch name, v := property.Name, property.Value.String(); name {
		case "focusable":
			focusable = v == "true"
		case "editable":
			editable = v == "plaintext"
			rich = v == "richtext"
		case "disabled", "focused", "required", "readonly", "selected", "modal", "busy", "multiselectable", "invalid":
			if v != "false" && v != "0" && v != "" {
				details = append(details, name)
			}
		case "checked", "pressed":
			details = append(details, cmp.Or(map[string]string{"true": name, "false": "un" + name}[v], name+"="+v))
		case "expanded":
			details = append(details, map[string]string{"true": "expanded", "false": "collapsed"}[v])
		case "level":
			if role == "heading" {
				details = append(details, "level="+v)
			}
		case "url":
			if role == "link" {
				details = append(details, b.shorten(v))
			}
		}
	}
	if rich && focusable { // Its value is in its children.
		details = append(details, "editable")
	} else if v := node.Value.String(); v != "" {
		details = append([]string{"value=" + quote(v)}, details...)
	}
	if description := node.Description.String(); description != "" && description != node.Name.String() {
		details = append(details, "description="+quote(description))
	}
	return details, focusable, editable
}

// shorten drops the origin that a link shares with its page.
func (b builder) shorten(link string) string {
	if page, err := url.Parse(b.URL); err == nil && page.Host != "" {
		if path, ok := strings.CutPrefix(link, page.Scheme+"://"+page.Host+"/"); ok {
			link = "/" + path
		}
	}
	return text.Excerpt(link, 100)
}

func allText(items []*item) bool {
	return len(items) > 0 && !slices.ContainsFunc(items, func(it *item) bool { return it.role != "" })
}

// joinNames joins with the separator, or if that is empty with a space wherever two words would touch.
func joinNames(items []*item, separator string) string {
	var out strings.Builder
	for i, it := range items {
		if i > 0 && separator != "" {
			out.WriteString(separator)
		} else if i > 0 && it.name != "" && !strings.ContainsAny(it.name[:1], ".,;:!?)%") {
			out.WriteByte(' ')
		}
		out.WriteString(it.name)
	}
	return out.String()
}

func withoutSpaces(s string) string { return strings.Join(strings.Fields(s), "") }
