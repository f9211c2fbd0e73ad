package capture

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"

	"session-bridge/internal/browser/wire"
	"session-bridge/internal/events"
	"session-bridge/internal/text"
)

const (
	keptMessages = 1000
	messageBytes = 2000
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
	// Place is where it came from, as URL:line.
	Place string `json:"place,omitempty"`
}

func (m Message) cursor() int { return m.Cursor }

// Line renders the message. Further lines are indented, so that they can't pass for messages.
func (m Message) Line() string {
	line := tabLabel(m.Tab) + m.Level + ": " + strings.ReplaceAll(m.Text, "\n", "\n  ")
	if m.Place != "" && m.problem() && !strings.Contains(m.Text, m.Place) {
		line += " (" + m.Place + ")"
	}
	return line
}

func (m Message) problem() bool { return m.Level == LevelError || m.Level == LevelWarning }

// Console holds the recent messages of all tabs.
type Console struct {
	requests *Network

	mu     sync.Mutex
	latest int
	// Errors have a ring of their own, so that other messages do not push them out.
	errors, others *events.Ring[Message]
}

// NewConsole returns an empty Console, whose messages about requests name them as requests does.
func NewConsole(requests *Network) *Console {
	return &Console{requests: requests, errors: events.NewRing[Message](keptMessages), others: events.NewRing[Message](keptMessages)}
}

// Observe records the event if it is a message, and returns that.
func (c *Console) Observe(tab string, event wire.Event) (Message, bool) {
	var m Message
	wire.On(event, runtime.ConsoleAPICalled, func(e runtime.EventConsoleAPICalled) { m = fromCall(e) })
	wire.On(event, runtime.ExceptionThrown, func(e runtime.EventExceptionThrown) {
		d := e.ExceptionDetails
		m = Message{Level: LevelError, Text: Exception(d), Place: place(d.URL, d.LineNumber)}
	})
	wire.On(event, log.EntryAdded, func(e log.EventEntryAdded) { m = c.fromLog(e.Entry) })
	if m.Level == "" {
		return m, false
	}
	m.Tab = tab
	return c.Add(m), true
}

func fromCall(e runtime.EventConsoleAPICalled) Message {
	m := Message{Level: string(e.Type), Text: format(e.Args)}
	switch m.Level {
	case "endGroup", "clear", "profile", "profileEnd":
		return Message{}
	case "assert":
		m.Level, m.Text = LevelError, "Assertion failed: "+m.Text
	}
	if e.StackTrace != nil && len(e.StackTrace.CallFrames) > 0 {
		m.Place = place(e.StackTrace.CallFrames[0].URL, e.StackTrace.CallFrames[0].LineNumber)
	}
	return m
}

func (c *Console) fromLog(e *log.Entry) Message {
	// A worker's own session reports its messages, and the icon is the browser's request, not the page's.
	if e.Source == "worker" || e.Level == "verbose" || isIcon(e.URL) {
		return Message{}
	}
	m := Message{Level: string(e.Level), Text: MaskURL(e.Text), Place: place(e.URL, e.LineNumber)}
	if request, ok := c.requests.latestOf(e.NetworkRequestID); ok {
		m.Place = fmt.Sprintf("request %s: %s %s", request.ID, request.Method, ShortURL(request.URL))
	}
	return m
}

func place(url string, lineFromZero int64) string {
	if url == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d", ShortURL(url), lineFromZero+1)
}

// Add records a message, and returns it as it is kept.
func (c *Console) Add(m Message) Message {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.latest++
	m.Cursor, m.Time, m.Text = c.latest, time.Now(), text.Clip(m.Text, messageBytes)
	if m.Level == LevelError {
		c.errors.Add(m)
	} else {
		c.others.Add(m)
	}
	return m
}

// Cursor is that of the latest message.
func (c *Console) Cursor() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.latest
}

// ConsoleQuery selects messages. Its zero value selects the newest of all.
type ConsoleQuery struct {
	Tab string
	// Level is the least severe level to include: error or warning.
	Level  string
	Filter string
	After  *int
}

// Messages is a page of the console.
type Messages struct {
	Messages []Message `json:"messages"`
	Window
}

// Read returns the page that the query selects.
func (c *Console) Read(query ConsoleQuery) (Messages, error) {
	c.mu.Lock()
	all, dropped := slices.Clone(c.errors.Items()), c.errors.Dropped()
	if query.Level != LevelError {
		all, dropped = append(all, c.others.Items()...), dropped+c.others.Dropped()
	}
	latest := c.latest
	c.mu.Unlock()
	all = slices.DeleteFunc(all, func(m Message) bool {
		return (query.Level == LevelWarning && !m.problem()) || (query.Tab != "" && m.Tab != query.Tab) ||
			!text.ContainsFold(m.Text+" "+m.Place, query.Filter)
	})
	slices.SortFunc(all, func(a, b Message) int { return cmp.Compare(a.Cursor, b.Cursor) })
	page, window, err := cut(all, query.After, latest, dropped)
	return Messages{page, window}, err
}

// Text renders the page for a model.
func (m Messages) Text() string {
	if len(m.Messages) == 0 {
		return "No console messages. " + m.footer()
	}
	return text.Fence(Lines(m.Messages)) + "\n" + m.footer()
}
