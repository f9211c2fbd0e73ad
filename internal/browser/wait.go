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
			seen := false
			if err == nil {
				seen, err = o.sees(frames, c)
			}
			switch {
			case isGone(err):
				continue
			case err != nil:
				return "", err
			case seen != c.Gone:
				return fmt.Sprintf("%s is %s, after %d ms.", what, map[bool]string{false: "visible", true: "gone"}[c.Gone], time.Since(begun).Milliseconds()), nil
			case time.Since(begun) >= c.Timeout:
				return "", fault.New(fault.Timeout, "%s is %s after %s", what, map[bool]string{false: "not visible", true: "still visible"}[c.Gone], text.Duration(c.Timeout)).
					WithHint("browser_ax_tree shows the page, and browser_console its errors.")
			}
			o.awaitChange(frames[0])
		}
	})
}

func (o *op) sees(frames []*frame, c Condition) (bool, error) {
	var places []element
	operation := "shows"
	if c.Target == "" {
		for _, f := range frames {
			places = append(places, element{frame: f})
		}
	} else if found, err := o.match(frames, c.Target); c.Gone && fault.Is(err, fault.Stale) {
		return false, nil
	} else if err != nil {
		return false, err
	} else {
		places, operation = found.elements, "visible"
	}
	for _, place := range places {
		if seen, err := script[bool](o, place, operation, c.Text); seen || err != nil {
			return seen, err
		}
	}
	return false, nil
}
