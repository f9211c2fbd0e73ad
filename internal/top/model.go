package top

import (
	"context"
	"os/exec"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"session-bridge/internal/fault"
	"session-bridge/internal/mesh"
	"session-bridge/internal/style"
)

// mode is what the keys go to.
type mode int

const (
	browsing mode = iota
	// reading gives the detail the whole screen.
	reading
	filtering
	writingNote
	writingQuestion
	confirmingStop
)

// listed is a new look at the sessions.
type listed []mesh.View

// outcome is the end of an action.
type outcome struct {
	words  string
	attach *exec.Cmd
	err    error
	// unsent is what the user had typed for it.
	unsent string
}

type model struct {
	Options
	ctx      context.Context
	actions  Actions
	describe func(id string) detail

	width, height int
	// all is nil before the first look. rows are those of them that pass the filter.
	all, rows []mesh.View
	filter    string
	// chosen is the id of the session that the user has moved to. Until they move, the cursor stays on the first row.
	chosen string
	cursor int

	detail detail
	// describing is set while a detail is being read, and outdated if that is no longer the one to show.
	describing, outdated bool
	// scroll is the first line of the detail that is shown while reading.
	scroll int

	mode mode
	// target is the session that a note, a question or a stop is for. It stays put while the list moves.
	target mesh.View
	// draft is the text being typed. That of a note or a question comes back if it could not be sent.
	draft      string
	notice     string
	noticeTone style.Tone
}

func (m *model) Init() tea.Cmd { return nil }

func (m *model) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch message := message.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = message.Width, message.Height
	case listed:
		m.all = append([]mesh.View{}, message...)
		needsFirst(m.all)
		cmd = m.arrange()
	case detail:
		if m.detail, m.describing = message, false; m.outdated {
			cmd = m.describeCurrent()
		}
	case outcome:
		cmd = m.conclude(message)
	case tea.PasteMsg:
		cmd = m.typed(message.Content)
	case tea.KeyPressMsg:
		cmd = m.press(message)
	}
	return m, cmd
}

// current is the session under the cursor, or nil.
func (m *model) current() *mesh.View {
	if m.cursor >= len(m.rows) {
		return nil
	}
	return &m.rows[m.cursor]
}

// arrange applies the filter, and keeps the cursor on the chosen session.
func (m *model) arrange() tea.Cmd {
	m.rows = m.rows[:0]
	for i := range m.all {
		if matches(&m.all[i], m.filter) {
			m.rows = append(m.rows, m.all[i])
		}
	}
	m.cursor = max(0, slices.IndexFunc(m.rows, func(view mesh.View) bool { return view.SessionID == m.chosen }))
	return m.describeCurrent()
}

// describeCurrent reads one detail at a time, so that a held key does not pile up work.
func (m *model) describeCurrent() tea.Cmd {
	if m.outdated = m.describing; m.describing || m.current() == nil {
		return nil
	}
	m.describing = true
	id := m.current().SessionID
	return func() tea.Msg { return m.describe(id) }
}

func (m *model) conclude(end outcome) tea.Cmd {
	m.notice, m.noticeTone = end.words, style.Plain
	if end.err != nil {
		failure := fault.From(end.err)
		m.notice, m.noticeTone = strings.TrimSpace(failure.Message+". "+failure.Hint), style.Bad
		if _, sent := failure.Details["messageId"]; !sent && m.mode == browsing && m.draft == "" {
			m.draft = end.unsent
		}
		return nil
	} else if end.attach != nil {
		return tea.ExecProcess(end.attach, func(err error) tea.Msg { return outcome{err: err} })
	}
	return m.describeCurrent()
}
