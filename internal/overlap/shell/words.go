package shell

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// unknown stands in a word for what only running the line would tell. No real word holds it.
const unknown = "\x00"

func known(word string) bool { return !strings.Contains(word, unknown) }

// scope is the state of one shell.
type scope struct {
	dir string
	// lost says that the shell has gone to an unknown folder, and dir is the last that was known.
	lost bool
	// earlier are the folders that `cd -` and popd go back to, the latest last.
	earlier []string
	vars    map[string]string
}

func (s *scope) fork() *scope {
	return &scope{s.dir, s.lost, slices.Clone(s.earlier), maps.Clone(s.vars)}
}

func (s *scope) assign(assignments []*syntax.Assign) {
	const mostVariables = 100
	for _, assignment := range assignments {
		if assignment.Name == nil || assignment.Naked {
			continue
		}
		value := unknown
		if assignment.Value != nil && !assignment.Append {
			value, _ = s.word(assignment.Value)
		}
		if delete(s.vars, assignment.Name.Value); len(s.vars) < mostVariables && len(value) < 4096 {
			s.vars[assignment.Name.Value] = value
		}
	}
}

func (s *scope) changeFolder(command string, args []string) {
	const mostEarlier = 20
	operands := append(parseOptions(args).all(), s.vars["HOME"])
	if command != "popd" && operands[0] != "-" {
		s.earlier = append(s.earlier[max(0, len(s.earlier)-mostEarlier):], s.dir)
		s.enter(operands[0])
	} else if last := len(s.earlier) - 1; last >= 0 {
		s.dir, s.lost, s.earlier = s.earlier[last], false, s.earlier[:last]
	} else {
		s.lost = true
	}
}

func (s *scope) enter(folder string) {
	switch {
	case !known(folder):
		s.lost = true
	case filepath.IsAbs(folder):
		s.dir, s.lost = filepath.Clean(folder), false
	case !s.lost:
		s.dir = filepath.Join(s.dir, folder)
	}
}

// expand gives the words that a command would get.
func (s *scope) expand(words []*syntax.Word) (expanded []string) {
	for _, word := range words {
		value, pattern := s.word(word)
		var matches []string
		if pattern && !s.lost {
			matches = s.glob(value)
		}
		if matches == nil {
			matches = []string{value}
		}
		expanded = append(expanded, matches...)
	}
	return expanded
}

// glob expands a pattern in the last part of a path. Any other could read a whole tree, and is left for git to match.
func (s *scope) glob(pattern string) []string {
	if strings.ContainsAny(filepath.Dir(pattern), "*?[") {
		return nil
	} else if !filepath.IsAbs(pattern) {
		pattern = filepath.Join(s.dir, pattern)
	}
	matches, _ := filepath.Glob(pattern)
	hidden := func(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }
	return slices.DeleteFunc(matches, func(match string) bool { return hidden(match) && !hidden(pattern) })
}

// word removes a word's quotes and fills in the variables that are known. pattern says that the shell would glob it.
func (s *scope) word(word *syntax.Word) (value string, pattern bool) {
	var built strings.Builder
	for i, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			literal := part.Value
			if i == 0 && (literal == "~" || strings.HasPrefix(literal, "~/")) {
				literal = s.vars["HOME"] + literal[1:]
			}
			if strings.Contains(literal, "{") && (strings.Contains(literal, ",") || strings.Contains(literal, "..")) {
				literal = unknown
			}
			pattern = pattern || strings.ContainsAny(literal, "*?[")
			built.WriteString(unescape(literal, func(byte) bool { return true }))
		case *syntax.SglQuoted:
			built.WriteString(part.Value)
		case *syntax.DblQuoted:
			built.WriteString(s.quoted(part))
		default:
			// Outside quotes, a value with a space in it is several words.
			if value := s.variable(part); strings.ContainsAny(value, " \t\n") {
				built.WriteString(unknown)
			} else {
				built.WriteString(value)
			}
		}
	}
	return built.String(), pattern
}

func (s *scope) quoted(quoted *syntax.DblQuoted) string {
	var built strings.Builder
	for _, part := range quoted.Parts {
		if literal, is := part.(*syntax.Lit); is {
			built.WriteString(unescape(literal.Value, func(c byte) bool { return strings.IndexByte("$`\"\\", c) >= 0 }))
		} else {
			built.WriteString(s.variable(part))
		}
	}
	return built.String()
}

// variable is the value of $NAME or ${NAME}. Any other expansion is unknown.
func (s *scope) variable(part syntax.WordPart) string {
	expansion, is := part.(*syntax.ParamExp)
	if !is || expansion.Param == nil {
		return unknown
	}
	name := expansion.Param.Value
	if plain := expansion.Short || int(expansion.End().Offset()-expansion.Pos().Offset()) == len("${}")+len(name); !plain {
		return unknown
	} else if value, set := s.vars[name]; set {
		return value
	} else if name == "PWD" && !s.lost {
		return s.dir
	}
	return unknown
}

func unescape(literal string, escapable func(byte) bool) string {
	var built strings.Builder
	for i := 0; i < len(literal); i++ {
		if literal[i] == '\\' && i+1 < len(literal) && escapable(literal[i+1]) {
			i++
		}
		built.WriteByte(literal[i])
	}
	return built.String()
}
