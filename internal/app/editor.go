package app

type editorState struct{}

func (a *App) editorArea() area { return area{} }

// editorNames returns a function that names the live editor for a session's
// folder (vscode, nvim), or gives "". It is called for every row of `peers`.
func (a *App) editorNames() func(folder string) string { return func(string) string { return "" } }

// VSIX returns the VS Code extension's package.
func (a *App) VSIX() ([]byte, error) { return nil, nil }
