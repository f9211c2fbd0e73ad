package browser

import (
	"cmp"
	"time"

	"github.com/chromedp/chromedp/kb"

	"session-bridge/internal/fault"
)

// chooseFromDropdown opens a list that the page draws itself, and clicks an option. Its options exist only once it is open.
func (a *action) chooseFromDropdown(f *checkedField, timeout time.Duration) error {
	at, err := a.approachWhenReady(f.control)
	if err == nil {
		err = a.click(at, "left", 1, 0)
	}
	if err != nil {
		return err
	}
	option, at, err := a.aim(Target{"[role=listbox] >>> " + textPrefix + f.Values[0], timeout}, a.approach)
	if err != nil {
		return a.closeDropdown(f, err)
	} else if err := a.click(at, "left", 1, 0); err != nil {
		return err
	}
	// A closing list takes the focus back, which must not happen while the next field is typed into.
	for until := time.Now().Add(briefTimeout); time.Now().Before(until); a.awaitChange(option.frame) {
		if shown, _ := script[string](a.op, option, "search.visible"); shown == "" {
			break
		}
	}
	a.flush(true)
	return nil
}

// closeDropdown leaves the page as it was, and says which options there were if the wanted one is missing.
func (a *action) closeDropdown(f *checkedField, failure error) error {
	options, _ := script[[]string](a.op, f.control, "forms.openOptions")
	if len(options) == 0 { // Escape would go to something else, such as a dialog around the form.
		return failure
	}
	if fault.Is(failure, fault.NotFound) {
		failure = choice{readiness: f.plan.readiness, Missing: &f.Values[0], Options: options}.missingOption()
	}
	return cmp.Or(a.press(chord{key: *kb.Keys['\x1b']}), failure)
}
