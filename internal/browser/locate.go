package browser

import (
	"cmp"
	"errors"
	"time"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// NotActionable is the code for an element that stayed hidden, covered, moving or disabled.
const NotActionable fault.Code = "not_actionable"

const (
	// A target gets appearTimeout to turn up, short because most are typos, and readyTimeout to become usable.
	appearTimeout = time.Second
	readyTimeout  = 5 * time.Second
	listedMatches = 8
)

// Target names one element.
type Target struct {
	// Query is a ref, or steps joined by >>>, each a CSS selector or text=LABEL.
	Query string
	// Timeout replaces the default waits, for the element and then for the page.
	Timeout time.Duration
}

// notReady is the reason why an element can't be used yet.
type notReady string

func (n notReady) Error() string { return string(n) }

// nothingDone starts the hint of an action that failed before it touched the page.
const nothingDone = "Nothing was done. "

// after is the error for an element that was waited for in vain.
func (n notReady) after(waited time.Duration) *fault.Error {
	problem := text.ForModel(text.Line(string(n)))
	if waited > 0 {
		problem = "after " + text.Duration(waited) + ", " + problem
	}
	return fault.New(NotActionable, "%s", problem).
		WithHint(nothingDone + "browser_screenshot shows the page; a larger timeoutSeconds waits longer.")
}

// locate waits until the target is one element which ready accepts. The target
// is looked up afresh each time, since frameworks replace elements as they draw.
func (o *op) locate(target Target, ready func(element) error) (element, error) {
	for begun := time.Now(); ; clear(o.worlds) {
		frames, err := o.frames()
		var found matches
		if err == nil {
			found, err = o.match(frames, target.Query)
		}
		if err == nil && found.total == 1 {
			if err = ready(found.elements[0]); err == nil {
				return found.elements[0], nil
			}
		}
		reason, waiting := errors.AsType[notReady](err)
		switch waited := time.Since(begun); {
		case isGone(err) && waited < readyTimeout:
			continue
		case waiting && waited >= cmp.Or(target.Timeout, readyTimeout):
			return element{}, reason.after(cmp.Or(target.Timeout, readyTimeout))
		case waiting:
		case err != nil:
			return element{}, err
		case found.total > 1:
			return element{}, fault.New(fault.Ambiguous, "%.200q matches %d elements%s", target.Query, found.total, o.list(":", found.elements)).
				WithHint("Pass one of these refs as target, or a narrower selector.")
		case waited >= cmp.Or(target.Timeout, appearTimeout):
			return element{}, o.nothingMatches(frames, fault.NotFound, "nothing matches %.200q", target.Query)
		}
		if err := o.awaitChangeUnlocked(frames[0]); err != nil {
			return element{}, err
		}
	}
}

// awaitChangeUnlocked is awaitChange, and lets other calls move the page meanwhile. What was measured before is then out of date.
func (o *op) awaitChangeUnlocked(f *frame) error {
	held := o.holdsLayout
	o.releaseLayout()
	if o.awaitChange(f); !held {
		return nil
	}
	return o.holdLayout()
}

// awaitChange returns when the frame's DOM changes, or soon anyway for the changes that no observer sees.
func (o *op) awaitChange(f *frame) { _, _ = script[bool](o, element{frame: f}, "basics.change") }
