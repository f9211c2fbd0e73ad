package document

import (
	"strings"
	"time"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"github.com/sergi/go-diff/diffmatchpatch"
)

// exactLines is how many shared lines are compared however long it takes. The worst case is quadratic.
const exactLines = 20_000

// Diff is the unified diff of one file.
func Diff(name, before, after string) string { return unified("a/"+name, "b/"+name, before, after) }

// NewFileDiff is the unified diff that creates a file.
func NewFileDiff(name, content string) string { return unified("/dev/null", "b/"+name, "", content) }

func unified(from, to, before, after string) string {
	// Only edits that overlap can fail.
	diff, _ := udiff.ToUnified(from, to, before, LineEdits(before, after), udiff.DefaultContextLines)
	return diff
}

// LineEdits returns the fewest edits of whole lines that turn before into after.
// go-udiff's own search gives up after some dozens of changes.
func LineEdits(before, after string) (edits []Edit) {
	old, updated := sharedLines(before, after)
	differ := diffmatchpatch.New()
	if differ.DiffTimeout = 0; len(old.ids)+len(updated.ids) > 2*exactLines {
		differ.DiffTimeout = 5 * time.Second
	}
	// i and j count shared lines. from and to are the offsets after the last line that stays.
	var i, j, from, to int
	replaceUpTo := func(end, newEnd int) {
		if from < end || to < newEnd {
			edits = append(edits, Edit{Start: from, End: end, New: after[to:newEnd]})
		}
	}
	for _, run := range differ.DiffMainRunes(old.ids, updated.ids, false) {
		for range utf8.RuneCountInString(run.Text) {
			if run.Type == diffmatchpatch.DiffEqual {
				replaceUpTo(old.spans[i][0], updated.spans[j][0])
				from, to = old.spans[i][1], updated.spans[j][1]
			}
			if run.Type != diffmatchpatch.DiffInsert {
				i++
			}
			if run.Type != diffmatchpatch.DiffDelete {
				j++
			}
		}
	}
	replaceUpTo(len(before), len(after))
	return edits
}

// lines are some of a text's lines, each as a character that stands for its content, and as offsets.
type lines struct {
	ids   []rune
	spans [][2]int
}

// sharedLines leaves out the lines that only one text has, which makes a rewrite cheap to compare.
func sharedLines(before, after string) (old, updated lines) {
	const firstID = 0xE000 // Below it lie the surrogates, which are no characters.
	ids, next := map[string]rune{}, rune(firstID)
	for line := range strings.Lines(before) {
		ids[line] = 0
	}
	for line := range strings.Lines(after) {
		if id, shared := ids[line]; shared && id == 0 && next <= utf8.MaxRune {
			ids[line], next = next, next+1
		}
	}
	pick := func(text string) (picked lines) {
		offset := 0
		for line := range strings.Lines(text) {
			if id := ids[line]; id != 0 {
				picked.ids, picked.spans = append(picked.ids, id), append(picked.spans, [2]int{offset, offset + len(line)})
			}
			offset += len(line)
		}
		return picked
	}
	return pick(before), pick(after)
}
