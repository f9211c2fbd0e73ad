// Package shell reads a command line, without running any of it, for what it would do to uncommitted changes.
package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// MaxLine bounds how much of a command line is read, in bytes.
const MaxLine = 256 << 10

// maxNesting bounds the shells within shells that are followed.
const maxNesting = 5

// Line is what a command line would do.
type Line struct {
	// Takes are its git commands that would take or destroy uncommitted changes.
	Takes []Take
	// ReadOnly says that it is known to change no file.
	ReadOnly bool
}

// Read reads a line that would run in the absolute folder. Like a shell, it goes as far as the first syntax error.
func Read(line, folder, home string) Line {
	r := &reader{Line: Line{ReadOnly: true}}
	r.script(line, &scope{dir: folder, vars: map[string]string{"HOME": home}})
	return r.Line
}

type reader struct {
	Line
	nesting int
}

func (r *reader) script(source string, s *scope) {
	if r.nesting++; r.nesting > maxNesting || len(source) > MaxLine {
		r.ReadOnly = false
	}
	defer func() { r.nesting-- }()
	if r.nesting > maxNesting {
		return
	}
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(source[:min(len(source), MaxLine)])) {
		if err != nil {
			r.ReadOnly = false
			return
		}
		r.walk(statement, s)
	}
}

// walk visits every command under a node in order, whatever the conditions around it.
func (r *reader) walk(root syntax.Node, s *scope) {
	inSubshell := func(statements ...*syntax.Stmt) bool {
		inner := s.fork()
		for _, statement := range statements {
			r.walk(statement, inner)
		}
		return false
	}
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell:
			return inSubshell(node.Stmts...)
		case *syntax.CmdSubst:
			return inSubshell(node.Stmts...)
		case *syntax.ProcSubst:
			return inSubshell(node.Stmts...)
		case *syntax.BinaryCmd:
			if node.Op == syntax.Pipe || node.Op == syntax.PipeAll {
				inSubshell(node.X)
				return inSubshell(node.Y)
			}
		case *syntax.Redirect:
			r.ReadOnly = r.ReadOnly && !writes(node)
		case *syntax.WordIter:
			delete(s.vars, node.Name.Value)
		case *syntax.DeclClause:
			s.assign(node.Args)
		case *syntax.CallExpr:
			if len(node.Args) == 0 {
				s.assign(node.Assigns)
			}
			r.call(s.expand(node.Args), s)
		}
		return true
	})
}

func writes(redirect *syntax.Redirect) bool {
	switch redirect.Op {
	case syntax.RdrIn, syntax.DplIn, syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		return false
	}
	target := redirect.Word.Lit()
	return target != "/dev/null" && (redirect.Op != syntax.DplOut || !slices.Contains([]string{"1", "2", "-"}, target))
}

func (r *reader) call(words []string, s *scope) {
	if len(words) == 0 {
		return
	}
	name, args := filepath.Base(words[0]), words[1:]
	switch name {
	case "cd", "pushd", "popd":
		s.changeFolder(name, args)
	case "git":
		r.git(args, s.fork())
	case "eval":
		r.script(strings.ReplaceAll(strings.Join(args, " "), unknown, "$unknown"), s)
	case "sh", "bash", "zsh", "dash":
		parsed := parseOptions(args, "-o", "-O")
		if parsed.has("-c") && len(parsed.operands) > 0 {
			r.script(strings.ReplaceAll(parsed.operands[0], unknown, "$unknown"), s.fork())
		} else {
			r.ReadOnly = false
		}
	default:
		if valued, wraps := wrapperOptions(name); wraps {
			r.wrapped(name, args, valued, s.fork())
		} else {
			r.ReadOnly = r.ReadOnly && onlyReads(name, args)
		}
	}
}

// wrapperOptions reports whether a program runs its arguments as a command, and returns its options that take a value.
func wrapperOptions(name string) (valued []string, wraps bool) {
	switch name {
	case "command", "exec", "nohup", "time":
		return nil, true
	case "env":
		return []string{"-u", "-C"}, true
	case "sudo":
		return []string{"-u", "-g"}, true
	case "nice":
		return []string{"-n"}, true
	case "timeout":
		return []string{"-k", "-s"}, true
	case "xargs":
		return []string{"-I", "-L", "-n", "-P", "-d"}, true
	}
	return nil, false
}

func (r *reader) wrapped(name string, args, valued []string, s *scope) {
	placeholder := ""
	for len(args) > 0 && (strings.HasPrefix(args[0], "-") || strings.Contains(args[0], "=")) {
		option, value := args[0][:min(2, len(args[0]))], args[0][min(2, len(args[0])):]
		if args = args[1:]; value == "" && slices.Contains(valued, option) && len(args) > 0 {
			value, args = args[0], args[1:]
		}
		switch name + " " + option {
		case "command -v", "command -V":
			return
		case "env -C":
			s.enter(value)
		case "xargs -I":
			placeholder = value
		}
	}
	switch {
	case len(args) == 0:
	case name == "timeout":
		args = args[1:]
	case name == "xargs" && placeholder == "":
		args = append(slices.Clip(args), unknown)
	case name == "xargs":
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], placeholder, unknown)
		}
	}
	r.call(args, s)
}

// onlyReads knows the programs with which agents look around. Any other may write.
func onlyReads(name string, args []string) bool {
	lacks := func(prefixes ...string) bool {
		return !slices.ContainsFunc(args, func(arg string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(arg, prefix) })
		})
	}
	switch name {
	case "ls", "cat", "head", "tail", "wc", "grep", "rg", "echo", "printf", "pwd", "which", "true", "false", "test", "[",
		"sleep", "stat", "file", "diff", "cut", "tr", "nl", "jq", "du", "df", "ps", "date", "basename", "dirname", "realpath":
		return true
	case "find":
		return lacks("-delete", "-exec", "-ok", "-fprint", "-fls")
	case "sed":
		return len(args) > 1 && args[0] == "-n" && strings.Trim(args[1], "0123456789,$") == "p" && lacks("-i", "--in-place")
	}
	return false
}
