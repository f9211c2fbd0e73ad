package top

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"session-bridge/internal/mesh"
	"session-bridge/internal/style"
	"session-bridge/internal/text"
)

// wideFrom is the width from which the summary has a column of its own.
const wideFrom = 130

func (m *model) View() tea.View {
	view := tea.NewView(m.frame())
	view.AltScreen = true
	return view
}

// frame is exactly as high as the terminal, and no line of it is wider.
func (m *model) frame() string {
	if m.all == nil || m.width <= 0 || m.height <= 0 {
		return ""
	}
	room, body := m.bodyHeight(), []string(nil)
	if m.mode != reading || m.current() == nil {
		// The list gets what it needs, so long as the detail keeps a third.
		body = m.list(max(room-room/3, min(room, 6)))
	}
	if m.current() != nil && len(body) < room-1 {
		lines := m.detailLines()
		if m.mode == reading {
			lines = lines[min(m.scroll, len(lines)):]
		}
		body = append(append(body, m.rule(m.current().Name)), lines...)
	}
	body = append(body, make([]string, max(0, room-len(body)))...)[:room]
	lines := append(append([]string{m.title()}, body...), m.footer()...)
	lines = lines[max(0, len(lines)-m.height):]
	for i, line := range lines {
		lines[i] = style.Cut(line, m.width, false)
	}
	return strings.Join(lines, "\n")
}

// bodyHeight is the room between the title and the footer.
func (m *model) bodyHeight() int { return max(0, m.height-1-len(m.footer())) }

func (m *model) paint(tone style.Tone, line string) string {
	if !m.Colour {
		return line
	}
	return tone.Paint(line)
}

func (m *model) title() string {
	needing, conflicting := 0, 0
	for i := range m.all {
		if m.all[i].NeedsUser {
			needing++
		}
		if len(m.all[i].Conflicts) > 0 {
			conflicting++
		}
	}
	title := m.paint(style.Strong, "bridge top") + "  " + text.Count(len(m.all), "session") + ", "
	switch needing {
	case 0:
		title += "none needs you"
	case 1:
		title += m.paint(style.Accent, "1 needs you")
	default:
		title += m.paint(style.Accent, fmt.Sprint(needing, " need you"))
	}
	if conflicting > 0 {
		title += ", " + m.paint(style.Caution, fmt.Sprint(conflicting, " in conflict"))
	}
	if m.filter != "" {
		title += fmt.Sprintf(`; %d with "%s"`, len(m.rows), Folded(m.filter))
	}
	return title
}

func (m *model) rule(name string) string {
	name = text.Line(name)
	return m.paint(style.Faint, "── ") + m.paint(style.Strong, name) + m.paint(style.Faint, " "+strings.Repeat("─", max(0, m.width-4-ansi.StringWidth(name))))
}

// project names a session's repository, and the branch that tells its worktrees apart.
func project(view *mesh.View) string {
	name := view.ProjectName
	if view.Repository != "" {
		name = filepath.Base(view.Repository)
	}
	return text.Line(strings.TrimSuffix(name+":"+view.Branch, ":"))
}

