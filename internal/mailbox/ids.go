package mailbox

// IDs lists the session's mail in both directions without reading it, in no order. An id may come twice.
func (b *Box) IDs() (ids []string) {
	for _, p := range []place{inbox, taken, open, received, sent} {
		ids = append(ids, b.ids(p)...)
	}
	return ids
}

// SortsByTime reports whether an id has the form of ours, which begin with their time. Another program's may not.
func SortsByTime(id string) bool { return len(id) == len("msg-")+32 }
