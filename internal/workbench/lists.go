package workbench

import (
	"cmp"
	"slices"
	"strings"

	"session-bridge/internal/text"
)

// filter returns the items to keep, in a slice of its own.
func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// listed joins names for a hint.
func listed(names []string) string {
	return cmp.Or(text.ForModel(text.Excerpt(strings.Join(names, ", "), 1500)), "(none)")
}
