package shell

import (
	"slices"
	"strings"
)

// options are a command's arguments, as git and getopt read them.
type options struct {
	// given has each option with its dashes, and its values.
	given map[string][]string
	// operands stand before "--", and paths after it.
	operands, paths []string
	dashes          bool
}

// parseOptions is told the options that take a value.
func parseOptions(args []string, valued ...string) options {
	parsed := options{given: map[string][]string{}}
	add := func(name, value string, attached bool) {
		if !attached && slices.Contains(valued, name) && len(args) > 0 {
			value, args = args[0], args[1:]
		}
		parsed.given[name] = append(parsed.given[name], value)
	}
	for len(args) > 0 {
		arg := args[0]
		switch args = args[1:]; {
		case arg == "--":
			parsed.paths, parsed.dashes = args, true
			return parsed
		case strings.HasPrefix(arg, "--"):
			add(strings.Cut(arg, "="))
		case len(arg) > 1 && arg[0] == '-':
			for i := 1; i < len(arg); i++ {
				name := "-" + arg[i:i+1]
				if slices.Contains(valued, name) {
					add(name, arg[i+1:], i+1 < len(arg))
					break
				}
				add(name, "", true)
			}
		default:
			parsed.operands = append(parsed.operands, arg)
		}
	}
	return parsed
}

func (o options) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return o.given[name] != nil })
}

// all are the arguments that are no options.
func (o options) all() []string { return slices.Concat(o.operands, o.paths) }
