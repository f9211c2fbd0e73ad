// Package sessionbridge embeds the Claude Code plugin, whose root is the repository's.
package sessionbridge

import "embed"

// Plugin is the plugin's files, without the binary.
//
//go:embed .claude-plugin bin commands hooks skills
var Plugin embed.FS
