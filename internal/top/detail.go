package top

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"session-bridge/internal/activity"
	"session-bridge/internal/style"
	"session-bridge/internal/text"
)

const (
	labelWidth = len("Last prompt  ")
	// mostRead bounds the bytes of one text in the detail. `bridge log MSG` has a message whole.
	mostRead = 4000
)

// detailLines describe the session under the cursor. Beside the list, each text has only a few lines.
func (m *model) detailLines() (lines []string) {
	view := m.current()
	if view == nil {
		return nil
	}
	brief := max(2, m.height/12)
	add := func(label string, tone style.Tone, words string) {
		for _, line := range m.wrap(words, brief) {
			lines, label = append(lines, m.paint(style.Faint, style.Sized(label, labelWidth, false))+m.paint(tone, line)), ""
		}
	}
	add("Needs you", NeedTone(view.Need), view.Needs())
	if view.Need != activity.Dialog {
		add("Doing", style.Plain, view.Doing)
	}
	add("Overlap", style.Caution, view.ConflictsInWords())
	where := []string{style.Tilde(view.ProjectPath, m.Home), view.Branch, view.Agent, view.Host, view.SessionID}
	if view.Pane != "" {
		where = append(where, "pane "+view.Pane)
	}
	add("Where", style.Plain, strings.Join(slices.DeleteFunc(where, func(part string) bool { return part == "" }), " · "))
	add("Summary", style.Plain, view.Summary)
	add("Last prompt", style.Plain, view.LastPrompt)
	add("Last words", style.Plain, view.LastWords)
	described := m.detail.view
	if described.SessionID != view.SessionID {
		return lines
	}
	var files []string
	for _, file := range slices.Backward(described.Files) {
		files = append(files, strings.TrimPrefix(file, view.ProjectPath+"/"))
	}
	add("Changed", style.Plain, strings.Join(files, ", "))
	add("Background", style.Plain, strings.Join(slices.Concat(described.Tasks, described.Jobs), "; "))
	// The newest message comes first, since the pane is cut from below.
	label := "Mail"
	for _, record := range slices.Backward(m.detail.mail) {
		add(label, style.Plain, fmt.Sprintf("%s %s → %s (%s, %s): %s", record.Time().Local().Format("15:04"), record.Sender(), record.ToName, record.Type, record.State,
			text.Head(record.Content, mostRead)))
		label = ""
	}
	return lines
}

// wrap escapes words and breaks them into lines. Unless the user is reading, it folds them into at most brief.
func (m *model) wrap(words string, brief int) []string {
	width := max(2, m.width-labelWidth)
	if words = strings.TrimSpace(words); words == "" {
		return nil
	} else if m.mode == reading {
		words = text.Printable(strings.NewReplacer("\r\n", "\n", "\t", "    ").Replace(words))
		return strings.Split(ansi.Wrap(words, width, ""), "\n")
	}
	lines := strings.Split(ansi.Wrap(Folded(words), width, ""), "\n")
	if len(lines) > brief {
		lines = append(lines[:brief-1], style.Cut(strings.Join(lines[brief-1:], " "), width, false))
	}
	return lines
}
