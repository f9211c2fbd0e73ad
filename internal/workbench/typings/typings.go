// Package typings reads vscode.d.ts. It goes by that file's strict layout, and is no parser of TypeScript.
package typings

import (
	"regexp"
	"strings"
)

// Entry is one declaration. Overloads have an Entry each.
type Entry struct {
	// Name has its namespace or type before it, as in window.showTextDocument.
	Name        string `json:"name"`
	Declaration string `json:"declaration"`
	Doc         string `json:"doc,omitempty"`
	// Live marks a name that only the running editor has. Its Declaration is just its kind.
	Live bool `json:"live,omitempty"`
}

// Parse returns the module's declarations and their members, in the file's order.
func Parse(source string) (entries []Entry) {
	const modifiers = `(?:(?:export|declare|static|readonly|private|protected|abstract|const|let|function|get|set|type|class|interface|namespace|enum)\s+)*`
	declares := regexp.MustCompile(`^` + modifiers + `([A-Za-z_$][\w$]*)`)
	contains := regexp.MustCompile(`^(?:export )?(?:abstract )?(?:class|interface|namespace|enum) .*\{$`)
	var container string
	var doc []string
	// open counts the brackets of a declaration that goes on in the next line.
	open := 0
	for line := range strings.Lines(source) {
		line = strings.TrimSpace(line)
		name := declares.FindStringSubmatch(line)
		switch {
		case strings.HasPrefix(line, "/*"):
			doc = []string{strings.TrimSuffix(strings.TrimLeft(line, "/*"), "*/")}
		case strings.HasPrefix(line, "*"):
			doc = append(doc, strings.TrimPrefix(strings.TrimSuffix(line, "*/"), "*"))
		case line == "", strings.HasPrefix(line, "//"), strings.HasPrefix(line, "declare module"):
		case open > 0:
			entries[len(entries)-1].Declaration += " " + line
			open, doc = open+opened(line), nil
		case line == "}":
			container = ""
		case name != nil:
			entry := Entry{Name: container + name[1], Declaration: strings.TrimPrefix(line, "export "), Doc: joined(doc)}
			if doc = nil; container == "" && contains.MatchString(line) {
				container, entry.Declaration = name[1]+".", strings.TrimSuffix(entry.Declaration, " {")
			} else {
				open = opened(line)
			}
			entries = append(entries, entry)
		}
	}
	return entries
}

func opened(line string) int {
	return strings.Count(line, "{") + strings.Count(line, "(") - strings.Count(line, "}") - strings.Count(line, ")")
}

func joined(doc []string) string {
	return strings.TrimSpace(strings.ReplaceAll(strings.Join(doc, "\n"), "\n ", "\n"))
}
