package axtree

import (
	"fmt"
	"strconv"
	"strings"

	"session-bridge/internal/text"
)

const (
	// nameBytes bounds a name or value on a line. A longer name goes on in further lines.
	nameBytes = 1500
	// overlapBytes is the longest phrase that a search still finds across such a break.
	overlapBytes = 200
	// nearbyLines is the size of a row or group that a search shows whole.
	nearbyLines = 12
)

// Line is one node of an outline.
type Line struct {
	Element Element
	Role    string
	Name    string
	details string
	// previous is the end of the text that this line continues.
	previous string
	depth    int
	// parent is the index of the enclosing line, or -1; end is the index after its last descendant.
	parent, end int
}

// Outline is a tree's lines in reading order.
type Outline []Line

func (o *Outline) add(items []*item, depth, parent int) {
	for _, it := range items {
		index := len(*o)
		name := strings.Join(strings.Fields(it.name), " ")
		end := lineBreak(name)
		*o = append(*o, Line{Element: it.element, Role: it.role, Name: name[:end], details: strings.Join(it.details, " "), depth: depth, parent: parent})
		for start := end; start < len(name); start = end {
			end += lineBreak(name[start:])
			*o = append(*o, Line{
				Name: name[start:end], previous: text.Tail(name[:start], overlapBytes),
				depth: depth + 1, parent: index, end: len(*o) + 1,
			})
		}
		o.add(it.children, depth+1, index)
		(*o)[index].end = len(*o)
	}
}

// lineBreak returns how much of a name goes on one line, in whole words if it can.
func lineBreak(name string) int {
	head := text.Head(name, nameBytes)
	if space := strings.LastIndexByte(head, ' '); len(head) < len(name) && space > nameBytes/2 {
		return space + 1
	}
	return len(head)
}

func quote(s string) string {
	if len(s) <= nameBytes {
		return strconv.Quote(s)
	}
	return fmt.Sprintf("%s (cut from %d bytes)", strconv.Quote(text.Head(s, nameBytes)+"…"), len(s))
}

// String is the line without indentation or ref.
func (l Line) String() string {
	name := ""
	if l.Name != "" {
		name = " " + quote(l.Name)
	}
	return strings.TrimSpace(l.Role + name + " " + l.details)
}

// Find keeps the lines that contain the query, or failing that all its words, in any letter
// case, with their ancestors and close neighbours. It also counts the matches.
func (o Outline) Find(query string) (found Outline, matches int) {
	hits := o.matching([]string{strings.ToLower(strings.TrimSpace(query))})
	if len(hits) == 0 {
		hits = o.matching(strings.Fields(strings.ToLower(strings.ReplaceAll(query, `"`, " "))))
	}
	keep := make([]bool, len(o))
	for _, hit := range hits {
		from := hit
		if p := o[hit].parent; p >= 0 && (o[p].Role == "row" || o[p].Role == "listitem") && o[p].end-p <= nearbyLines {
			from = p
		}
		for i := from; i < min(o[from].end, from+nearbyLines); i++ {
			keep[i] = true
		}
		for i := o[from].parent; i >= 0 && !keep[i]; i = o[i].parent {
			keep[i] = true
		}
	}
	for i, line := range o {
		if keep[i] {
			found = append(found, line)
		}
	}
	return found, len(hits)
}

func (o Outline) matching(words []string) (hits []int) {
lines:
	for i, line := range o {
		haystack := strings.ToLower(line.Role + " " + line.Name + " " + line.details)
		for _, word := range words {
			if !strings.Contains(haystack, word) && !line.completes(word) {
				continue lines
			}
		}
		hits = append(hits, i)
	}
	return hits
}

// completes reports whether a lower-case phrase begins on the line before and ends on this one.
func (l Line) completes(phrase string) bool {
	return l.previous != "" && strings.Contains(strings.ToLower(text.Tail(l.previous, len(phrase)-1)+l.Name), phrase)
}

// Render writes lines from the start until maxBytes is reached, and returns how many it wrote.
func (o Outline) Render(maxBytes int, ref func(Element) string) (rendered string, lines int) {
	var out strings.Builder
	for ; lines < len(o) && out.Len() < maxBytes; lines++ {
		line := o[lines]
		out.WriteString(strings.Repeat(" ", min(line.depth, 30)) + line.String())
		if line.Element.Node != 0 {
			out.WriteString(" [" + ref(line.Element) + "]")
		}
		out.WriteByte('\n')
	}
	return out.String(), lines
}
