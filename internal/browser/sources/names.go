package sources

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf16"
)

// minifiedName is the length of the longest name that is taken for a minifier's.
const minifiedName = 3

var (
	// declarationPattern matches what follows a name where it is given to a function or a class.
	declarationPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*=\s*(async\s*)?(function\b|class\b|\([^()]*\)\s*=>|[\w$]+\s*=>)`)
	})
	functionPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(?:export|default|async)\s+)*function\*?\s+([\pL_$][\pL\pN_$]*)`)
	})
	identifierPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(?:export|default|async|function\*?|class|const|let|var)\s+)*([\pL_$][\pL\pN_$]*)`)
	})
)

// functionName undoes a minifier's renaming. A stack has no position for the function itself, so
// this takes the nearest declaration of that name before the frame, and reads the source's word there.
func (s *script) functionName(f Frame, at location) string {
	start := strings.LastIndexAny(f.Function, " .") + 1 // as in "async e" or "Object.e"
	name := f.Function[start:]
	if name == "" && f.Line+f.Column > 2 { // A minifier drops the name of a function that is called once.
		if word := functionPattern().FindStringSubmatch(at.rest()); word != nil {
			return word[1]
		}
	}
	if name == "" || len(name) > minifiedName {
		return f.Function
	}
	line := lineOf(s.text, f.Line)
	for end := byteOffset(line, f.Column); ; {
		if end = strings.LastIndex(line[:end], name); end < 0 {
			return f.Function
		} else if !declares(line[:end], line[end+len(name):]) {
			continue
		}
		if declared, ok := s.mapping.find(f.Line, len(utf16.Encode([]rune(line[:end])))+1); ok {
			if word := identifierPattern().FindStringSubmatch(declared.rest()); word != nil {
				return f.Function[:start] + word[1]
			}
		}
		return f.Function
	}
}

// rest is the source's line from the location on.
func (at location) rest() string {
	line := lineOf(at.content, at.line)
	return line[byteOffset(line, at.column):]
}

// declares reports whether a name between two texts is being given to a function or a class.
func declares(before, after string) bool {
	if strings.HasSuffix(before, "function ") || strings.HasSuffix(before, "function*") {
		return strings.HasPrefix(after, "(")
	} else if strings.HasSuffix(before, "class ") {
		return strings.HasPrefix(after, "{") || strings.HasPrefix(after, " ")
	}
	startsWord := before == "" || strings.ContainsAny(before[len(before)-1:], " ,;({}")
	return startsWord && declarationPattern().MatchString(after[:min(len(after), 200)])
}

// byteOffset finds a column, which counts UTF-16 units from 1.
func byteOffset(line string, column int) int {
	for offset, r := range line {
		if column <= 1 {
			return offset
		}
		column -= utf16.RuneLen(r)
	}
	return len(line)
}
