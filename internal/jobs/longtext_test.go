package jobs

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestDecodingInPiecesEqualsDecodingWhole(t *testing.T) {
	units := []string{"a", "u", "é", "語", "😀", "\xff", "\xe8\xaa", `\\`, `\"`, `\n`, `\u00e9`, `\ud83d`, `\uD83D`, `\ude00`, `\uDE00`, "ud83d"}
	rapid.Check(t, func(t *rapid.T) {
		literal := []byte(`"` + strings.Join(rapid.SliceOf(rapid.SampledFrom(units)).Draw(t, "units"), "") + `"`)
		var want, got string
		var rest longText
		if json.Unmarshal(literal, &want) != nil || json.Unmarshal(literal, &rest) != nil {
			t.Fatalf("%s is no JSON", literal)
		}
		for size := rapid.IntRange(1, 14).Draw(t, "size"); len(rest) > 0; {
			var piece string
			piece, rest = rest.cut(size)
			got += piece
		}
		if got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestEachLineJoinsLongLinesAndKeepsAnUnendedOne(t *testing.T) {
	want := []string{"short\n", strings.Repeat("a", 200_000) + "\n", "\n", strings.Repeat("b", 64<<10) + "\n", strings.Repeat("c", 64<<10)}
	var got []string
	eachLine(iotest.HalfReader(strings.NewReader(strings.Join(want, ""))), 1<<20, func(line []byte) { got = append(got, string(line)) })
	if !slices.Equal(got, want) {
		t.Errorf("got %d lines: %.20q", len(got), got)
	}
}

func TestAPageFitsAsJSONAndEndsOnACharacter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		unit := rapid.StringN(1, 8, -1).Draw(t, "unit")
		data := []byte(strings.Repeat(unit, pageSize/len(unit)+utf8.UTFMax+1))[:pageSize+utf8.UTFMax]
		page := data[:fitPage(data)]
		encoded, _ := json.Marshal(string(page))
		if !utf8.Valid(page) || len(encoded)-2 > pageSize || len(page) < pageSize/6-utf8.UTFMax {
			t.Fatalf("a page of %d bytes takes %d", len(page), len(encoded))
		}
	})
}
