package events

// Ring keeps the newest items up to a limit. It is not safe for concurrent use.
type Ring[T any] struct {
	limit   int
	items   []T
	dropped int
}

// NewRing returns an empty Ring that holds at most limit items.
func NewRing[T any](limit int) *Ring[T] { return &Ring[T]{limit: limit} }

// Add appends an item. If that pushes the oldest one out, Add returns it and true.
func (r *Ring[T]) Add(item T) (oldest T, dropped bool) {
	if len(r.items) == r.limit {
		oldest, dropped = r.items[0], true
		clear(r.items[:1])
		r.items = r.items[1:]
		r.dropped++
	}
	r.items = append(r.items, item)
	return oldest, dropped
}

// Items returns the items, oldest first. The slice is only valid until the next Add.
func (r *Ring[T]) Items() []T { return r.items }

// Dropped counts the items that were pushed out.
func (r *Ring[T]) Dropped() int { return r.dropped }
