package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"session-bridge/internal/mesh"
	"session-bridge/internal/peers"
	"session-bridge/internal/style"
	"session-bridge/internal/text"
	meshtools "session-bridge/internal/tools/mesh"
	"session-bridge/internal/top"
)

// groupOf is a session's repository, or for want of one its folder.
func groupOf(view *mesh.View) string {
	if view.Host != "" {
		return view.Host + ":" + view.ProjectPath
	}
	return cmp.Or(view.Repository, view.ProjectPath)
}

// grouped orders sessions by repository, and within one by folder, with the main checkout first.
func grouped(views []mesh.View) []*mesh.View {
	ordered := make([]*mesh.View, len(views))
	for i := range views {
		ordered[i] = &views[i]
	}
	slices.SortStableFunc(ordered, func(a, b *mesh.View) int {
		return cmp.Or(strings.Compare(a.Host, b.Host), strings.Compare(groupOf(a), groupOf(b)), strings.Compare(worktreeOf(a), worktreeOf(b)))
	})
	return ordered
}

// worktreeOf is a session's folder if that is not its repository's main checkout, or "".
func worktreeOf(view *mesh.View) string {
	if view.Repository == "" || view.Repository == view.ProjectPath {
		return ""
	}
	return view.ProjectPath
}

func optional(value string, tone tone) cell {
	if value == "" || value == "0" {
		return cell{"-", faint}
	}
	return cell{value, tone}
}

// firstCells are a session's name, id and state.
func firstCells(screen screen, view *mesh.View) []cell {
	name, state := cell{view.Name, strong}, cell{string(view.State), top.StateTone(view.State)}
	if view.You {
		name = cell{view.Name + " (you)", accent}
	}
	if screen.styled && (state.tone == plain || state.tone == faint) {
		state.text = "○ " + state.text
	} else if screen.styled {
		state.text = "● " + state.text
	}
	return []cell{name, {view.SessionID, plain}, state}
}

// summaryCell has a summary whole, and of a prompt only the start.
func summaryCell(view *mesh.View) cell {
	return optional(cmp.Or(view.Summary, preview(view.LastPrompt)), plain)
}

func reasonLine(view *mesh.View) string {
	return fmt.Sprintf("%s is %s: %s.", view.Name, view.State, view.Reason)
}

// peersTable is for a pipe: one row a session, and then the reasons for their states. Scripts rely on its columns.
func peersTable(screen screen, views []*mesh.View) string {
	var reasons strings.Builder
	rows := make([][]cell, len(views))
	for i, view := range views {
		summary := summaryCell(view)
		if now := preview(cmp.Or(view.Needs(), view.Doing)); now != "" {
			summary.text += fmt.Sprintf(" (%s, %s)", top.Age(view), now)
		}
		if len(view.Conflicts) > 0 {
			summary.text += " [" + preview(view.ConflictsInWords()) + "]"
		}
		rows[i] = append(firstCells(screen, view), optional(view.ProjectPath, plain), optional(view.Branch, plain),
			optional(strconv.Itoa(view.Pending), caution), optional(view.Editor, plain), summary)
		if view.Reason != "" {
			reasons.WriteString(screen.line(faint, 0, reasonLine(view)))
		}
	}
	return screen.table([]column{
		{title: "NAME"}, {title: "ID"}, {title: "STATE"}, {title: "PROJECT"}, {title: "BRANCH"}, {title: "MAIL"}, {title: "EDITOR"}, {title: "SUMMARY"},
	}, rows) + reasons.String()
}

// peersByRepository is for a terminal. What a session needs or does has a line of its own, so that it is not cut short.
func peersByRepository(screen screen, views []*mesh.View, home string) string {
	rows := make([][]cell, len(views))
	for i, view := range views {
		rows[i] = append(firstCells(screen, view), optional(top.Age(view), plain), optional(view.Branch, plain),
			optional(strconv.Itoa(view.Pending), caution), optional(view.Editor, plain), summaryCell(view))
	}
	lines := screen.layOut([]column{
		{title: "NAME", least: 16}, {title: "ID"}, {title: "STATE"}, {title: "AGE"}, {title: "BRANCH", least: 10, drop: 3},
		{title: "MAIL", drop: 1}, {title: "EDITOR", drop: 4}, {title: "SUMMARY", least: 18, drop: 2},
	}, rows, screen.width)
	var page strings.Builder
	heading := func(t tone, indent int, path string) {
		if path = text.Line(style.Tilde(path, home)); screen.width > 0 {
			path = style.Cut(path, screen.width-indent, true)
		}
		page.WriteString(screen.line(t, indent, path))
	}
	page.WriteString("  " + joinCells(lines[0]))
	for i, view := range views {
		newGroup := i == 0 || groupOf(view) != groupOf(views[i-1])
		if newGroup {
			heading(accent, 0, cmp.Or(groupOf(view), "no folder"))
		}
		if worktree := worktreeOf(view); worktree != "" && (newGroup || worktree != worktreeOf(views[i-1])) {
			heading(faint, 1, worktree)
		}
		page.WriteString("  " + joinCells(lines[i+1]))
		if view.NeedsUser {
			page.WriteString(screen.line(top.NeedTone(view.Need), 4, "! "+top.Folded(view.Needs())))
		} else if view.Doing != "" {
			page.WriteString(screen.line(plain, 4, top.Folded(view.Doing)))
		}
		if len(view.Conflicts) > 0 {
			page.WriteString(screen.line(caution, 4, "× "+view.ConflictsInWords()))
		}
		if view.Reason != "" && view.Reason != peers.AtDialog {
			page.WriteString(wrapped(screen, faint, "    ", reasonLine(view)))
		}
	}
	return page.String()
}

// peerSheet shows one session in detail.
func peerSheet(screen screen, view mesh.View) string {
	facts := meshtools.DetailFacts(view)
	if view.Pane != "" {
		facts = append(facts, [2]string{"Pane", view.Pane + "; `bridge focus " + view.Name + "` goes there"})
	} else if view.Terminal.Attach != "" {
		facts = append(facts, [2]string{"Open it with", view.Terminal.Attach})
	}
	var sheet strings.Builder
	for _, fact := range facts {
		sheet.WriteString(wrapped(screen, plain, screen.paint(faint, fmt.Sprintf("%-16s", fact[0])), fact[1]))
	}
	return sheet.String()
}

// wrapped escapes words and puts them after a lead, on as many lines as the screen needs.
func wrapped(screen screen, t tone, lead, words string) string {
	var lines strings.Builder
	indent := ansi.StringWidth(lead)
	for line := range strings.SplitSeq(ansi.Wrap(text.Line(words), screen.width-indent, ""), "\n") {
		lines.WriteString(lead + screen.paint(t, line) + "\n")
		lead = strings.Repeat(" ", indent)
	}
	return lines.String()
}
