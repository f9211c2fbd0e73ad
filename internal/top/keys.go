package top

import (
	"strings"
	"unicode"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"session-bridge/internal/style"
)

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	name := key.String()
	m.notice = ""
	switch {
	case name == "ctrl+c":
		return tea.Quit
	case name == "ctrl+z":
		return tea.Suspend
	case m.mode == confirmingStop:
		return m.confirmStop(name)
	case m.field() != nil:
		return m.edit(key)
	case name == "q":
		return tea.Quit
	case name == "esc" && m.mode == reading:
		m.mode = browsing
	case name == "esc":
		m.filter = ""
		return m.arrange()
	case name == "/":
		m.mode = filtering
	case m.current() != nil:
		return m.act(name)
	}
	return nil
}

// act handles the keys that are about the session under the cursor.
func (m *model) act(key string) tea.Cmd {
	view := *m.current()
	switch key {
	case "enter", "f":
		return func() tea.Msg {
			words, attach, err := m.actions.Focus(m.ctx, view)
			return outcome{words: words, attach: attach, err: err}
		}
	case "tab":
		if m.chosen, m.scroll = view.SessionID, 0; m.mode == reading {
			m.mode = browsing
		} else {
			m.mode = reading
		}
	case "n":
		m.mode, m.target = writingNote, view
	case "a":
		m.mode, m.target = writingQuestion, view
	case "x":
		m.mode, m.target = confirmingStop, view
	default:
		return m.move(key)
	}
	return nil
}

func (m *model) move(key string) tea.Cmd {
	const far = 1 << 20
	page := max(1, m.height/2)
	step := map[string]int{"up": -1, "k": -1, "down": 1, "j": 1, "pgup": -page, "pgdown": page, "home": -far, "g": -far, "end": far, "G": far}[key]
	if step == 0 {
		return nil
	} else if m.mode == reading {
		m.scroll = max(0, min(m.scroll+step, len(m.detailLines())-m.bodyHeight()+1))
		return nil
	}
	m.cursor = max(0, min(m.cursor+step, len(m.rows)-1))
	m.chosen = m.current().SessionID
	return m.describeCurrent()
}

func (m *model) confirmStop(key string) tea.Cmd {
	target := m.target
	if m.mode = browsing; key != "y" && key != "Y" {
		return nil
	}
	return func() tea.Msg {
		words, err := m.actions.Stop(m.ctx, target)
		return outcome{words: words, err: err}
	}
}

// field is the text that is being typed, or nil. Bubbles has an input, but its clipboard package searches PATH as it
// loads, which every hook would pay for.
func (m *model) field() *string {
	switch m.mode {
	case filtering:
		return &m.filter
	case writingNote, writingQuestion:
		return &m.draft
	}
	return nil
}

func (m *model) edit(key tea.KeyPressMsg) tea.Cmd {
	field := m.field()
	switch key.String() {
	case "enter":
		return m.submit()
	case "esc":
		*field, m.mode = "", browsing
	case "backspace", "ctrl+h":
		_, size := utf8.DecodeLastRuneInString(*field)
		*field = (*field)[:len(*field)-size]
	case "ctrl+w":
		*field = strings.TrimRightFunc(strings.TrimRightFunc(*field, unicode.IsSpace), func(r rune) bool { return !unicode.IsSpace(r) })
	case "ctrl+u":
		*field = ""
	default:
		*field += key.Text
	}
	return m.refilter()
}

// typed takes pasted text, whose line breaks a terminal sends as returns.
func (m *model) typed(words string) tea.Cmd {
	if field := m.field(); field != nil {
		*field += strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(words)
	}
	return m.refilter()
}

func (m *model) refilter() tea.Cmd {
	if m.mode == writingNote || m.mode == writingQuestion {
		return nil
	}
	return m.arrange()
}

func (m *model) submit() tea.Cmd {
	was, target, words := m.mode, m.target, m.draft
	if m.mode = browsing; was == filtering || strings.TrimSpace(words) == "" {
		return nil
	}
	send := m.actions.Note
	if m.draft = ""; was == writingQuestion {
		send, m.notice, m.noticeTone = m.actions.Ask, "Asked "+target.Name+". The answer will show here.", style.Plain
	}
	return func() tea.Msg {
		said, err := send(m.ctx, target, words)
		return outcome{words: said, err: err, unsent: words}
	}
}
