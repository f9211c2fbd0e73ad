package browser

import (
	"fmt"
	"testing"

	"session-bridge/internal/fault"
)

func TestChords(t *testing.T) {
	for name, want := range map[string]string{
		"enter":          `Enter 0 "\r"`,
		"Space":          `  0 " "`,
		"Esc":            `Escape 0 ""`,
		"A":              `A 8 "A"`,
		"Shift+a":        `A 8 "A"`,
		"Ctrl+A":         `a 2 ""`,
		"Control+Alt+F5": `F5 3 ""`,
		"Shift+Tab":      `Tab 8 ""`,
		"+":              `+ 8 "+"`,
		"Control++":      `+ 10 ""`,
	} {
		c, err := parseChord(name)
		down := c.events()[0]
		if got := fmt.Sprintf("%s %d %q", down.Key, down.Modifiers, down.Text); err != nil || got != want {
			t.Errorf("%s gave %s, %v; want %s", name, got, err, want)
		}
	}
	for _, name := range []string{"", "hello", "Hyper+a", "Control+", "é"} {
		if _, err := parseChord(name); !fault.Is(err, fault.InvalidArgument) {
			t.Errorf("%q gave %v", name, err)
		}
	}
}
