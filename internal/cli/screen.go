package cli

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"session-bridge/internal/text"
)

// screen is what a stream can show.
type screen struct {
	terminal bool
	// styled is a terminal that takes colour and box drawing.
	styled bool
	// width and height are 0 where there is no limit.
	width, height int
}

func (s *streams) screen(stream any) screen {
	file, ok := stream.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return screen{}
	}
	width, height, _ := term.GetSize(int(file.Fd()))
	if width <= 0 {
		width, _ = strconv.Atoi(s.getenv("COLUMNS"))
	}
	return screen{terminal: true, styled: s.getenv("NO_COLOR") == "" && s.getenv("TERM") != "dumb", width: width, height: height}
}

// tone is the meaning of a colour. The terminal's own palette keeps it readable on any background.
type tone int

const (
	plain tone = iota
	strong
	faint
	good
	caution
	bad
	accent
)

func (t tone) style() lipgloss.Style {
	style := lipgloss.NewStyle()
	switch t {
	case strong:
		return style.Bold(true)
	case faint:
		return style.Faint(true)
	case good:
		return style.Foreground(lipgloss.Green)
	case caution:
		return style.Foreground(lipgloss.Yellow)
	case bad:
		return style.Foreground(lipgloss.Red)
	case accent:
		return style.Foreground(lipgloss.Cyan).Bold(true)
	}
	return style
}

// paint colours an escaped line, where the screen takes colour.
func (c screen) paint(t tone, line string) string {
	if !c.styled || t == plain {
		return line
	}
	return t.style().Render(line)
}

// showProgress has calls show their progress on one line of stderr, if that is
// a terminal. The function that it returns clears the line.
func (s *streams) showProgress() (clear func()) {
	screen := s.screen(s.stderr)
	if !screen.terminal {
		return func() {}
	}
	const clearLine = "\r" + ansi.EraseEntireLine
	s.progress = func(message string) {
		fmt.Fprint(s.stderr, clearLine+screen.paint(faint, ansi.Truncate(text.Line(message), max(screen.width-1, 20), "…")))
	}
	return func() { _, _ = io.WriteString(s.stderr, clearLine) }
}

// factSheet writes labelled lines, and leaves out empty ones.
type factSheet struct {
	screen screen
	// width is that of the labels.
	width int
	strings.Builder
}

func (f *factSheet) add(label string, t tone, values ...string) {
	for _, value := range values {
		if value != "" {
			label = fmt.Sprintf("%-*s", f.width, label)
			fmt.Fprintf(f, "%s %s\n", f.screen.paint(faint, label), f.screen.paint(t, text.Line(value)))
			label = ""
		}
	}
}
