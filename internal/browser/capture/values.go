package capture

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/runtime"

	"session-bridge/internal/browser/wire"
)

// Exception describes something thrown as the console does, with its stack.
func Exception(details *runtime.ExceptionDetails) string {
	if details.Exception == nil {
		return details.Text
	}
	thrown := Describe(details.Exception)
	if summary, _, _ := strings.Cut(thrown, "\n"); strings.HasSuffix(details.Text, summary) {
		return strings.TrimSuffix(details.Text, summary) + thrown
	}
	return details.Text + " " + thrown
}

// format joins a console call's arguments, applying the % directives of the first.
func format(args []*runtime.RemoteObject) string {
	var parts []string
	if len(args) > 1 && args[0].Type == "string" {
		var out strings.Builder
		pattern := Describe(args[0])
		args = args[1:]
		for i := 0; i < len(pattern); i++ {
			directive := pattern[i] == '%' && i+1 < len(pattern) && strings.IndexByte("sdifoOc", pattern[i+1]) >= 0
			if !directive || len(args) == 0 {
				out.WriteByte(pattern[i])
				continue
			}
			if i++; pattern[i] != 'c' {
				out.WriteString(Describe(args[0]))
			}
			args = args[1:]
		}
		parts = append(parts, out.String())
	}
	for _, arg := range args {
		parts = append(parts, Describe(arg))
	}
	return strings.Join(parts, " ")
}

// Describe shows a value as the console does, one level deep.
func Describe(value *runtime.RemoteObject) string {
	switch {
	case value.Type == "string":
		var s string
		_ = wire.Decode(value.Value, &s)
		return s
	case value.Preview != nil:
		return preview(value.Preview)
	}
	return cmp.Or(value.Description, string(value.Value), string(value.Type))
}

func preview(p *runtime.ObjectPreview) string {
	list := p.Subtype == "array" || p.Subtype == "typedarray"
	if p.Type != "object" || (!list && p.Subtype != "" && p.Subtype != "map" && p.Subtype != "set") {
		return p.Description
	}
	var parts []string
	for _, property := range p.Properties {
		value := cmp.Or(property.Value, string(property.Type))
		if property.ValuePreview != nil {
			value = preview(property.ValuePreview)
		} else if property.Type == "string" {
			value = strconv.Quote(property.Value)
		}
		if list {
			parts = append(parts, value)
		} else if p.Subtype == "" {
			parts = append(parts, property.Name+": "+value)
		}
	}
	for _, entry := range p.Entries {
		if entry.Key == nil {
			parts = append(parts, preview(entry.Value))
		} else {
			parts = append(parts, preview(entry.Key)+" => "+preview(entry.Value))
		}
	}
	if p.Overflow {
		parts = append(parts, "…")
	}
	if list {
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return strings.TrimPrefix(p.Description+" {"+strings.Join(parts, ", ")+"}", "Object ")
}
