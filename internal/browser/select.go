package browser

import (
	"context"
	"slices"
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
			if list, err = a.inner(e, "forms.list"); err != nil {
				return err
			}
			if _, err = a.reach(list, true); err != nil {
				return err
			}
			chosen, err = script[choice](a.op, list, "forms.choose", options, false)
			return chosen.err(err)
		})
		if err != nil {
			return err
		}
		if chosen.Missing != nil {
			return chosen.missingOption()
		}
		a.frame = list.frame
		a.begin("Selected %s in %s", quoteSome(chosen.Options), chosen.Label)
		a.report = func() {
			if now := a.content(list); now != nil && !slices.Equal(now.Options, chosen.Options) {
				a.notes = append(a.notes, "The page changed the selection to "+quoteSome(now.Options)+".")
			}
		}
		_, err = script[choice](a.op, list, "forms.choose", options, true)
		return err
	})
}

func (c choice) missingOption() error {
	return fault.New(fault.NotFound, "%s has no option %.100q", text.ForModel(c.Label), *c.Missing).
		WithHint("%s", text.ForModel(text.DidYouMean(*c.Missing, c.Options)+"It has "+quoteSome(c.Options)+"."))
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
