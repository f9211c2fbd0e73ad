package editor

import (
	"regexp"
	"strings"
	"testing"

	"session-bridge/internal/editor/document"
)

func TestOnlyTheFirstUnresolvedNameOfAPathCounts(t *testing.T) {
	// The names that start with a capital are the unresolved ones.
	for code, want := range map[string]string{
		"A::B::C(D)":         "A D",
		"known::A::B":        "A",
		"A.B\r\n\t.C(); é.D": "A",
		"A..B":               "A B",
		"f::<A>(B)":          "A B",
	} {
		mapper := document.NewMapper(code)
		var names []document.Range
		for _, at := range regexp.MustCompile(`[A-Z]`).FindAllStringIndex(code, -1) {
			names = append(names, mapper.Range(at[0], at[1], document.UTF16))
		}
		var got []string
		for _, name := range firstOfPaths(mapper, names, document.UTF16) {
			got = append(got, code[mapper.Offset(name.Start, document.UTF16):][:1])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %v, want %s", code, got, want)
		}
	}
}
