package editor

import "session-bridge/internal/editor/headless"

// clang is C and C++, with clangd.
type clang struct{ standard }

func (clang) server() headless.Spec {
	return headless.Spec{
		// Its background index would be written into the project.
		Name: "clangd", Command: []string{"clangd", "--background-index=false"}, Formats: true,
		Extensions: []string{"c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx"},
		Get:        "apt install clangd, or brew install llvm",
	}
}

func (clang) editCommands() []string { return []string{"clangd.applyFix", "clangd.applyTweak"} }
