package document

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestTheIndexMissesNoText(t *testing.T) {
	letters := rapid.SampledFrom([]rune("ab_é漢 -\n"))
	rapid.Check(t, func(t *rapid.T) {
		var index Index
		texts := map[string]string{}
		for range 6 {
			name := rapid.SampledFrom([]string{"x", "y", "z"}).Draw(t, "name")
			texts[name] = rapid.StringOfN(letters, 0, 12, -1).Draw(t, "text")
			index.Add(name, Words(texts[name]))
		}
		phrase := rapid.StringOfN(letters, 1, 3, -1).Draw(t, "phrase")
		for name, text := range texts {
			if len(Occurrences(text, phrase)) > 0 && !slices.Contains(index.Holding(phrase), name) {
				t.Fatalf("%q is not found in %q", phrase, text)
			}
		}
	})
}

func TestTheIndexLeavesOutOtherTexts(t *testing.T) {
	var index Index
	index.Add("a", Words("add numbers"))
	index.Add("b", Words("added"))
	if got := index.Holding("add"); !slices.Equal(got, []string{"a"}) {
		t.Fatalf("got %q", got)
	}
}
