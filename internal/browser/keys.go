package browser

import (
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp/kb"

	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// A chord is a key and the modifiers held with it.
type chord struct {
	key       kb.Key
	modifiers kb.Modifier
}

// namedKeys maps the lower-case names of KeyboardEvent.key, and their usual short forms, to keys.
var namedKeys = sync.OnceValue(func() map[string]*kb.Key {
	keys := map[string]*kb.Key{"space": kb.Keys[' ']}
	for _, r := range slices.Sorted(maps.Keys(kb.Keys)) {
		if name := strings.ToLower(kb.Keys[r].Key); utf8.RuneCountInString(name) > 1 && keys[name] == nil {
			keys[name] = kb.Keys[r]
		}
	}
	for short, name := range map[string]string{
		"esc": "escape", "return": "enter", "del": "delete", "up": "arrowup", "down": "arrowdown", "left": "arrowleft", "right": "arrowright",
	} {
		keys[short] = keys[name]
	}
	return keys
})

func parseModifiers(names []string) (int64, error) {
	var held kb.Modifier
	for _, name := range names {
		switch strings.ToLower(name) {
		case "alt", "option":
			held |= kb.ModifierAlt
		case "control", "ctrl":
			held |= kb.ModifierCtrl
		case "meta", "cmd", "command":
			held |= kb.ModifierMeta
		case "shift":
			held |= kb.ModifierShift
		default:
			return 0, fault.New(fault.InvalidArgument, "%.40q is not a modifier", name).WithHint("Use Control, Shift, Alt or Meta, as in Control+a.")
		}
	}
	return int64(held), nil
}

// parseChord reads a key such as Enter, a, Control+a or Shift++.
func parseChord(name string) (chord, error) {
	var held []string
	if i := strings.LastIndex(strings.TrimSuffix(name, "+"), "+"); i > 0 {
		held, name = strings.Split(name[:i], "+"), name[i+1:]
	}
	bits, err := parseModifiers(held)
	if err != nil {
		return chord{}, err
	}
	modifiers, key := kb.Modifier(bits), namedKeys()[strings.ToLower(name)]
	if r, size := utf8.DecodeRuneInString(name); size == len(name) && r < utf8.RuneSelf {
		if modifiers&kb.ModifierShift != 0 {
			r = unicode.ToUpper(r)
		} else if modifiers != 0 { // Control+A means Control+a.
			r = unicode.ToLower(r)
		}
		key = kb.Keys[r]
	}
	if key == nil {
		var names []string
		for _, lower := range slices.Sorted(maps.Keys(namedKeys())) {
			names = append(names, namedKeys()[lower].Key)
		}
		return chord{}, fault.New(fault.InvalidArgument, "%.40q is not a key", name).
			WithHint("%sKeys are named like Enter, Escape, Tab, ArrowDown or Control+a. Words go in text.", text.DidYouMean(name, names))
	}
	return chord{*key, modifiers}, nil
}

// events are the chord's press and release.
func (c chord) events() []input.DispatchKeyEventParams {
	if c.key.Shift {
		c.modifiers |= kb.ModifierShift
	}
	up := input.DispatchKeyEventParams{Type: kb.KeyUp, Key: c.key.Key, Code: c.key.Code, WindowsVirtualKeyCode: c.key.Windows, Modifiers: int64(c.modifiers)}
	down := up
	down.Type = kb.KeyRawDown
	if c.key.Print && c.modifiers&^kb.ModifierShift == 0 {
		// In one event, so that a page which cancels the key also cancels its text.
		down.Type, down.Text, down.UnmodifiedText = kb.KeyDown, c.key.Text, c.key.Unmodified
	}
	// On macOS these shortcuts belong to the menu bar, which protocol input does not pass.
	command := map[string]string{"a": "selectAll", "c": "copy", "v": "paste", "x": "cut", "z": "undo"}[c.key.Key]
	if runtime.GOOS == "darwin" && c.modifiers == kb.ModifierMeta && command != "" {
		down.Commands = []string{command}
	}
	return []input.DispatchKeyEventParams{down, up}
}
