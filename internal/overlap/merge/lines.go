package merge

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"session-bridge/internal/statedir"
)

// MaxLines bounds the lines, and the hunks, that are listed for one file.
const MaxLines = 200

// span is a stretch of bytes.
type span struct{ start, end int }

// findLines reads the conflict markers of a merged text, and finds their lines in each side's own text.
func (s *Shared) findLines(merged string, sides [2]string) {
	// Each of resolved is the merged text with one side's choice of every hunk.
	var resolved [2]strings.Builder
	var hunks [][2]span
	side := -1
	ends := func() [2]int { return [2]int{resolved[0].Len(), resolved[1].Len()} }
	for line := range strings.Lines(merged) {
		switch {
		case side < 0 && isMarker(line, "<"):
			side, hunks = 0, append(hunks, [2]span{{start: ends()[0]}, {start: ends()[1]}})
		case side == 0 && isMarker(line, "="):
			side = 1
		case side == 1 && isMarker(line, ">"):
			side, hunks[len(hunks)-1][0].end, hunks[len(hunks)-1][1].end = -1, ends()[0], ends()[1]
		case side >= 0:
			resolved[side].WriteString(line)
		default:
			resolved[0].WriteString(line)
			resolved[1].WriteString(line)
		}
	}
	if side >= 0 {
		hunks = hunks[:len(hunks)-1]
	}
	hunks = hunks[:min(len(hunks), MaxLines)]
	s.Hunks = make([][2]string, len(hunks))
	for i, own := range sides {
		// The other side's changes that did merge have moved the lines.
		edits := udiff.Lines(resolved[i].String(), own)
		for h, hunk := range hunks {
			text := resolved[i].String()[hunk[i].start:hunk[i].end]
			if text != "" {
				s.Hunks[h][i] = statedir.Digest(text)
			}
			s.addLines(i, own, moved(hunk[i].start, edits), strings.Count(text, "\n"))
		}
	}
}

func isMarker(line, sign string) bool {
	rest, is := strings.CutPrefix(line, strings.Repeat(sign, markerSize))
	return is && (strings.TrimSpace(rest) == "" || sign != "=" && rest[0] == ' ')
}

// moved returns where an offset lies after the edits.
func moved(offset int, edits []udiff.Edit) int {
	shift := 0
	for _, edit := range edits {
		if edit.End > offset {
			return min(offset, edit.Start) + shift
		}
		shift += len(edit.New) - (edit.End - edit.Start)
	}
	return offset + shift
}

// addLines lists count lines from an offset of a side's text. Where that side has deleted its lines, it lists the next.
func (s *Shared) addLines(side int, text string, offset, count int) {
	first := 1 + strings.Count(text[:max(0, min(offset, len(text)-1))], "\n")
	for line := first; line < first+max(1, count) && len(s.Lines[side]) < MaxLines; line++ {
		if last := len(s.Lines[side]) - 1; last < 0 || s.Lines[side][last] < line {
			s.Lines[side] = append(s.Lines[side], line)
		}
	}
}
