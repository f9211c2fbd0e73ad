package editor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pelletier/go-toml/v2"

	"session-bridge/internal/editor/backend"
	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/headless"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/fault"
	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
	"session-bridge/internal/workspace"
)

// rust is Rust, with rust-analyzer.
type rust struct{ standard }

// noAutoInstall keeps rustup from downloading a toolchain that a project names.
const noAutoInstall = "RUSTUP_AUTO_INSTALL=0"

func (rust) server() headless.Spec {
	return headless.Spec{
		Name: "rust-analyzer", Command: []string{"rust-analyzer"}, Extensions: []string{"rs"}, Formats: true,
		Get: "rustup component add rust-analyzer",
		// These outrank a project's .cargo/config.toml, which can also name programs to run for a download.
		Env:   []string{"RUSTC=rustc", "RUSTC_WRAPPER=", "RUSTC_WORKSPACE_WRAPPER=", "CARGO_NET_OFFLINE=true", noAutoInstall},
		Setup: rustSetup, Status: rustComplaint, OpensChanges: true,
	}
}

func (rust) modules(_ *View, files []string) [][]string { return [][]string{files} }

func (rust) traits() traits {
	return traits{
		// Without the suffix, a search finds functions only if no type matches.
		querySuffix: "#", mostSymbols: mostRustSymbols,
		unresolvedToken: "unresolvedReference", inactiveCode: "inactive-code",
	}
}

const mostRustSymbols = 2000

// Any file of a crate can use any other without naming it.
func (rust) importers(ctx context.Context, search *importSearch, path string) []string {
	crate := search.folderWith(filepath.Dir(path), "Cargo.toml")
	if crate == "" || search.repeats(crate) {
		return nil
	}
	name := strings.ReplaceAll(readManifest(filepath.Join(crate, "Cargo.toml")).Package.Name, "-", "_")
	users, _ := filesWithWords(ctx, search.View, "rust", cmp.Or(name, "crate"))
	return slices.Concat(search.importing(ctx, path, moduleName(path)), search.under(ctx, path, crate, true), users)
}

func (rust) noteCaveats(_ context.Context, v *View, path string, _ bool, problems []backend.Problem) {
	v.note("Only `cargo check` finds every error in Rust, such as in paths, borrowing, trait bounds and macros.")
	if slices.ContainsFunc(problems, func(p backend.Problem) bool { return p.Diagnostic.Value.Code == "unlinked-file" }) {
		v.noteUnbuilt(path)
	}
}

// rustComplaint puts the likely cause before what rust-analyzer says it could not load.
func rustComplaint(message string) string {
	if _, err := exec.LookPath("cargo"); err != nil && strings.Contains(message, "Failed to load") {
		return "cargo is not on PATH. " + message
	}
	if strings.Contains(message, "offline") {
		return "`cargo fetch` gets its dependencies. " + message
	}
	return message
}

type manifest struct {
	Package   struct{ Name string }
	Workspace *struct{}
}

// readManifest leaves it to rust-analyzer to complain about a broken one.
func readManifest(path string) (m manifest) {
	file, _ := document.ReadFile(path)
	_ = toml.Unmarshal([]byte(file.Text), &m)
	return m
}

// rustSetup names every Cargo workspace, since rust-analyzer looks only one folder deep.
func rustSetup(_, root string, files []string) (headless.Setup, error) {
	manifests := named(files, "Cargo.toml")
	slices.SortStableFunc(manifests, func(a, b string) int { return len(a) - len(b) })
	projects, workspaces := []string{}, []string{}
	for _, path := range manifests {
		if readManifest(path).Workspace != nil {
			workspaces = append(workspaces, filepath.Dir(path))
		} else if slices.ContainsFunc(workspaces, func(folder string) bool { return workspace.Within(folder, path) }) {
			continue
		}
		projects = append(projects, path)
	}
	inputs := slices.Clone(manifests)
	for _, path := range append(manifests, filepath.Join(root, "Cargo.toml")) {
		for folder := filepath.Dir(path); workspace.Within(root, folder) && folder != "/"; folder = filepath.Dir(folder) {
			if err := refuseOwnToolchain(folder); err != nil {
				return headless.Setup{}, err
			}
		}
	}
	cargo := lsp.Object{"buildScripts": lsp.Object{"enable": false}}
	if library := offlineLibrary(root); library != "" {
		cargo["sysrootSrc"] = library
	}
	return headless.Setup{Inputs: append(inputs, named(files, "rust-toolchain", "rust-toolchain.toml")...), Options: lsp.Object{
		"linkedProjects": projects,
		"cargo":          cargo,
		"procMacro":      lsp.Object{"enable": false}, "checkOnSave": false,
		"cachePriming": lsp.Object{"enable": false},
		// These include names that are not defined.
		"diagnostics": lsp.Object{"experimental": lsp.Object{"enable": true}},
		"workspace":   lsp.Object{"symbol": lsp.Object{"search": lsp.Object{"limit": mostRustSymbols}}},
	}}, nil
}

// sysroots has rustc's answer for each workspace.
var sysroots sync.Map

// offlineLibrary returns a folder of links to the standard library's source, without its Cargo.toml, or "".
// With that file, rust-analyzer needs the library's own dependencies, and without them knows not even Some.
func offlineLibrary(root string) string {
	sysroot, known := sysroots.Load(root)
	if !known {
		ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
		defer cancel()
		rustc := exec.CommandContext(ctx, "rustc", "--print", "sysroot")
		rustc.Dir, rustc.Env = root, append(os.Environ(), noAutoInstall)
		output, err := rustc.Output()
		if err != nil {
			return ""
		}
		sysroot, _ = sysroots.LoadOrStore(root, strings.TrimSpace(string(output)))
	}
	library := workspace.Real(fmt.Sprint(sysroot, "/lib/rustlib/src/rust/library"))
	cache, err := os.UserCacheDir()
	links := filepath.Join(cache, "session-bridge", "rust-"+statedir.Digest(library))
	if err != nil || !statedir.Exists(filepath.Join(library, "Cargo.toml")) || os.MkdirAll(links, statedir.DirMode) != nil {
		return ""
	}
	for _, name := range statedir.Names(library) {
		if !strings.HasPrefix(name, "Cargo.") {
			// Mostly it is there already.
			_ = os.Symlink(filepath.Join(library, name), filepath.Join(links, name))
		}
	}
	return links
}

// refuseOwnToolchain fails for a folder that names a toolchain by its path, since rustup would run the programs there.
func refuseOwnToolchain(folder string) error {
	for _, name := range []string{"rust-toolchain", "rust-toolchain.toml"} {
		path := filepath.Join(folder, name)
		if !statedir.Exists(path) {
			continue
		}
		var pinned struct {
			Toolchain struct{ Channel, Path string }
		}
		file, _ := document.ReadFile(workspace.Real(path))
		if toml.Unmarshal([]byte(file.Text), &pinned) != nil {
			pinned.Toolchain.Channel = file.Text // The older form is one bare name.
		}
		if pinned.Toolchain.Path != "" || strings.HasPrefix(strings.TrimSpace(pinned.Toolchain.Channel), "/") {
			return fault.New(fault.Unsupported, "%s names a toolchain by its path, and a project's own programs are never run", text.Line(path)).
				WithHint("Open the project in an editor that has rust-analyzer.")
		}
	}
	return nil
}
