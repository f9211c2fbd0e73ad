package browser

import (
	"errors"
	"strconv"

	"github.com/chromedp/cdproto/runtime"

	"session-bridge/internal/browser/wire"
	"session-bridge/internal/fault"
)

// matches are the first few elements that a target selects.
type matches struct {
	elements []element
	total    int
	// rank orders the kinds of match for a text. Only the lowest of all frames counts.
	rank int
}

func (o *op) match(frames []*frame, query string) (found matches, err error) {
	if number, ok := parseRef(query); ok {
		e, err := o.dereference(frames, number)
		return matches{elements: []element{e}, total: 1}, err
	}
	searched, steps := frames, parseSteps(query)
	if query == "body" || query == "html" { // Every frame has one, but the page's is meant.
		searched = frames[:1]
	}
	for _, f := range searched {
		if err := o.matchIn(frames, f, steps, &found); err != nil && (f.parent == nil || !isGone(err)) {
			if errors.Is(err, errBadSelector) {
				err = o.nothingMatches(frames, fault.InvalidArgument, badTarget, query)
			}
			return found, err
		}
	}
	return found, nil
}

const badTarget = "%.200q is neither a CSS selector nor a ref nor text=LABEL"

var errBadSelector = errors.New("invalid selector")

// matchIn adds what the steps select in one frame, following those that lead into another.
func (o *op) matchIn(frames []*frame, f *frame, steps []step, found *matches) error {
	result, err := o.call(element{frame: f}, false, "search.query", []any{steps})
	if err != nil || result.Subtype == "null" {
		return err
	} else if result.ObjectID == "" {
		return errBadSelector
	}
	elements, notes, err := o.unpack(f, result.ObjectID)
	if err != nil {
		return err
	}
	for i, e := range elements {
		if notes.StepsLeft[i] == 0 {
			found.add(e, notes.Rank)
		} else if node, err := o.describeNode(e); err != nil {
			return err
		} else if inner := frameByID(frames, node.FrameID); inner != nil {
			if err := o.matchIn(frames, inner, steps[len(steps)-notes.StepsLeft[i]:], found); err != nil {
				return err
			}
		}
	}
	if notes.Rank == found.rank {
		found.total += notes.Omitted
	}
	return nil
}

func (m *matches) add(e element, rank int) {
	if m.total == 0 || rank < m.rank {
		*m = matches{rank: rank}
	}
	if rank == m.rank {
		m.elements, m.total = append(m.elements, e), m.total+1
	}
}

// listNotes come with a list of elements from the page script.
type listNotes struct {
	// StepsLeft is, for each element, how many steps go on inside the frame that it holds.
	StepsLeft []int       `json:"stepsLeft"`
	Omitted   int         `json:"omitted"`
	Rank      int         `json:"rank"`
	Scores    []float64   `json:"scores"`
	Texts     []string    `json:"texts"`
	Plans     []fieldPlan `json:"plans"`
}

func (o *op) unpack(f *frame, list runtime.RemoteObjectID) (elements []element, notes listNotes, err error) {
	properties, err := o.properties(f, list)
	if err != nil {
		return nil, notes, err
	}
	for i := 0; properties[strconv.Itoa(i)] != nil; i++ {
		elements = append(elements, element{f, properties[strconv.Itoa(i)].ObjectID})
	}
	var encoded string
	if err = wire.Decode(properties["notes"].Value, &encoded); err == nil {
		err = wire.Decode([]byte(encoded), &notes)
	}
	return elements, notes, err
}

func (o *op) dereference(frames []*frame, number int) (element, error) {
	var ref refTarget
	var given bool
	o.b.locked(func() { ref, given = o.b.refs.elements[number], number <= o.b.refs.last && number > 0 })
	if !given {
		return element{}, fault.New(fault.NotFound, "there is no ref e%d", number).WithHint("Take refs from browser_ax_tree.")
	} else if ref.tab != nil && ref.tab != o.tab {
		return element{}, fault.New(fault.NotFound, "e%d is in tab %s", number, ref.tab.id).WithHint("Switch to it with browser_navigate tab: %q.", ref.tab.id)
	}
	if f := frameByID(frames, ref.Frame); f != nil && f.LoaderID == ref.Loader {
		e, err := o.resolve(f, ref.Node)
		attached := false
		if err == nil {
			attached, err = script[bool](o, e, "basics.attached")
		}
		if attached || (err != nil && !isGone(err)) {
			return e, err
		}
	}
	return element{}, fault.New(fault.Stale, "e%d is no longer on the page", number).WithHint("Take a new ref from browser_ax_tree.")
}
