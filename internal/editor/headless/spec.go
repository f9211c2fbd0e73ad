package headless

import (
	"context"
	"maps"
	"os/exec"
	"slices"
	"time"

	"session-bridge/internal/editor/language"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/fault"
	"session-bridge/internal/text"
)

// Spec says how to run a language server.
type Spec struct {
	Name    string
	Command []string
	// Extensions are the ends of the file names that it serves, without the dot.
	Extensions []string
	// Get says how to install it.
	Get string
	// Formats says that it is known to format.
	Formats bool

	// Env is added to the server's environment.
	Env []string
	// Settings gives its initialization options, which also answer workspace/configuration.
	Settings func(program, root string) (lsp.Object, error)
	// Pulls says that it can be asked for diagnostics, whatever it declares.
	Pulls bool
	// AwaitNew is set for a server that ignores reports of changed files, so that those have to be
	// opened in it. It returns once a new file may be opened.
	AwaitNew func(ctx context.Context, server lsp.Server, path string, created time.Time)
	// ReportsStatus says that it is loading until it tells otherwise.
	ReportsStatus bool

	known bool
}

// Specs returns the user's own servers, followed by the known ones. One of a
// known name changes only what it sets.
func Specs(known []Spec, own map[string]Spec) []Spec {
	for i := range known {
		known[i].known = true
	}
	var specs []Spec
	for _, name := range slices.Sorted(maps.Keys(own)) {
		spec := Spec{Name: name, Get: "correct editor.servers." + name + ".command with `bridge config`"}
		if i := slices.IndexFunc(known, func(s Spec) bool { return s.Name == name }); i >= 0 {
			spec = known[i]
			known = slices.Delete(known, i, i+1)
		}
		if len(own[name].Command) > 0 {
			spec.Command = own[name].Command
		} else if spec.Command == nil {
			spec.Command = []string{name}
		}
		if len(own[name].Extensions) > 0 {
			spec.Extensions = nil
			for _, extension := range own[name].Extensions {
				spec.Extensions = append(spec.Extensions, language.Extension("."+extension))
			}
		}
		specs = append(specs, spec)
	}
	return append(specs, known...)
}

// SpecFor returns the first of the specs that serves a file.
func SpecFor(specs []Spec, path string) (Spec, bool) {
	i := slices.IndexFunc(specs, func(s Spec) bool { return s.serves(path) })
	if i < 0 {
		return Spec{}, false
	}
	return specs[i], true
}

func (s Spec) serves(path string) bool {
	return slices.Contains(s.Extensions, language.Extension(path))
}

// Program finds the server's program, or says how to get it.
func (s Spec) Program() (string, error) {
	program, err := exec.LookPath(s.Command[0])
	if err != nil {
		return "", fault.New(fault.Unsupported, "the language server %s is not on PATH", text.Line(s.Command[0])).WithHint("To get it: %s", s.Get)
	}
	return program, nil
}
