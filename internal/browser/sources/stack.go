package sources

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"session-bridge/internal/text"
)

// framePattern matches a line of a stack trace as V8 writes it, with or without a function.
var framePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\s*)at (?:(.+?) \(|(async) )?([a-z][a-z+-]*:\S+):(\d{1,9}):(\d{1,9})\)?$`)
})

// Stack rewrites the stack traces in a text with source positions. A run of
// libraries' frames becomes one line, but a trace's first frame is always shown.
func (v *View) Stack(page Page, message string) string {
	if !strings.Contains(message, " at ") {
		return message
	}
	var lines, libraries []string
	folded, indent, inTrace := 0, "", false
	endRun := func() {
		if folded > 0 {
			lines = append(lines, indent+"… "+text.Count(folded, "frame")+" in "+strings.Join(libraries, ", "))
		}
		folded, libraries = 0, nil
	}
	for line := range strings.SplitSeq(message, "\n") {
		match := framePattern().FindStringSubmatch(line)
		if match == nil {
			// A built-in function, such as Array.map, goes with the library that called it.
			builtIn := inTrace && strings.HasSuffix(line, "(<anonymous>)")
			if inTrace = builtIn; builtIn && folded > 0 {
				folded++
			} else {
				endRun()
				lines = append(lines, line)
			}
			continue
		}
		f := Frame{Function: cmp.Or(match[2], match[3]), URL: match[4]}
		f.Line, _ = strconv.Atoi(match[5])
		f.Column, _ = strconv.Atoi(match[6])
		resolve := v.Position
		if indent = match[1]; inTrace {
			resolve = v.Brief
		}
		if p := resolve(page, f); inTrace && p.Library != "" {
			if folded++; !slices.Contains(libraries, p.Library) {
				libraries = append(libraries, p.Library)
			}
		} else {
			endRun()
			lines = append(lines, indent+"at "+p.InFunction())
		}
		inTrace = true
	}
	endRun()
	return strings.Join(lines, "\n")
}

// InFunction is the position with its function, as a stack trace has it.
func (p Position) InFunction() string {
	if p.Function == "" {
		return p.String()
	}
	remark := p.Remark()
	p.Note = ""
	return p.Function + " (" + p.String() + ")" + remark
}
