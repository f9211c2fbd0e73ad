package axtree

import (
	"slices"
	"strconv"
	"unicode"

	"github.com/chromedp/cdproto/cdp"
)

// markClickables marks the nodes of the elements that take clicks. Chrome leaves an element
// without text or role out of its tree; such a one gets a node at its place in the document.
func (b builder) markClickables() {
	if b.DOM == nil {
		return
	}
	clickables := b.DOM.clickables()
	if len(clickables) == 0 {
		return
	}
	order := make(map[cdp.BackendNodeID]int, len(b.DOM.Nodes.ID))
	for i, id := range b.DOM.Nodes.ID {
		order[id] = i
	}
	nodes, modal := map[int]*Node{}, -1
	for i := range b.Nodes {
		if index, ok := order[b.Nodes[i].DOMNode]; ok && nodes[index] == nil {
			if nodes[index] = &b.Nodes[i]; b.Nodes[i].isModal() {
				modal = index
			}
		}
	}
	for _, index := range clickables {
		if modal >= 0 && !b.DOM.within(index, modal) {
			continue
		}
		if nodes[index] == nil {
			nodes[index] = b.graft(index, nodes, order)
		}
		if node := nodes[index]; node.Ignored {
			node.Ignored, node.Role = false, value{"generic"}
		}
		nodes[index].clickable = b.DOM.describe(index)
	}
}

// graft adds a node under the nearest ancestor that has one, and moves the element's content into it.
func (b builder) graft(index int, nodes map[int]*Node, order map[cdp.BackendNodeID]int) *Node {
	added := &Node{ID: "dom" + strconv.Itoa(index), Role: value{"generic"}, DOMNode: b.DOM.Nodes.ID[index]}
	b.byID[added.ID] = added
	outer := b.DOM.Nodes.Parent[index]
	for outer >= 0 && nodes[outer] == nil {
		outer = b.DOM.Nodes.Parent[outer]
	}
	if outer < 0 {
		return added
	}
	parent := nodes[outer]
	place := func(id string) int {
		if child := b.byID[id]; child != nil {
			return order[child.DOMNode]
		}
		return 0
	}
	start, _ := slices.BinarySearchFunc(parent.Children, index, func(id string, index int) int { return place(id) - index })
	end := start
	for end < len(parent.Children) && b.DOM.within(place(parent.Children[end]), index) {
		end++
	}
	added.Children = slices.Clone(parent.Children[start:end])
	parent.Children = slices.Replace(parent.Children, start, end, added.ID)
	return added
}

func (d *DOM) within(node, outer int) bool {
	for node > outer {
		node = d.Nodes.Parent[node]
	}
	return node == outer
}

func (n *Node) isModal() bool {
	for _, property := range n.Properties {
		if property.Name == "modal" && property.Value.String() == "true" {
			return true
		}
	}
	return false
}

// asClickable says that an item takes clicks, and what it is if it has no words.
func (it *item) asClickable(role, description string) {
	it.children = slices.DeleteFunc(it.children, func(c *item) bool {
		return (c.role == "image" || c.role == "svgroot") && c.name == "" && len(c.details)+len(c.children) == 0
	})
	if isWrapper(role) {
		it.role = "clickable"
	} else {
		it.details = append(it.details, "clickable")
	}
	it.mergeChildren()
	wordless := !slices.ContainsFunc([]rune(it.name), func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	if wordless && len(it.children) == 0 {
		it.details = append(it.details, "("+description+")")
	}
}
