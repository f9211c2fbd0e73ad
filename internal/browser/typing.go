package browser

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp/kb"

	"session-bridge/internal/browser/wire"
	"session-bridge/internal/text"
)

const (
	// keyedCharacters is the longest text that is typed key by key. Longer text is inserted at once, as by a paste.
	keyedCharacters = 200
	// separateParagraphs is the most lines that go into a rich editor one by one.
	separateParagraphs = 200
)

// Typing says what to type. Without a target, it goes to whatever has the focus.
type Typing struct {
	Target
	// Text replaces the target's content, unless Append is set. It is nil to press only Keys.
	Text   *string
	Append bool
	// Keys are pressed after the text.
	Keys []string
}

// A field is a focused element, as the page script describes it.
type field struct {
	readiness `json:",inline"`
	// Kind is line, lines, rich or picker, or empty for what takes no text.
	Kind   string `json:"kind"`
	Filled bool   `json:"filled"`
}

// Type types text and presses keys.
func (b *Browser) Type(ctx context.Context, typing Typing) (Outcome, error) {
	var chords []chord
	for _, name := range typing.Keys {
		c, err := parseChord(name)
		if err != nil {
			return Outcome{}, err
		}
		chords = append(chords, c)
	}
	return b.act(ctx, typing.Timeout, func(a *action) error {
		focused, control, err := a.focus(typing)
		if err != nil {
			return err
		}
		if typing.Text == nil {
			a.begin("Pressed %s in %s", text.Count(len(chords), "key"), focused.Label)
		} else {
			a.begin("Typed %s into %s", text.Count(utf8.RuneCountInString(*typing.Text), "character"), focused.Label)
			err = a.typeAndCheck(typing, focused, control)
		}
		for i := 0; i < len(chords) && err == nil; i++ {
			a.flush(true) // A key such as ArrowDown needs the list that the last one opened.
			err = a.press(chords[i])
		}
		if a.maySubmit = len(chords) > 0; err == nil && typing.Text != nil && len(chords) > 0 {
			a.did += ", then pressed " + text.Count(len(chords), "key")
		}
		return err
	})
}

func (a *action) focus(typing Typing) (focused field, control element, err error) {
	if typing.Query == "" {
		focused, control, err = a.findFocus()
		if focused.Kind == "" && typing.Text != nil {
			a.notes = append(a.notes, "No text field had the focus. To fill one, pass it as target.")
		}
		return focused, control, err
	}
	_, err = a.locate(typing.Target, func(e element) (err error) {
		var at spot
		if control, err = a.inner(e, "forms.field"); err != nil {
			return err
		}
		if at, err = a.reach(control, true); err != nil {
			return err
		}
		focused, err = script[field](a.op, control, "forms.focus", typing.Text, typing.Append)
		focused.Label = at.Label
		return focused.err(err)
	})
	a.frame = control.frame
	return focused, control, err
}

// findFocus follows the focus down through the frames.
func (a *action) findFocus() (field, element, error) {
	frames, err := a.frames()
	if err != nil {
		return field{}, element{}, err
	}
	for a.frame = frames[0]; ; {
		active, err := a.inner(element{frame: a.frame}, "forms.active")
		if err != nil {
			return field{}, element{}, err
		}
		node, err := a.describeNode(active)
		if err != nil {
			return field{}, element{}, err
		}
		inner := frameByID(frames, node.FrameID)
		if inner == nil || inner == a.frame {
			focused, err := script[field](a.op, active, "forms.focused")
			return focused, active, err
		}
		a.frame = inner
	}
}

// typeAndCheck types the text, and notes what the field holds if that is not what was typed.
func (a *action) typeAndCheck(typing Typing, focused field, control element) error {
	words, before := unixLines(*typing.Text), ""
	if typing.Append && focused.Kind != "picker" {
		if held := a.content(control); held != nil {
			before = held.Value
		}
	}
	focused.Filled = focused.Filled && !typing.Append
	if err := a.enter(words, focused, control, utf8.RuneCountInString(words) <= keyedCharacters); err != nil {
		return err
	}
	a.flush(focused.Kind == "rich") // Editors and masks rewrite the text a moment later.
	switch now := a.content(control); {
	case now == nil, focused.Kind == "", now.Value == before+words:
	case typing.Query == "" && strings.Contains(now.Value, words): // It went in at the caret.
	case focused.Kind == "picker" && strings.EqualFold(now.Value, words):
	default:
		a.notes = append(a.notes, "The field took it as "+now.String()+".")
	}
	return nil
}

func unixLines(words string) string {
	return strings.ReplaceAll(strings.ReplaceAll(words, "\r\n", "\n"), "\r", "\n")
}

// enter puts text into the focused field, in place of its selection. If keyed is set, characters
// go in as keys. A line break never submits, and a tab never leaves the field.
func (a *action) enter(words string, focused field, control element, keyed bool) error {
	switch {
	case focused.Kind == "picker":
		_, err := script[bool](a.op, control, "forms.pick", words)
		return err
	case words == "" && focused.Filled:
		return a.press(chord{key: *kb.Keys['\b']})
	case focused.Kind == "rich" && strings.Count(words, "\n") <= separateParagraphs:
		return a.enterParagraphs(words, keyed)
	case focused.Kind != "lines" && focused.Kind != "rich":
		words = strings.ReplaceAll(words, "\n", " ")
	}
	return a.enterCharacters(words, keyed)
}

// enterParagraphs starts each new line with the editing command that Enter would give, since rich editors
// drop a line break that comes as text. The key itself is not sent, since a chat box submits on it.
func (a *action) enterParagraphs(words string, keyed bool) error {
	newParagraph := input.DispatchKeyEventParams{
		Type: kb.KeyRawDown, Key: "Unidentified", Commands: []string{"insertParagraph"},
	}
	for i, line := range strings.Split(words, "\n") {
		if i > 0 {
			if err := a.awaitInput(wire.Send(a.keyboard(), input.DispatchKeyEvent, newParagraph)); err != nil {
				return err
			}
		}
		if err := a.enterCharacters(line, keyed); err != nil {
			return err
		}
	}
	return nil
}

func (a *action) enterCharacters(words string, keyed bool) error {
	if !keyed && words != "" {
		return a.insert(words)
	}
	for _, r := range words {
		var err error
		if r >= ' ' && r <= '~' {
			err = a.press(chord{key: *kb.Keys[r]})
		} else {
			err = a.insert(string(r))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *action) insert(words string) error {
	_, err := wire.Call(a.ctx, a.keyboard(), input.InsertText, input.InsertTextParams{Text: words})
	return err
}

func (a *action) press(c chord) error {
	if err := context.Cause(a.ctx); err != nil {
		return err
	}
	var replies []*wire.Reply
	for _, event := range c.events() {
		replies = append(replies, wire.Send(a.keyboard(), input.DispatchKeyEvent, event))
	}
	return a.awaitInput(replies...)
}

// keyboard is the page's own session, from which the browser routes keys to the focused frame.
func (a *action) keyboard() wire.Session { return a.tab.main.Session }
