package workbench

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// plain is a terminal's stream as text: no escape sequences, and of a line that was redrawn only the last version.
func plain(stream string) string {
	stream = strings.ReplaceAll(stream, "\x00", "")
	for _, toFirstColumn := range []string{"\x1b[G", "\x1b[0G", "\x1b[1G"} {
		stream = strings.ReplaceAll(stream, toFirstColumn, "\r")
	}
	// NUL stands for the clearing of a line, and survives the stripping.
	for _, clearing := range []string{"\r\x1b[K", "\r\x1b[0K", "\x1b[2K"} {
		stream = strings.ReplaceAll(stream, clearing, "\x00")
	}
	lines := strings.Split(ansi.Strip(stream), "\n")
	for i, line := range lines {
		line, lines[i] = line[strings.LastIndexByte(line, '\x00')+1:], ""
		for _, version := range slices.Backward(strings.Split(line, "\r")) {
			if strings.TrimSpace(version) != "" {
				lines[i] = erased(version)
				break
			}
		}
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}

// erased applies a line's backspaces, and drops its bells.
func erased(line string) string {
	var kept []rune
	for _, r := range line {
		if r == '\b' {
			kept = kept[:max(len(kept)-1, 0)]
		} else if r != '\a' {
			kept = append(kept, r)
		}
	}
	return string(kept)
}
