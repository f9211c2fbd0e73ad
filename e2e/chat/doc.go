// Package chat tests the dialog, the chat panel and the palette in real VS Code,
// with the real Claude Code client against the scripted API.
package chat
