package browser

import (
	"context"
	"strconv"
	"strings"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

type choice struct {
	readiness `json:",inline"`
	// Missing is a wanted option that the list lacks. Options are then those it has, else those chosen.
	Missing *string  `json:"missing"`
	Options []string `json:"options"`
}

// Select chooses options of a <select> by value or label. Its list is drawn
// outside the page, where protocol input can't go, so this sets the choice and fires the events.
func (b *Browser) Select(ctx context.Context, target Target, options []string) (Outcome, error) {
	return b.act(ctx, target.Timeout, func(a *action) error {
		var list element
		var chosen choice
		_, err := a.locate(target, func(e element) (err error) {
			if list, err = a.inner(e, "list"); err != nil {
				return err
			}
			if _, err = a.reach(list, true); err != nil {
				return err
			}
			chosen, err = script[choice](a.op, list, "choose", options, false)
			return chosen.err(err)
		})
		if err != nil {
			return err
		}
		if chosen.Missing != nil {
			return fault.New(fault.NotFound, "%s has no option %.100q", text.ForModel(chosen.Label), *chosen.Missing).
				WithHint("%s", text.ForModel(text.DidYouMean(*chosen.Missing, chosen.Options)+"It has "+quoteSome(chosen.Options)+"."))
		}
		a.frame = list.frame
		a.begin("Selected %s in %s", quoteSome(chosen.Options), chosen.Label)
		_, err = script[choice](a.op, list, "choose", options, true)
		return err
	})
}

func quoteSome(names []string) string {
	const shown = 20
	var quoted []string
	for _, name := range names[:min(len(names), shown)] {
		quoted = append(quoted, strconv.Quote(text.Head(name, 60)))
	}
	if len(names) > shown {
		quoted = append(quoted, "and "+strconv.Itoa(len(names)-shown)+" more")
	} else if len(names) == 0 {
		return "none"
	}
	return strings.Join(quoted, ", ")
}
