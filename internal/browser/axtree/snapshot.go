package axtree

import (
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"

	"session-bridge/internal/text"
)

// Styles are the computed styles that a Snapshot must have been asked for.
var Styles = []string{"cursor", "visibility"}

// Snapshot is the part of DOMSnapshot.captureSnapshot's result that tells which elements
// take clicks. The accessibility tree does not know that of a plain element with a handler.
type Snapshot struct {
	Documents []domDocument `json:"documents"`
	// Strings are what the documents' indexes stand for.
	Strings []string `json:"strings"`
}

// A domDocument lists its nodes in document order, with one column for each property.
type domDocument struct {
	Frame int `json:"frameId"`
	Nodes struct {
		Parent     []int               `json:"parentIndex"`
		Name       []int               `json:"nodeName"`
		ID         []cdp.BackendNodeID `json:"backendNodeId"`
		Attributes [][]int             `json:"attributes"`
		Listens    struct {
			Index []int `json:"index"`
		} `json:"isClickable"`
	} `json:"nodes"`
	Layout struct {
		Node   []int       `json:"nodeIndex"`
		Styles [][]int     `json:"styles"`
		Bounds [][]float64 `json:"bounds"`
	} `json:"layout"`
}

// DOM is one frame's part of a Snapshot.
type DOM struct {
	domDocument
	strings []string
}

// Frame returns a frame's part, or nil.
func (s Snapshot) Frame(id cdp.FrameID) *DOM {
	for _, document := range s.Documents {
		if d := (&DOM{document, s.Strings}); d.text(document.Frame) == string(id) {
			return d
		}
	}
	return nil
}

func (d *DOM) text(index int) string {
	if index < 0 || index >= len(d.strings) {
		return ""
	}
	return d.strings[index]
}

func (d *DOM) tag(node int) string { return strings.ToLower(d.text(d.Nodes.Name[node])) }

func (d *DOM) attribute(node int, name string) (value string, present bool) {
	for pair := range slices.Chunk(d.Nodes.Attributes[node], 2) {
		if d.text(pair[0]) == name {
			return d.text(pair[len(pair)-1]), true
		}
	}
	return "", false
}

func (d *DOM) ariaHidden(node int) bool {
	value, _ := d.attribute(node, "aria-hidden")
	return value == "true"
}

// isControl reports whether the accessibility tree already shows a node as something to act on.
func (d *DOM) isControl(node int) bool {
	_, link := d.attribute(node, "href")
	_, editable := d.attribute(node, "contenteditable")
	role, _ := d.attribute(node, "role")
	return (link && d.tag(node) == "a") || editable || slices.Contains(controlRoles, role) ||
		slices.Contains([]string{"button", "input", "select", "textarea", "summary", "label", "option"}, d.tag(node))
}

var controlRoles = strings.Fields(`button link checkbox radio switch tab menuitem menuitemcheckbox menuitemradio
	option treeitem textbox searchbox combobox slider spinbutton`)

// clickables returns the visible elements that take clicks without being controls, in document order: those
// where the pointer becomes a hand, and those with a handler of their own and nothing to click inside them.
// A handler around other things to click usually only listens for theirs, as a framework's root does.
func (d *DOM) clickables() (found []int) {
	count := len(d.Nodes.Parent)
	drawn, hand, listens := make([]bool, count), make([]bool, count), make([]bool, count)
	for i, node := range d.Layout.Node {
		if styles, box := d.Layout.Styles[i], d.Layout.Bounds[i]; len(styles) == len(Styles) && len(box) == 4 {
			drawn[node] = d.text(styles[1]) == "visible" && box[2] > 0 && box[3] > 0
			hand[node] = d.text(styles[0]) == "pointer"
		}
	}
	for _, node := range d.Nodes.Listens.Index {
		listens[node] = true
	}
	// covered marks what a control, or something hidden from assistive technology, holds.
	covered, inHand, control := make([]bool, count), make([]bool, count), make([]bool, count)
	for node, parent := range d.Nodes.Parent {
		_, inert := d.attribute(node, "inert")
		if control[node] = d.isControl(node); parent >= 0 {
			covered[node] = covered[parent] || control[parent] || inert || d.ariaHidden(parent)
			inHand[node] = hand[parent] || (inHand[parent] && !drawn[parent])
		}
	}
	holdsTarget := make([]bool, count)
	for node := count - 1; node > 0; node-- {
		tag, parent := d.tag(node), d.Nodes.Parent[node]
		element := !strings.HasPrefix(tag, "#") && !strings.HasPrefix(tag, "::") && tag != "html" && tag != "body"
		// An app's root has handlers, and an id, but no class.
		_, styled := d.attribute(node, "class")
		_, inline := d.attribute(node, "onclick")
		root := parent >= 0 && d.tag(parent) == "body" && tag == "div" && !styled && !inline
		takes := (hand[node] && !inHand[node]) || (listens[node] && !holdsTarget[node] && !root)
		if takes = takes && element && drawn[node] && !covered[node] && !control[node]; takes {
			found = append(found, node)
		}
		if parent >= 0 && (takes || control[node] || holdsTarget[node]) {
			holdsTarget[parent] = true
		}
	}
	slices.Reverse(found)
	return found
}

// describe names an element and its icon as CSS would, since their classes are all that tells what they are for.
func (d *DOM) describe(node int) string {
	selector := func(node int) string {
		if id, _ := d.attribute(node, "id"); id != "" {
			return d.tag(node) + "#" + id
		}
		class, _ := d.attribute(node, "class")
		names := strings.Fields(class)
		return strings.Join(append([]string{d.tag(node)}, names[:min(len(names), 3)]...), ".")
	}
	description := selector(node)
	for inner := node + 1; inner < min(node+6, len(d.Nodes.Parent)) && d.Nodes.Parent[inner] >= node; inner++ {
		if icon := selector(inner); icon != d.tag(inner) {
			description += " " + icon
			break
		}
	}
	return text.Excerpt(description, 100)
}
