package document_test

import (
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"pgregory.net/rapid"

	"session-bridge/internal/editor/document"
)

func texts() *rapid.Generator[string] {
	pieces := rapid.SampledFrom([]string{"a", "b c", "\t", "é", "è", "e\u0301", "漢", "😀", "😁", "\n", "\r\n"})
	return rapid.Map(rapid.SliceOf(pieces), func(parts []string) string { return strings.Join(parts, "") })
}

func between(text string, offset int) bool {
	return utf8.ValidString(text[:offset]) && (!strings.HasSuffix(text[:offset], "\r") || !strings.HasPrefix(text[offset:], "\n"))
}

func TestPositionsAgreeWithCountingByHand(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := texts().Draw(t, "text")
		mapper := document.NewMapper(text)
		for offset := range len(text) + 1 {
			if !between(text, offset) {
				continue
			}
			before := text[strings.LastIndexByte(text[:offset], '\n')+1 : offset]
			for unit, column := range map[document.Unit]int{
				document.Bytes: len(before), document.CodePoints: len([]rune(before)), document.UTF16: len(utf16.Encode([]rune(before))),
			} {
				want := document.Position{Line: strings.Count(text[:offset], "\n"), Character: column}
				if got := mapper.Position(offset, unit); got != want {
					t.Fatalf("Position(%d, %s) = %v, want %v", offset, unit, got, want)
				}
				if got := mapper.Offset(want, unit); got != offset {
					t.Fatalf("Offset(%v, %s) = %d, want %d", want, unit, got, offset)
				}
			}
		}
	})
}

func TestAnyPositionLandsBetweenCharacters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := texts().Draw(t, "text")
		position := document.Position{Line: rapid.IntRange(-1, 20).Draw(t, "line"), Character: rapid.IntRange(-1, 40).Draw(t, "column")}
		unit := rapid.SampledFrom([]document.Unit{document.Bytes, document.UTF16, document.CodePoints}).Draw(t, "unit")
		if offset := document.NewMapper(text).Offset(position, unit); !between(text, offset) {
			t.Fatalf("offset %d", offset)
		}
	})
}

func TestSmallEditsSurviveTheWayThroughUTF16(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, after := texts().Draw(t, "before"), texts().Draw(t, "after")
		mapper, edits := document.NewMapper(before), document.SmallEdits(before, after)
		for i, edit := range edits {
			if !utf8.ValidString(edit.New) {
				t.Fatalf("%q is half a character", edit.New)
			}
			span := mapper.Range(edit.Start, edit.End, document.UTF16)
			edits[i].Start, edits[i].End = mapper.Offset(span.Start, document.UTF16), mapper.Offset(span.End, document.UTF16)
		}
		if got, err := document.Apply(before, edits); err != nil || got != after {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
