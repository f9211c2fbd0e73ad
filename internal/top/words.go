package top

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"session-bridge/internal/activity"
	"session-bridge/internal/mesh"
	"session-bridge/internal/peers"
	"session-bridge/internal/style"
	"session-bridge/internal/text"
)

// This file has the words, colours and order of a session's row. `peers` shares some of them.

// StateTone is the colour of a state.
func StateTone(state peers.State) style.Tone {
	switch state {
	case peers.Listening:
		return style.Good
	case peers.Busy:
		return style.Caution
	case peers.Blocked:
		return style.Bad
	case peers.Idle:
		return style.Plain
	}
	return style.Faint
}

// NeedTone is the colour of a need.
func NeedTone(need activity.Need) style.Tone {
	switch need {
	case activity.Question:
		return style.Accent
	case activity.Finished:
		return style.Good
	}
	return style.Bad
}

// Age is how long a session has been in its state, or "" if that is not known.
func Age(view *mesh.View) string {
	if view.Since.IsZero() {
		return ""
	}
	return text.Age(time.Since(view.Since))
}

// Folded is the start of any text as one escaped line, with its white space folded. It fills the widest terminal.
func Folded(words string) string {
	return text.Line(strings.Join(strings.Fields(text.Head(words, 1000)), " "))
}

// status is a session's need if it has one, and else its state.
func status(view *mesh.View) (string, style.Tone) {
	if view.NeedsUser {
		return "! " + string(view.Need), NeedTone(view.Need)
	}
	return "  " + string(view.State), StateTone(view.State)
}

// now is the subject of a session's need, or what it is doing.
func now(view *mesh.View) string {
	if view.NeedsUser {
		_, subject, _ := strings.Cut(view.Needs(), ": ")
		return subject
	}
	return cmp.Or(view.Doing, view.Reason)
}

// needsFirst puts the most pressing need first, and of two alike the older. The rest keep their order.
func needsFirst(views []mesh.View) {
	slices.SortStableFunc(views, func(a, b mesh.View) int {
		if a.Need == b.Need && a.NeedsUser {
			return a.Since.Compare(b.Since)
		}
		return a.Need.Rank() - b.Need.Rank()
	})
}

func matches(view *mesh.View, filter string) bool {
	return filter == "" || slices.ContainsFunc(
		[]string{view.Name, view.SessionID, string(view.State), string(view.Need), view.ProjectPath, view.Repository, view.Branch, view.Topic(), now(view),
			view.ConflictsInWords()},
		func(field string) bool { return text.ContainsFold(field, filter) })
}
