package browser

import "testing"

func TestReformats(t *testing.T) {
	for _, c := range []struct {
		held, typed string
		want        bool
	}{
		{"(555) 123-4567", "5551234567", true},
		{"ADA", "ada", true},
		{"ada", " ada ", true},
		{"555", "5551234567", false},
		{"onetwo", "one\ntwo", false},
		{"15", "1.5", false},
		{"", "ada", false},
		{"ada1", "ada", false},
	} {
		if got := reformats(c.held, c.typed); got != c.want {
			t.Errorf("%q for %q gave %v", c.held, c.typed, got)
		}
	}
}
