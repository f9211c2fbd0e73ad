package claudecode

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestDecodingInPiecesEqualsDecodingWhole(t *testing.T) {
	units := []string{"a", "u", "é", "語", "😀", "\xff", "\xe8\xaa", `\\`, `\"`, `\n`, `\u00e9`, `\ud83d`, `\uD83D`, `\ude00`, `\uDE00`, "ud83d"}
	rapid.Check(t, func(t *rapid.T) {
		literal := []byte(`"` + strings.Join(rapid.SliceOf(rapid.SampledFrom(units)).Draw(t, "units"), "") + `"`)
		var want, got string
		var rest LongText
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
