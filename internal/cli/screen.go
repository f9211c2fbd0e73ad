package cli

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"session-bridge/internal/style"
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

type tone = style.Tone

const (
	plain   = style.Plain
	strong  = style.Strong
	faint   = style.Faint
	good    = style.Good
	caution = style.Caution
	bad     = style.Bad
	accent  = style.Accent
)

// paint colours an escaped line, where the screen takes colour.
func (c screen) paint(t tone, line string) string {
	if !c.styled {
		return line
	}
	return t.Paint(line)
}

// line escapes any text, cuts it to the screen's width and colours it. It ends in a newline.
func (c screen) line(t tone, indent int, words string) string {
	if words = text.Line(words); c.width > 0 {
		words = style.Cut(words, c.width-indent, false)
	}
	return strings.Repeat(" ", indent) + c.paint(t, words) + "\n"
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
