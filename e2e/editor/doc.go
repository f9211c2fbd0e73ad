// Package editor holds the tests of the editor tools and hooks against real
// VS Code, Neovim, language servers and Claude Code.
package editor
