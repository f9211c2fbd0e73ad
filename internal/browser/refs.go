package browser

import (
	"maps"
	"strconv"
	"strings"

	"session-bridge/internal/browser/axtree"
)

// refTable names the elements that a caller has been shown. An element keeps
// its ref while its document lives, and no ref is ever given to another.
type refTable struct {
	last     int
	numbers  map[axtree.Element]int
	elements map[int]refTarget
}

type refTarget struct {
	axtree.Element
	tab *tab
}

// keptRefs bounds the table for a page that never navigates.
const keptRefs = 200_000

func (r *refTable) name(t *tab, element axtree.Element) string {
	if r.numbers == nil {
		r.numbers, r.elements = map[axtree.Element]int{}, map[int]refTarget{}
	}
	if r.numbers[element] == 0 {
		r.last++
		r.numbers[element], r.elements[r.last] = r.last, refTarget{element, t}
		if oldest, ok := r.elements[r.last-keptRefs]; ok {
			delete(r.numbers, oldest.Element)
			delete(r.elements, r.last-keptRefs)
		}
	}
	return "e" + strconv.Itoa(r.numbers[element])
}

func (r *refTable) forget(t *tab) {
	maps.DeleteFunc(r.numbers, func(_ axtree.Element, number int) bool { return r.elements[number].tab == t })
	maps.DeleteFunc(r.elements, func(_ int, e refTarget) bool { return e.tab == t })
}

// parseRef reads e12, and the forms in which models tend to copy it: [e12], ref=e12, @e12.
func parseRef(target string) (number int, ok bool) {
	digits, ok := strings.CutPrefix(strings.TrimPrefix(strings.Trim(target, "[]@ "), "ref="), "e")
	n, err := strconv.ParseUint(digits, 10, 31)
	return int(n), ok && err == nil
}
