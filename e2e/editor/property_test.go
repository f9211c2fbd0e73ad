package editor

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"session-bridge/internal/testbed"
)

// applyThenRevert replaces any stretch of any text, and expects the exact bytes after the edit and after taking it back.
func applyThenRevert(t *testing.T, b backEnd) {
	if b.kind == "vscode" {
		// Each round takes a second there.
		usual := flag.Lookup("rapid.checks").Value.String()
		testbed.Must(t, flag.Set("rapid.checks", "15"))
		defer func() { testbed.Must(t, flag.Set("rapid.checks", usual)) }()
	}
	round := 0
	rapid.Check(t, func(t *rapid.T) {
		mark := rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "mark")
		lineBreak := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line break")
		texts := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", " ", "\t", "é", "漢", "😀", "😁", lineBreak}), 0, 8), func(parts []string) string {
			return strings.Join(parts, "")
		})
		// The @ makes the old text unique, and the first line shows the editor which line break the file has.
		head, tail := mark+"first"+lineBreak+texts.Draw(t, "head"), texts.Draw(t, "tail")
		old, replacement := texts.Draw(t, "old start")+"@"+texts.Draw(t, "old end"), texts.Draw(t, "new")
		round++
		file := b.write(fmt.Sprintf("rounds/%d.txt", round), head+old+tail)
		step := func(tool string, arguments args, want string) {
			if result := b.mcp.Call(tool, arguments); result.IsError || b.read(file) != want {
				t.Fatalf("after %s the file holds %q, want %q\n%s", tool, b.read(file), want, result.Text())
			}
		}
		step("edit_apply", args{"file": file, "oldText": old, "newText": replacement}, head+replacement+tail)
		step("edit_revert", nil, head+old+tail)
	})
}
