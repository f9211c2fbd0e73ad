package text

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Near returns up to three candidates that word may have been meant as, likeliest first.
func Near(word string, candidates []string) []string {
	word = strings.ToLower(Head(word, 100))
	distance := map[string]int{}
	var near []string
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate)
		edits := levenshtein.ComputeDistance(word, lower)
		overlaps := min(len(word), len(lower)) > 1 && (strings.Contains(lower, word) || strings.Contains(word, lower))
		if _, seen := distance[candidate]; !seen && (overlaps || edits <= max(2, len(word)/4)) {
			distance[candidate] = edits
			near = append(near, candidate)
		}
	}
	slices.SortStableFunc(near, func(a, b string) int { return distance[a] - distance[b] })
	return near[:min(len(near), 3)]
}

// DidYouMean is a question that offers Near's candidates, with a space after it, or "" if there are none.
func DidYouMean(word string, candidates []string) string {
	near := Near(word, candidates)
	if len(near) == 0 {
		return ""
	}
	return "Did you mean " + strings.Join(near, " or ") + "? "
}

// ContainsFold reports whether s holds part, in any letter case.
func ContainsFold(s, part string) bool {
	return part == "" || strings.Contains(strings.ToLower(s), strings.ToLower(part))
}
