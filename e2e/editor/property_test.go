package editor

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// replacement is an edit in the middle of a file.
type replacement struct{ head, old, new, tail string }

var replacements = rapid.Custom(func(t *rapid.T) replacement {
	mark := rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "mark")
	lineBreak := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line break")
	texts := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", " ", "\t", "é", "漢", "😀", "😁", lineBreak}), 0, 8), func(parts []string) string {
		return strings.Join(parts, "")
	})
	// The @ makes the old text unique, and the first line shows the editor which line break the file has.
	return replacement{
		head: mark + "first" + lineBreak + texts.Draw(t, "head"), tail: texts.Draw(t, "tail"),
		old: texts.Draw(t, "old start") + "@" + texts.Draw(t, "old end"), new: texts.Draw(t, "new"),
	}
})

// applyThenRevert replaces any stretch of any text, and expects the exact bytes after the edit and after taking it back.
func applyThenRevert(t *testing.T, b backEnd) {
	round := 0
	try := func(t rapid.TB, r replacement) {
		round++
		file := b.write(fmt.Sprintf("rounds/%d.txt", round), r.head+r.old+r.tail)
		step := func(tool string, arguments args, want string) {
			if result := b.mcp.Call(tool, arguments); result.IsError || b.read(file) != want {
				t.Fatalf("%q: after %s the file holds %q, want %q\n%s", r, tool, b.read(file), want, result.Text())
			}
		}
		step("edit_apply", args{"file": file, "oldText": r.old, "newText": r.new}, r.head+r.new+r.tail)
		step("edit_revert", nil, r.head+r.old+r.tail)
	}
	if b.runner != nil || b.kind == "headless" {
		rapid.Check(t, func(t *rapid.T) { try(t, replacements.Draw(t, "replacement")) })
		return
	}
	// A round is slow in a real editor, and rapid has one count for the whole process.
	for range *rounds * map[string]int{"nvim": 10, "vscode": 2}[b.kind] {
		try(t, replacements.Example(rand.Int()))
	}
}
