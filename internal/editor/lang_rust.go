package editor

import (
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"session-bridge/internal/editor/document"
	"session-bridge/internal/editor/headless"
	"session-bridge/internal/editor/lsp"
	"session-bridge/internal/fault"
	"session-bridge/internal/workspace"
)

// rust is Rust, with rust-analyzer.
type rust struct{ standard }

func (rust) server() headless.Spec {
	return headless.Spec{
		Name: "rust-analyzer", Command: []string{"rust-analyzer"}, Extensions: []string{"rs"}, Formats: true,
		Get: "rustup component add rust-analyzer",
		// These outrank a project's .cargo/config.toml.
		Env:      []string{"RUSTC=rustc", "RUSTC_WRAPPER=", "RUSTC_WORKSPACE_WRAPPER="},
		Settings: rustSettings, ReportsStatus: true,
	}
}

func (rust) modules(_ *View, files []string) [][]string { return [][]string{files} }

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
