package cli

import (
	"strings"

	"charm.land/lipgloss/v2"
	lipglosstable "charm.land/lipgloss/v2/table"
	"github.com/charmbracelet/x/ansi"

	"session-bridge/internal/style"
	"session-bridge/internal/text"
)

// column is a table's column, and what it gives up on a narrow terminal.
type column struct {
	title string
	// least is the width that the column may be cut to. With 0 it is never cut.
	least int
	// drop orders the columns that may be left out, highest first. With 0 it stays.
	drop int
	// keepEnd cuts from the start, as suits a path.
	keepEnd bool
}

// cell is any text, which the table escapes.
type cell struct {
	text string
	tone tone
}

// table lays out rows to fit the screen: boxed and coloured on a terminal, and else plain.
func (c screen) table(columns []column, rows [][]cell) string {
	lines := c.layOut(columns, rows, c.width-2)
	if c.styled {
		return lipglosstable.New().Border(lipgloss.RoundedBorder()).BorderStyle(faint.Style()).BorderColumn(false).
			StyleFunc(func(_, _ int) lipgloss.Style { return lipgloss.NewStyle().Padding(0, 1) }).
			Headers(lines[0]...).Rows(lines[1:]...).Render() + "\n"
	}
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(joinCells(line))
	}
	return out.String()
}

func joinCells(cells []string) string {
	return strings.TrimRight(strings.Join(cells, "  "), " ") + "\n"
}

// layOut returns the heading and then each row, as painted cells that fit the room with two spaces for each.
func (c screen) layOut(columns []column, rows [][]cell, room int) [][]string {
	heading := make([]cell, len(columns))
	for i, column := range columns {
		heading[i] = cell{column.title, faint}
	}
	rows = append([][]cell{heading}, rows...)
	widths := make([]int, len(columns))
	for _, row := range rows {
		for i := range row {
			row[i].text = text.Line(row[i].text)
			widths[i] = max(widths[i], ansi.StringWidth(row[i].text))
		}
	}
	if c.width > 0 {
		fit(columns, widths, room)
	}
	lines := make([][]string, len(rows))
	for r, row := range rows {
		for i, cell := range row {
			if widths[i] > 0 {
				lines[r] = append(lines[r], c.paint(cell.tone, style.Sized(cell.text, widths[i], columns[i].keepEnd)))
			}
		}
	}
	return lines
}

// fit narrows widths to the room, counting two cells of padding each. A width of 0 leaves its column out.
func fit(columns []column, widths []int, room int) {
	total := func(width func(i int) int) (sum int) {
		for i := range widths {
			if widths[i] > 0 {
				sum += width(i) + 2
			}
		}
		return sum
	}
	least := func(i int) int {
		if columns[i].least == 0 {
			return widths[i]
		}
		return min(widths[i], columns[i].least)
	}
	best := func(score func(i int) int) int {
		found := -1
		for i := range widths {
			if widths[i] > 0 && score(i) > 0 && (found < 0 || score(i) > score(found)) {
				found = i
			}
		}
		return found
	}
	for total(least) > room {
		next := best(func(i int) int { return columns[i].drop })
		if next < 0 {
			break
		}
		widths[next] = 0
	}
	for total(func(i int) int { return widths[i] }) > room {
		next := best(func(i int) int { return widths[i] - least(i) })
		if next < 0 {
			next = best(func(i int) int { return widths[i] - 1 })
		}
		if next < 0 {
			return
		}
		widths[next]--
	}
}
