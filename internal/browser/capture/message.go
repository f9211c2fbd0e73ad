package capture

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/chromedp/cdproto/runtime"

	"session-bridge/internal/browser/sources"
	"session-bridge/internal/text"
)

// The levels that queries select by. Others are the console's own, such as log and debug.
const (
	LevelError   = "error"
	LevelWarning = "warning"
	// LevelNavigation marks where a new document began, so that older messages can be told from its own.
	LevelNavigation = "navigation"
)

// Message is a console call, an uncaught exception or a message from the browser itself.
type Message struct {
	Cursor int       `json:"cursor"`
	Time   time.Time `json:"time"`
	Tab    string    `json:"tab"`
	Level  string    `json:"level"`
	Text   string    `json:"text"`
	// Place is where it came from, as FILE:line or URL:line. Source has the details if a script logged it.
	Place  string            `json:"place,omitempty"`
	Source *sources.Position `json:"source,omitempty"`
	// EarlierPage says that its tab has loaded another document since.
	EarlierPage bool `json:"earlierPage,omitempty"`
	// Expandable says that Text shows only a part of the objects that were logged.
	Expandable bool `json:"expandable,omitempty"`

	origin Origin
	// page marks the start of its document.
	page    *Message
	objects []*runtime.RemoteObject
}

func (m Message) cursor() int { return m.Cursor }

// Line renders the message. Further lines are indented, so that they can't pass for messages.
func (m Message) Line() string {
	line := tabLabel(m.Tab) + m.Level + ": " + strings.ReplaceAll(m.Text, "\n", "\n  ")
	if m.Place != "" && !strings.Contains(m.Text, m.Place) {
		line += " (" + m.Place + ")"
		if m.Source != nil && m.problem() {
			line += m.Source.Remark()
		}
	}
	if m.Expandable {
		line += " [expand=" + strconv.Itoa(m.Cursor) + "]"
	}
	return line
}

func (m Message) problem() bool { return m.Level == LevelError || m.Level == LevelWarning }

func (m Message) contains(words string) bool { return text.ContainsFold(m.Text+" "+m.Place, words) }

// mapped returns the message as it is shown, with its source positions.
func (m Message) mapped(mapper Mapper) Message {
	m.Text = text.Clip(mapper.Stack(m.origin, m.Text), messageBytes)
	if m.Source = mapper.Caller(m.origin); m.Source != nil {
		m.Source.File = ShortURL(m.Source.File)
		m.Place = fmt.Sprintf("%s:%d", m.Source.File, m.Source.Line)
	}
	return m
}

// Messages is a page of the console.
type Messages struct {
	Messages []Message `json:"messages"`
	Window

	// pages marks the start of each tab's current document.
	pages map[string]*Message
}

// Text renders the page for a model. It shows the navigations between and after the messages, whatever was selected.
func (m Messages) Text() string {
	if len(m.Messages) == 0 {
		return "No console messages. " + m.footer()
	}
	var shown []Message
	var tabs []string
	last := map[string]Message{}
	for _, message := range m.Messages {
		before, seen := last[message.Tab]
		if !seen {
			tabs = append(tabs, message.Tab)
		} else if message.page != before.page && message.Level != LevelNavigation {
			shown = append(shown, *message.page)
		}
		shown, last[message.Tab] = append(shown, message), message
	}
	for _, tab := range tabs {
		if last[tab].EarlierPage && m.Later == 0 {
			shown = append(shown, *m.pages[tab])
		}
	}
	return text.Fence(Lines(shown)) + "\n" + m.footer()
}
