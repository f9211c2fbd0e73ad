package editor

import "session-bridge/internal/editor/headless"

// python is Python, with pyright.
type python struct{ standard }

func (python) server() headless.Spec {
	return headless.Spec{
		Name: "pyright", Command: []string{"pyright-langserver", "--stdio"}, Extensions: []string{"py", "pyi"},
		Get: "npm install -g pyright",
	}
}