// list is the heading and the page of rows that has the cursor, in at most room lines.
func (m *model) list(room int) []string {
	if len(m.all) == 0 {
		return []string{"", "No sessions. An agent appears by itself, and a shell with `bridge start`."}
	} else if len(m.rows) == 0 {
		return []string{"", "No session matches. Esc clears the filter."}
	}
	perPage := max(1, room-1)
	if len(m.rows) > perPage {
		perPage = max(1, perPage-1)
	}
	first := m.cursor / perPage * perPage
	page := m.rows[first:min(first+perPage, len(m.rows))]
	widths := m.columnWidths(page)
	lines := []string{m.paint(style.Faint, m.row("  ", widths, [6]string{"NAME", "  STATE", "AGE", "NOW", "PROJECT", "SUMMARY"}, [6]style.Tone{}))}
	for i := range page {
		view, marker := &page[i], "  "
		state, tone := status(view)
		tones, words := [6]style.Tone{1: tone, 4: style.Faint}, now(view)
		if first+i == m.cursor {
			marker, tones[0] = m.paint(style.Accent, "> "), style.Accent
		}
		if words == "" && widths[5] == 0 {
			words, tones[3] = view.Topic(), style.Faint
		}
		if len(view.Conflicts) > 0 {
			words, tones[3] = "[conflict] "+words, style.Caution
		}
		if view.Pending > 0 {
			words = fmt.Sprintf("[%d unread] %s", view.Pending, words)
		}
		lines = append(lines, m.row(marker, widths, [6]string{text.Line(view.Name), text.Line(state), Age(view), Folded(words), project(view), Folded(view.Topic())}, tones))
	}
	if len(page) < len(m.rows) {
		lines = append(lines, m.paint(style.Faint, fmt.Sprintf("  %d to %d of %d", first+1, first+len(page), len(m.rows))))
	}
	return lines
}

// columnWidths are those of the name, state, age, now, project and summary. The project stands between the two free texts,
// so that a terminal which reorders right-to-left text does not run them together.
func (m *model) columnWidths(page []mesh.View) [6]int {
	widths := [6]int{len("NAME"), len("  listening"), len("AGE"), 0, len("PROJECT"), 0}
	for i := range page {
		widths[0] = max(widths[0], min(ansi.StringWidth(page[i].Name), m.width/4))
		widths[4] = max(widths[4], min(ansi.StringWidth(project(&page[i])), m.width/6))
	}
	left := m.width - 2 - (widths[0] + 1) - (widths[1] + 1) - (widths[2] + 2)
	switch {
	case m.width >= wideFrom:
		left -= widths[4] + 4
		widths[3], widths[5] = left-left/2, left/2
	case left-widths[4] >= 24:
		widths[3] = left - widths[4] - 2
	default:
		widths[3], widths[4] = left, 0
	}
	return widths
}

func (m *model) row(marker string, widths [6]int, cells [6]string, tones [6]style.Tone) string {
	row := marker
	for i, gap := range []string{"", " ", " ", "  ", "  ", "  "} {
		if widths[i] > 0 {
			row += gap + m.paint(tones[i], style.Sized(cells[i], widths[i], false))
		}
	}
	return row
}

// footer is the help line, below a notice or what is being typed.
func (m *model) footer() []string {
	const noticeLines = 3
	help := func(keys string) string { return m.paint(style.Faint, keys) }
	input := func(prompt string) string {
		prompt = text.Line(prompt)
		return m.paint(style.Accent, prompt) + style.Cut(text.Line(text.Tail(*m.field(), 1000)), m.width-ansi.StringWidth(prompt)-1, true) + "█"
	}
	keys := "↑↓ choose  Enter focus  Tab detail  n note  a ask  / filter  x stop  q quit"
	switch m.mode {
	case filtering:
		return []string{input("Filter: "), help("Enter keep  Esc clear")}
	case writingNote:
		return []string{input("Note to " + m.target.Name + ": "), help("Enter send  Esc cancel")}
	case writingQuestion:
		return []string{input("Ask " + m.target.Name + ": "), help("Enter ask  Esc cancel")}
	case confirmingStop:
		return []string{m.paint(style.Caution, text.Line("Stop "+m.target.Name+"? Its mail goes back; its agent keeps running.")), help("y stop  any other key cancels")}
	case reading:
		keys = "↑↓ scroll  Enter focus  Tab list  n note  a ask  / filter  x stop  q quit"
	}
	var lines []string
	if m.notice != "" {
		lines = strings.Split(ansi.Wrap(Folded(m.notice), m.width, ""), "\n")
		if len(lines) > noticeLines {
			lines = append(lines[:noticeLines-1], strings.Join(lines[noticeLines-1:], " "))
		}
		for i, line := range lines {
			lines[i] = m.paint(cmp.Or(m.noticeTone, style.Strong), line)
		}
	}
	return append(lines, help(keys))
}
