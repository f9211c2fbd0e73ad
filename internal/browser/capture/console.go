package capture

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"

	"session-bridge/internal/browser/wire"
	"session-bridge/internal/events"
	"session-bridge/internal/fault"
	"session-bridge/internal/secret"
	"session-bridge/internal/text"
)

const (
	keptMessages = 1000
	// A message is kept longer than it is shown, since its stack shrinks when it is mapped.
	keptMessageBytes = 6000
	messageBytes     = 2000
)

// Console holds the recent messages of all tabs.
type Console struct {
	requests *Network

	mu     sync.Mutex
	latest int
	// Errors have a ring of their own, so that other messages do not push them out.
	errors, others *events.Ring[Message]
	// pages marks the start of each tab's current document.
	pages map[string]*Message
}

// NewConsole returns an empty Console, whose messages about requests name them as requests does.
func NewConsole(requests *Network) *Console {
	return &Console{
		requests: requests, pages: map[string]*Message{},
		errors: events.NewRing[Message](keptMessages), others: events.NewRing[Message](keptMessages),
	}
}

// Observe records the event if it is a message, and returns that.
func (c *Console) Observe(tab string, event wire.Event) (Message, bool) {
	var m Message
	var stack *runtime.StackTrace
	wire.On(event, runtime.ConsoleAPICalled, func(e runtime.EventConsoleAPICalled) { m, stack = fromCall(e), e.StackTrace })
	wire.On(event, runtime.ExceptionThrown, func(e runtime.EventExceptionThrown) {
		d := e.ExceptionDetails
		m = Message{Level: LevelError, Text: Exception(d), Place: place(d.URL, d.LineNumber)}
		if stack = d.StackTrace; stack == nil { // A syntax error has only a position.
			stack = &runtime.StackTrace{CallFrames: []*runtime.CallFrame{
				{URL: d.URL, ScriptID: d.ScriptID, LineNumber: d.LineNumber, ColumnNumber: d.ColumnNumber},
			}}
		}
		if d.Exception != nil {
			m.keepObjects([]*runtime.RemoteObject{d.Exception})
		}
	})
	wire.On(event, log.EntryAdded, func(e log.EventEntryAdded) {
		if m = c.fromLog(e.Entry); e.Entry.NetworkRequestID == "" {
			stack = e.Entry.StackTrace
		}
	})
	if m.Level == "" {
		return m, false
	}
	m.Tab, m.origin = tab, NewOrigin(event.Session, c.requests.Cursor(), stack)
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
	m.keepObjects(e.Args)
	return m
}

// keepObjects keeps the handles of the logged values that the text shows only in part.
func (m *Message) keepObjects(values []*runtime.RemoteObject) {
	if m.Expandable = slices.ContainsFunc(values, abridged); !m.Expandable {
		return
	}
	for _, value := range values[:min(len(values), expandedMembers)] {
		if opens(value) {
			handle := *value
			handle.Preview = nil
			m.objects = append(m.objects, &handle)
		}
	}
}

func (c *Console) fromLog(e *log.Entry) Message {
	// A worker's own session reports its messages, and the icon is the browser's request, not the page's.
	if e.Source == "worker" || e.Level == "verbose" || isIcon(e.URL) {
		return Message{}
	}
	m := Message{Level: string(e.Level), Text: secret.MaskURL(e.Text), Place: place(e.URL, e.LineNumber)}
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
	m.Cursor, m.Time, m.Text = c.latest, time.Now(), text.Clip(m.Text, keptMessageBytes)
	if m.Level == LevelNavigation {
		c.pages[m.Tab] = new(m)
	}
	if m.page = c.pages[m.Tab]; m.Level == LevelError {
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

// Errors counts a tab's errors after the cursor.
func (c *Console) Errors(tab string, after int) (count int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.errors.Items() {
		if m.Tab == tab && m.Cursor > after {
			count++
		}
	}
	return count
}

// ConsoleQuery selects messages. Its zero value selects the newest of all.
type ConsoleQuery struct {
	Tab string
	// Level is the least severe level to include: error or warning.
	Level  string
	Filter string
	After  *int
	// Limit, if set, is the most messages that the page holds.
	Limit int
}

// Read returns the page that the query selects. Only the messages that it shows or searches are mapped.
func (c *Console) Read(query ConsoleQuery, mapper Mapper) (Messages, error) {
	c.mu.Lock()
	all, dropped := slices.Clone(c.errors.Items()), c.errors.Dropped()
	if query.Level != LevelError {
		all, dropped = append(all, c.others.Items()...), dropped+c.others.Dropped()
	}
	latest, pages := c.latest, maps.Clone(c.pages)
	c.mu.Unlock()
	show := func(m Message) Message {
		m.EarlierPage = m.page != pages[m.Tab]
		return m.mapped(mapper)
	}
	all = slices.DeleteFunc(all, func(m Message) bool {
		return (query.Level == LevelWarning && !m.problem()) || (query.Tab != "" && m.Tab != query.Tab) ||
			(query.After != nil && m.Cursor <= *query.After) ||
			(!m.contains(query.Filter) && !show(m).contains(query.Filter))
	})
	slices.SortFunc(all, func(a, b Message) int { return cmp.Compare(a.Cursor, b.Cursor) })
	page, window, err := cut(all, query.After, latest, dropped, cmp.Or(query.Limit, len(all)), show)
	return Messages{page, window, pages}, err
}

func (c *Console) find(cursor int) (Message, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range slices.Concat(c.errors.Items(), c.others.Items()) {
		if m.Cursor == cursor {
			return m, nil
		}
	}
	return Message{}, fault.New(fault.NotFound, "there is no message %d, or it has been dropped", cursor).
		WithHint("browser_console marks the messages that can be expanded.")
}
