package browser

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"session-bridge/internal/browser/axtree"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// nothingMatches is an error that lists the elements most like the query.
func (o *op) nothingMatches(frames []*frame, code fault.Code, format, query string) error {
	type candidate struct {
		element
		score float64
	}
	var near []candidate
	words := strings.ReplaceAll(query, textPrefix, "")
	for _, f := range frames {
		if result, err := o.call(element{frame: f}, false, "search.similar", []any{words}); err == nil {
			elements, notes, _ := o.unpack(f, result.ObjectID)
			for i, score := range notes.Scores {
				near = append(near, candidate{elements[i], score})
			}
		}
	}
	slices.SortStableFunc(near, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	heading := ". The page has, for example:"
	if len(near) > 0 && near[0].score > 0 {
		heading, near = ". Near matches:", slices.DeleteFunc(near, func(c candidate) bool { return c.score == 0 })
	}
	var elements []element
	for _, c := range near[:min(len(near), 5)] {
		elements = append(elements, c.element)
	}
	return fault.New(code, "%s%s", fmt.Sprintf(format, query), o.list(heading, elements)).
		WithHint("Pass a ref as target. To find an element by its text, call browser_ax_tree with find.")
}

// list describes elements under a heading, each with a ref.
func (o *op) list(heading string, elements []element) string {
	var lines []string
	for _, e := range elements[:min(len(elements), listedMatches)] {
		label, _ := script[string](o, e, "basics.describe")
		if e.frame.parent != nil {
			label += " (in a frame)"
		}
		if identity, err := o.identify(e); err == nil {
			lines = append(lines, fmt.Sprintf("%s [%s]", text.Line(label), o.ref(identity)))
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return heading + "\n" + text.Fence(strings.Join(lines, "\n"))
}

func (o *op) identify(e element) (axtree.Element, error) {
	node, err := o.describeNode(e)
	if err != nil {
		return axtree.Element{}, err
	}
	return axtree.Element{Frame: e.frame.ID, Loader: e.frame.LoaderID, Node: node.BackendNodeID}, nil
}

func (o *op) ref(e axtree.Element) (name string) {
	o.b.locked(func() { name = o.b.refs.name(o.tab, e) })
	return name
}
