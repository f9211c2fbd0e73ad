// Package language tells a file's programming language from its name.
package language

import (
	"path/filepath"
	"strings"
)

// Of returns LSP's name for the language of a source file, or "" for prose, data and the unknown.
func Of(path string) string {
	switch extension := Extension(path); extension {
	case "go", "c", "java", "lua", "php", "swift", "zig", "dart", "scala", "vue", "svelte":
		return extension
	case "ts", "mts", "cts":
		return "typescript"
	case "tsx":
		return "typescriptreact"
	case "js", "mjs", "cjs":
		return "javascript"
	case "jsx":
		return "javascriptreact"
	case "py", "pyi":
		return "python"
	case "rs":
		return "rust"
	case "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx":
		return "cpp"
	case "cs":
		return "csharp"
	case "rb":
		return "ruby"
	case "kt", "kts":
		return "kotlin"
	case "ex", "exs":
		return "elixir"
	case "hs":
		return "haskell"
	}
	return ""
}

// Extension is the end of a file's name, in lower case and without the dot.
func Extension(path string) string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
}

// Script reports whether the file is TypeScript or JavaScript.
func Script(path string) bool {
	id := Of(path)
	return strings.HasPrefix(id, "typescript") || strings.HasPrefix(id, "javascript")
}

// Family joins the languages whose files can use each other's names.
func Family(path string) string {
	switch id := Of(path); {
	case Script(path):
		return "script"
	case id == "c":
		return "cpp"
	case id != "":
		return id
	}
	return Extension(path)
}
