package headless

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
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

	// Flags gives further arguments that only some versions take. A command of the user's own gets none.
	Flags func(program string) []string
	// Env is added to the server's environment.
	Env []string
	// Setup runs for each call. The files are those of the workspace that are not ignored.
	Setup func(program, root string, files []string) (Setup, error)
	// Pulls says that it can be asked for diagnostics, whatever it declares.
	Pulls bool
	// AwaitNew is set for a server that ignores reports of changed files, so that those have to be
	// opened in it. It returns once a new file may be opened.
	AwaitNew func(ctx context.Context, server lsp.Server, path string, created time.Time)
	// Isolated, if set, reports whether a change to a file can matter only to the files that name it.
	Isolated func(path string) bool
	// OpensChanges says that it reads changed files in the background, so that only opening them makes sure.
	OpensChanges bool
	// Status is set for a server that is loading until it tells otherwise. It adds advice to a complaint.
	Status func(complaint string) string
	// RegistersPulls says that it offers to be asked for diagnostics only after it has started.
	RegistersPulls bool
	// ParsesOnOpen says that it learns of a file by having it opened, and then pushes its diagnostics once.
	// Its files stay open, since it would keep a closed one's old symbols.
	ParsesOnOpen bool

	known bool
}

// Setup is what a server is given for one project. When it changes, the server is started again.
type Setup struct {
	// Options are its initialization options, which also answer workspace/configuration for its name.
	Options lsp.Object
	// Sections answer workspace/configuration for other names.
	Sections lsp.Object
	// Inputs are the files and folders that it reads only once, or follows unreliably. They need not exist.
	Inputs []string
}

// fingerprint changes with the setup, and with any of its inputs.
func (s Setup) fingerprint() string {
	times := make([]int64, len(s.Inputs))
	for i, path := range s.Inputs {
		if info, err := os.Stat(path); err == nil {
			times[i] = info.ModTime().UnixNano() + info.Size()
		}
	}
	encoded, _ := json.Marshal([]any{s, times})
	return string(encoded)
}

// launch is all that a server's start depends on.
type launch struct {
	spec          Spec
	program, root string
	setup         Setup
	fingerprint   string
}

func (s Spec) launch(root string, files []string) (l launch, err error) {
	l.spec, l.root = s, root
	if l.program, err = s.Program(); err == nil && s.Setup != nil {
		l.setup, err = s.Setup(l.program, root, files)
	}
	l.fingerprint = fmt.Sprintf("%q %q %s", s.Command, s.Extensions, l.setup.fingerprint())
	return l, err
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
			spec.Command, spec.Flags = own[name].Command, nil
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
