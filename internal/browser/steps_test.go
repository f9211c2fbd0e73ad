package browser

import (
	"slices"
	"testing"
)

func TestParseSteps(t *testing.T) {
	css := func(selector string) step { return step{Selector: selector} }
	label := func(text string) step { return step{Text: text} }
	for target, want := range map[string][]step{
		"a > b":                     {css("a > b")},
		"a>>>b >>> c":               {css("a"), css("b "), css(" c")},
		`[title=">>>"] >>> i`:       {css(`[title=">>>"] `), css(" i")},
		`[title='it\'s >>>'] >>> i`: {css(`[title='it\'s >>>'] `), css(" i")},
		" text= Sign up ":           {label("Sign up")},
		`text="Next >>>"`:           {label("Next >>>")},
		"text=Ada's row >>> button": {label("Ada's row"), css(" button")},
		`text="A" or "B"`:           {label(`"A" or "B"`)},
		"#row >>> text='Edit'":      {css("#row "), label("Edit")},
	} {
		if got := parseSteps(target); !slices.Equal(got, want) {
			t.Errorf("%s gave %q", target, got)
		}
	}
}
