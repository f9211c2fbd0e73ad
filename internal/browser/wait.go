package browser

import (
	"context"
	"fmt"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// checkTimeout is how long the last check may take, before the page counts as stuck.
const checkTimeout = 3 * time.Second

// Condition is something to wait for: a text or a target, to be seen or to be gone.
type Condition struct {
	Tab          string
	Text, Target string
	Gone         bool
	Timeout      time.Duration
}

// Wait returns once the condition holds in any of a tab's frames, also after a navigation.
func (b *Browser) Wait(ctx context.Context, c Condition) (string, error) {
	what := fmt.Sprintf("%.200q", c.Text+c.Target)
	begun := time.Now()
	return within(ctx, b, c.Tab, opOptions{timeout: c.Timeout + checkTimeout}, func(o *op) (string, error) {
		for ; ; o.releaseHandles() {
			frames, err := o.frames()
			where := ""
			if err == nil {
				where, err = o.findVisible(frames, c)
			}
			switch {
			case isGone(err):
				continue
			case err != nil:
				return "", err
			case where == "" && c.Gone:
				return fmt.Sprintf("%s is gone, after %d ms.", what, time.Since(begun).Milliseconds()), nil
			case where != "" && !c.Gone:
				return fmt.Sprintf("%s is visible, after %d ms, in %s.", what, time.Since(begun).Milliseconds(), where), nil
			case time.Since(begun) >= c.Timeout:
				problem := what + " is not visible after " + text.Duration(c.Timeout)
				if c.Gone {
					problem = what + " is still visible after " + text.Duration(c.Timeout) + ", in " + where
				}
				return "", fault.New(fault.Timeout, "%s", problem).
					WithHint("browser_ax_tree shows the page, and browser_console its errors.")
			}
			o.awaitChange(frames[0])
		}
	})
}

// findVisible describes the first element that shows the condition's text or is its target, or returns "".
func (o *op) findVisible(frames []*frame, c Condition) (string, error) {
	var places []element
	operation := "search.showing"
	if c.Target == "" {
		for _, f := range frames {
			places = append(places, element{frame: f})
		}
	} else if found, err := o.match(frames, c.Target); c.Gone && fault.Is(err, fault.Stale) {
		return "", nil
	} else if err != nil {
		return "", err
	} else {
		places, operation = found.elements, "search.visible"
	}
	for _, place := range places {
		if where, err := script[string](o, place, operation, c.Text); where != "" || err != nil {
			if place.frame.parent != nil {
				where += " (in a frame)"
			}
			return text.ForModel(text.Line(where)), err
		}
	}
	return "", nil
}
