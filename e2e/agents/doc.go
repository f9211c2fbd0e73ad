// Package agents tests that Claude Code, Codex CLI, OpenCode and Gemini CLI are peers after `bridge install` alone.
package agents
