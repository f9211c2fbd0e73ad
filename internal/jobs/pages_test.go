package jobs

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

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
