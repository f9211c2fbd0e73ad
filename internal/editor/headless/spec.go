package headless

import (
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/language"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
	"session-bridge/internal/workspace"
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

	known bool
	env   []string
	// settings are its initialization options, and its answer to workspace/configuration.
	settings func(program, root string) (lsp.Object, error)
	// watchesDisk says that it takes no word of changed files, so those have to be opened in it.
	watchesDisk bool
	// reportsStatus says that it is loading until it tells otherwise.
	reportsStatus bool
}

// Specs returns the user's own servers, followed by the known ones. One of a
// known name changes only what it sets.
//
// Read tools start these without approval, so each is set up to run no program of the project's.
func Specs(own map[string]Spec) []Spec {
	known := []Spec{{
		Name: "gopls", Command: []string{"gopls"}, Extensions: []string{"go"}, Formats: true,
		Get:      "go install golang.org/x/tools/gopls@latest",
		settings: fixed(lsp.Object{"symbolScope": "workspace", "linksInHover": false}),
	}, {
		Name: "typescript-language-server", Command: []string{"typescript-language-server", "--stdio"}, Formats: true,
		Extensions: []string{"ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"},
		Get:        "npm install -g typescript-language-server typescript@6",
		settings:   typeScriptSettings, watchesDisk: true,
	}, {
		Name: "pyright", Command: []string{"pyright-langserver", "--stdio"}, Extensions: []string{"py", "pyi"},
		Get: "npm install -g pyright",
	}, {
		Name: "rust-analyzer", Command: []string{"rust-analyzer"}, Extensions: []string{"rs"}, Formats: true,
		Get: "rustup component add rust-analyzer",
		// These outrank a project's .cargo/config.toml.
		env:      []string{"RUSTC=rustc", "RUSTC_WRAPPER=", "RUSTC_WORKSPACE_WRAPPER="},
		settings: rustSettings, reportsStatus: true,
	}, {
		// Its background index would be written into the project.
		Name: "clangd", Command: []string{"clangd", "--background-index=false"}, Formats: true,
		Extensions: []string{"c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx"},
		Get:        "apt install clangd, or brew install llvm",
	}}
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

func fixed(settings lsp.Object) func(string, string) (lsp.Object, error) {
	return func(string, string) (lsp.Object, error) { return settings, nil }
}

// typeScriptSettings pins the TypeScript that was installed with the server,
// which would otherwise run the one in the project's node_modules.
func typeScriptSettings(program, root string) (lsp.Object, error) {
	compiler, _ := exec.LookPath("tsc")
	for _, near := range []string{program, compiler} {
		for folder := workspace.Real(near); near != "" && folder != "/"; folder = filepath.Dir(folder) {
			library := filepath.Join(folder, "node_modules", "typescript")
			tsserver := workspace.Real(filepath.Join(library, "lib", "tsserver.js"))
			projects := workspace.Within(root, library) && !workspace.Within(root, near)
			if !projects && statedir.Exists(tsserver) && statedir.Exists(filepath.Join(library, "package.json")) {
				return lsp.Object{
					"disableAutomaticTypingAcquisition": true,
					// The syntax server would answer from one file while the project loads.
					"tsserver": lsp.Object{"path": tsserver, "useSyntaxServer": "never"},
				}, nil
			}
		}
	}
	return nil, fault.New(fault.Unsupported, "typescript-language-server has no TypeScript beside it, and a project's own copy is never run").
		WithHint("To get it: npm install -g typescript@6")
}

// rustSettings refuses a project that names a toolchain by its path, since rustup would run the programs there.
func rustSettings(_, root string) (lsp.Object, error) {
	for _, name := range []string{"rust-toolchain", "rust-toolchain.toml"} {
		var pinned struct {
			Toolchain struct{ Channel, Path string }
		}
		file, _ := document.ReadFile(workspace.Real(filepath.Join(root, name)))
		if toml.Unmarshal([]byte(file.Text), &pinned) != nil {
			pinned.Toolchain.Channel = file.Text // The older form is one bare name.
		}
		if pinned.Toolchain.Path != "" || strings.HasPrefix(strings.TrimSpace(pinned.Toolchain.Channel), "/") {
			return nil, fault.New(fault.Unsupported, "%s names a toolchain by its path, and a project's own programs are never run", name).
				WithHint("Open the project in an editor that has rust-analyzer.")
		}
	}
	return lsp.Object{
		"cargo":     lsp.Object{"buildScripts": lsp.Object{"enable": false}},
		"procMacro": lsp.Object{"enable": false}, "checkOnSave": false,
	}, nil
}
