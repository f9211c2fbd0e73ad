package document

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestADiffMarksOnlyTheChangedLines(t *testing.T) {
	for _, distinct := range []int{3000, 7, 1} {
		var before, after strings.Builder
		for i := range 3000 {
			line := fmt.Sprintln("line", i%distinct)
			if before.WriteString(line); i%20 == 0 {
				line = "changed\n"
			}
			after.WriteString(line)
		}
		diff := Diff("f", before.String(), after.String())
		if removed, added := strings.Count(diff, "\n-line"), strings.Count(diff, "\n+")-1; removed != 150 || added != 150 {
			t.Errorf("with %d distinct lines, %d are removed and %d added, want 150 each", distinct, removed, added)
		}
	}
}

func TestLineEditsLeadToTheNewText(t *testing.T) {
	texts := rapid.StringOfN(rapid.SampledFrom([]rune("ab\n\n\ré")), 0, 40, -1)
	rapid.Check(t, func(t *rapid.T) {
		before, after := texts.Draw(t, "before"), texts.Draw(t, "after")
		if got, err := Apply(before, LineEdits(before, after)); err != nil || got != after {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
