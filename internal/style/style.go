// Package style colours and sizes escaped text for a terminal.
package style

import (
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

// Tone is the meaning of a colour. The terminal's own palette keeps it readable on any background.
type Tone int

// The tones.
const (
	Plain Tone = iota
	Strong
	Faint
	Good
	Caution
	Bad
	Accent
)

// Style is how the tone looks.
func (t Tone) Style() lipgloss.Style {
	style := lipgloss.NewStyle()
	switch t {
	case Strong:
		return style.Bold(true)
	case Faint:
		return style.Faint(true)
	case Good:
		return style.Foreground(lipgloss.Green)
	case Caution:
		return style.Foreground(lipgloss.Yellow)
	case Bad:
		return style.Foreground(lipgloss.Red)
	case Accent:
		return style.Foreground(lipgloss.Cyan).Bold(true)
	}
	return style
}

// Paint colours one line.
func (t Tone) Paint(line string) string {
	if t == Plain {
		return line
	}
	return t.Style().Render(line)
}

// Cut shortens a line to at most width cells. keepEnd cuts from the start, as suits a path.
func Cut(line string, width int, keepEnd bool) string {
	have := ansi.StringWidth(line)
	if width <= 0 {
		return ""
	} else if have <= width {
		return line
	}
	for cut, whole := have-width+1, line; keepEnd && ansi.StringWidth(line) > width; cut++ {
		line = ansi.TruncateLeft(whole, cut, "…")
	}
	return ansi.Truncate(line, width, "…")
}

// Sized cuts or pads a line to exactly width cells.
func Sized(line string, width int, keepEnd bool) string {
	line = Cut(line, width, keepEnd)
	return line + strings.Repeat(" ", max(0, width-ansi.StringWidth(line)))
}

// Tilde writes a path below home as a person would.
func Tilde(path, home string) string {
	home = strings.TrimSuffix(home, "/")
	if home != "" && strings.HasPrefix(path+"/", home+"/") {
		return "~" + path[len(home):]
	}
	return path
}
