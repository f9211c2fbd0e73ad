// Package mesh tests the mesh with real processes: the built binary, its MCP
// server, its hooks, and the real Claude Code client against a scripted API.
package mesh
