package text

import (
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestLinesJoinsLongLinesAndKeepsAnUnendedOne(t *testing.T) {
	want := []string{"short\n", strings.Repeat("a", 200_000) + "\n", "\n", strings.Repeat("b", 64<<10) + "\n", strings.Repeat("c", 64<<10)}
	var got []string
	for line := range Lines(iotest.HalfReader(strings.NewReader(strings.Join(want, ""))), 1<<20) {
		got = append(got, string(line))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %d lines: %.20q", len(got), got)
	}
}
