package capture

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/runtime"

	"session-bridge/internal/browser/wire"
	"session-bridge/internal/fault"
	"session-bridge/internal/secret"
	"session-bridge/internal/text"
)

// An expansion goes breadth first until it has read expandedValues, with expandedMembers of any one object.
const (
	expandedValues  = 400
	expandedMembers = 100
	expandedDepth   = 8
)

// A member is a value within a logged object.
type member struct {
	name    string
	value   *runtime.RemoteObject
	outer   *member
	opened  bool
	members []*member
	// omitted counts the members that were left out.
	omitted int
}

// Expand returns a message with its objects written out as they are now. It runs none of the page's code.
func (c *Console) Expand(ctx context.Context, conn *wire.Conn, cursor int, mapper Mapper) (Messages, error) {
	m, err := c.find(cursor)
	if err != nil {
		return Messages{}, err
	}
	if m = m.mapped(mapper); m.Expandable {
		m, err = m.expanded(ctx, wire.Session{Conn: conn, ID: m.origin.Session})
	}
	return Messages{Messages: []Message{m}, Window: Window{Cursor: cursor}}, err
}

func (m Message) expanded(ctx context.Context, s wire.Session) (Message, error) {
	var logged []*member
	for _, object := range m.objects {
		logged = append(logged, &member{value: new(*object)})
	}
	budget := expandedValues
	for depth, level := 0, logged; depth < expandedDepth && len(level) > 0; depth++ {
		var next []*member
		for _, parent := range level {
			if !opens(parent.value) || budget <= 0 {
				continue
			}
			if parent.circular(ctx, s) {
				parent.value = &runtime.RemoteObject{Description: "(circular)"}
			} else if err := parent.open(ctx, s); ctx.Err() != nil {
				return m, context.Cause(ctx)
			} else if err != nil {
				return m, fault.New(fault.Stale, "the objects of message %d are gone", m.Cursor).
					WithHint("They last until their page is left or its console is cleared. Make the page log them again.")
			}
			for _, inner := range parent.members {
				inner.outer = parent
			}
			next, budget = append(next, parent.members...), budget-len(parent.members)
		}
		level = next
	}
	var parts []string
	for _, object := range logged {
		parts = append(parts, object.format(""))
	}
	m.Text, m.Expandable = text.Clip(strings.Join(parts, "\n"), pageBytes), false
	return m, nil
}

// opens reports whether a value has members that are worth reading.
func opens(value *runtime.RemoteObject) bool {
	plain := slices.Contains([]string{"", "array", "map", "set", "proxy", "internal#entry"}, string(value.Subtype))
	// The browser would send all items of a huge list.
	_, size, _ := strings.Cut(value.Description, "(")
	huge := value.Subtype != "proxy" && value.Subtype != "internal#entry" && len(size) > len("99999)")
	return value.Type == "object" && plain && value.ClassName != "Window" && !huge
}

// circular reports whether an object is one that holds it. Each handle is new, so only the page can tell.
func (m *member) circular(ctx context.Context, s wire.Session) bool {
	params := runtime.CallFunctionOnParams{
		ObjectID: m.value.ObjectID, Silent: new(true),
		FunctionDeclaration: "function (...all) { for (let i = 0; i < all.length; i++) if (all[i] === this) return 1 }",
	}
	for outer := m.outer; outer != nil; outer = outer.outer {
		params.Arguments = append(params.Arguments, &runtime.CallArgument{ObjectID: outer.value.ObjectID})
	}
	if m.outer == nil {
		return false
	}
	same, err := wire.Call(ctx, s, runtime.CallFunctionOn, params)
	return err == nil && same.Result.Type == "number"
}

func (m *member) open(ctx context.Context, s wire.Session) error {
	params := runtime.GetPropertiesParams{ObjectID: m.value.ObjectID, OwnProperties: new(true)}
	listed, err := wire.Call(ctx, s, runtime.GetProperties, params)
	if err != nil {
		return err
	}
	for _, inner := range listed.InternalProperties {
		if inner.Name == "[[Entries]]" || inner.Name == "[[Target]]" { // of a map or set, and of a framework's proxy
			content := &member{value: inner.Value}
			err := content.open(ctx, s)
			if m.opened, m.members, m.omitted = true, content.members, content.omitted; inner.Name == "[[Target]]" {
				m.value.ClassName, m.value.Subtype = content.value.ClassName, content.value.Subtype
			}
			return err
		}
	}
	m.opened = true
	for _, property := range listed.Result {
		value := property.Value
		switch {
		case !property.Enumerable:
			continue
		case len(m.members) == expandedMembers:
			m.omitted++
			continue
		case value == nil:
			value = &runtime.RemoteObject{Description: "(getter)"}
		case value.Type == "string" && secret.NamesSecret(property.Name):
			value = &runtime.RemoteObject{Description: masked}
		}
		m.members = append(m.members, &member{name: property.Name, value: value})
	}
	return nil
}

// format writes a value on one line if that is short, and else each of its members on its own.
func (m *member) format(indent string) string {
	if m.value.Type == "string" {
		return strconv.Quote(text.Clip(Describe(m.value), 500))
	} else if !m.opened {
		first, _, _ := strings.Cut(Describe(m.value), "\n")
		if opens(m.value) && m.value.Subtype != "internal#entry" {
			first += " {…}"
		}
		return text.Excerpt(first, 200)
	}
	list := m.value.Subtype == "array" || m.value.Subtype == "map" || m.value.Subtype == "set"
	entry := m.value.Subtype == "internal#entry"
	var parts []string
	for i, inner := range m.members {
		if part := inner.format(indent + "  "); entry || (list && inner.name == strconv.Itoa(i)) {
			parts = append(parts, part)
		} else {
			parts = append(parts, text.Excerpt(inner.name, 100)+": "+part)
		}
	}
	if entry {
		return strings.Join(parts, " => ")
	} else if m.omitted > 0 {
		parts = append(parts, "… "+strconv.Itoa(m.omitted)+" more")
	}
	start, end := "{", "}"
	if list {
		start, end = "[", "]"
	}
	if class := m.value.ClassName; class != "Object" && class != "Array" && class != "" {
		start = class + " " + start
	}
	if line := strings.Join(parts, ", "); len(line) <= 100 {
		return start + line + end
	}
	return start + "\n  " + indent + strings.Join(parts, ",\n  "+indent) + "\n" + indent + end
}

// abridged reports whether the console's preview of a value leaves something out that Expand would show.
func abridged(value *runtime.RemoteObject) bool {
	if !opens(value) {
		return false
	}
	p := value.Preview
	return p == nil || p.Overflow || value.Subtype == "proxy" ||
		slices.ContainsFunc(p.Properties, func(each *runtime.PropertyPreview) bool {
			return (each.Type == "object" && each.Subtype != "null") || strings.Contains(each.Value, "…")
		}) ||
		slices.ContainsFunc(p.Entries, func(each *runtime.EntryPreview) bool { return each.Value.Type == "object" })
}
