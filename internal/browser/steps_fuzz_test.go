package browser

import (
	"strings"
	"testing"
)

// FuzzTarget cuts any target into steps, each of which is a part of it.
func FuzzTarget(f *testing.F) {
	for _, seed := range []string{`iframe >>> text="a >>> b" >>> [x='>>>']`, `text=it's >>> b`, `text="`, `"\`, ">>>", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, target string) {
		steps := parseSteps(target)
		if len(steps) == 0 || len(steps) > strings.Count(target, ">>>")+1 {
			t.Fatalf("%q has the steps %q", target, steps)
		}
		for _, each := range steps {
			if !strings.Contains(target, each.Selector) || (!strings.Contains(target, each.Text) && !strings.Contains(target, `\`)) {
				t.Fatalf("%q has the step %q", target, each)
			}
		}
	})
}
