// Package extension is the VS Code extension's source, which needs no build step.
package extension

import "embed"

// Files are what the extension's package holds.
//
//go:embed package.json README.md src
var Files embed.FS
