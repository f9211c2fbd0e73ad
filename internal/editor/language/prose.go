package language

import (
	"regexp"
	"strings"
	"sync"
)

// InCode keeps those of the rising offsets that lie outside comments and strings.
// What a string interpolates is code, and so is everything in a language whose syntax is not known here.
func InCode(path, content string, offsets []int) (kept []int) {
	family := Family(path)
	for at := 0; len(offsets) > 0; {
		length, interpolates := proseAt(family, content, at)
		end := at + max(length, 1)
		for ; len(offsets) > 0 && offsets[0] < end; offsets = offsets[1:] {
			if before := content[at:offsets[0]]; length == 0 || (interpolates && strings.Count(before, "{") > strings.Count(before, "}")) {
				kept = append(kept, offsets[0])
			}
		}
		at = end
	}
	return kept
}

// proseAt returns the length of the comment or string that starts at an offset, or 0.
func proseAt(family, content string, at int) (length int, interpolates bool) {
	before, rest := content[:at], content[at:]
	if rest == "" || !strings.Contains("/#\"'`", rest[:1]) {
		return 0, false
	}
	switch family {
	case "python":
		return pythonProse(before, rest)
	case "go", "script", "rust", "cpp":
	default:
		return 0, false
	}
	switch {
	case strings.HasPrefix(rest, "//"):
		return lineLength(rest), false
	case strings.HasPrefix(rest, "/*"):
		return quoted(rest, "/*", "*/", false), false
	case rest[0] == '`':
		return quoted(rest, "`", "`", family == "script"), family == "script"
	case rest[0] == '/' && family == "script" && startsExpression(before):
		// Quotes mean nothing in a regular expression.
		return quoted(rest[:lineLength(rest)], "/", "/", true), false
	case family == "rust":
		return rustProse(before, rest)
	case rest[0] == '"', rest[0] == '\'':
		return quoted(rest[:lineLength(rest)], rest[:1], rest[:1], true), false
	}
	return 0, false
}

func pythonProse(before, rest string) (length int, interpolates bool) {
	interpolates = strings.ContainsAny(before[len(strings.TrimRight(before, "fFtTrR")):], "fFtT")
	switch {
	case rest[0] == '#':
		return lineLength(rest), false
	case strings.HasPrefix(rest, `"""`), strings.HasPrefix(rest, "'''"):
		return quoted(rest, rest[:3], rest[:3], true), interpolates
	case rest[0] == '"', rest[0] == '\'':
		return quoted(rest[:lineLength(rest)], rest[:1], rest[:1], true), interpolates
	}
	return 0, false
}

func rustProse(before, rest string) (length int, interpolates bool) {
	switch prefix := strings.TrimRight(before, "#"); {
	case rest[0] == '"' && strings.HasSuffix(prefix, "r"):
		return quoted(rest, `"`, `"`+before[len(prefix):], false), false
	case rest[0] == '"':
		return quoted(rest, `"`, `"`, true), true
	case strings.HasPrefix(rest, `'"'`), strings.HasPrefix(rest, `'\"`):
		// Other characters can hide nothing, and most single quotes start a lifetime.
		return len(`'"'`), false
	}
	return 0, false
}

func lineLength(text string) int {
	line, _, _ := strings.Cut(text, "\n")
	return len(line)
}

func startsExpression(before string) bool {
	before = strings.TrimRight(before, " \t")
	return before == "" || strings.Contains("(,=:[!&|?\n", before[len(before)-1:])
}

// quoted returns the length of text up to and with its closing mark, or 0 if it has none.
func quoted(text, opening, closing string, escapes bool) int {
	for at := len(opening); at < len(text); at++ {
		if escapes && text[at] == '\\' {
			at++
		} else if strings.HasPrefix(text[at:], closing) {
			return at + len(closing)
		}
	}
	return 0
}

var importSoFar = sync.OnceValue(func() *regexp.Regexp {
	const script, python = `\b(?:import|export)\s+(?:type\s+)?(?:[\w$]+\s*,\s*)?(?:\{[^{}]*)?`, `\bfrom\s+\S+\s+import\s+(?:\([^)]*|[^\n(]*)`
	return regexp.MustCompile(`(?:` + script + `|` + python + `)\z`)
})

// InImport reports whether the name at an offset is one that a script or a Python file imports there.
func InImport(content string, offset int) bool {
	const longest = 2000
	before := content[max(0, offset-longest):offset]
	start := max(strings.LastIndex(before, "import"), strings.LastIndex(before, "export"))
	return start >= 0 && importSoFar().MatchString(before[strings.LastIndexByte(before[:start], '\n')+1:])
}
