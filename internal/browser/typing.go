package browser

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp/kb"

	"session-bridge/internal/browser/wire"
	"session-bridge/internal/text"
)

// keyedCharacters is the longest text that is typed key by key. Longer text is inserted at once, as by a paste.
const keyedCharacters = 200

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
	// Kind is line, lines or picker, or empty for what takes no text.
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
			if err = a.enter(typing, focused, control); err == nil && control.frame != nil {
				if holds, _ := script[*string](a.op, control, "altered", *typing.Text); holds != nil {
					a.notes = append(a.notes, fmt.Sprintf("The field took it as %q.", *holds))
				}
			}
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
		focused, err = a.findFocus()
		if focused.Kind == "" && typing.Text != nil {
			a.notes = append(a.notes, "No text field had the focus. To fill one, pass it as target.")
		}
		return focused, control, err
	}
	_, err = a.locate(typing.Target, func(e element) (err error) {
		var at spot
		if control, err = a.inner(e, "field"); err != nil {
			return err
		}
		if at, err = a.reach(control, true); err != nil {
			return err
		}
		focused, err = script[field](a.op, control, "focus", typing.Text, typing.Append)
		focused.Label = at.Label
		return focused.err(err)
	})
	a.frame = control.frame
	return focused, control, err
}

// findFocus follows the focus down through the frames.
func (a *action) findFocus() (field, error) {
	frames, err := a.frames()
	if err != nil {
		return field{}, err
	}
	for a.frame = frames[0]; ; {
		active, err := a.inner(element{frame: a.frame}, "active")
		if err != nil {
			return field{}, err
		}
		node, err := a.describeNode(active)
		if err != nil {
			return field{}, err
		}
		inner := frameByID(frames, node.FrameID)
		if inner == nil || inner == a.frame {
			return script[field](a.op, active, "focused")
		}
		a.frame = inner
	}
}

// enter puts the text in. Only characters go in as keys: a line break never submits, and a tab never leaves the field.
func (a *action) enter(typing Typing, focused field, control element) error {
	words := strings.ReplaceAll(*typing.Text, "\r\n", "\n")
	if focused.Kind != "lines" {
		words = strings.NewReplacer("\n", " ", "\r", " ").Replace(words)
	}
	switch {
	case focused.Kind == "picker":
		_, err := script[bool](a.op, control, "pick", words)
		return err
	case words == "" && focused.Filled && !typing.Append:
		return a.press(chord{key: *kb.Keys['\b']})
	case utf8.RuneCountInString(words) > keyedCharacters:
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
