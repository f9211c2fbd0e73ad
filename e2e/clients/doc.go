// Package clients tests bridge mcp as clients other than the plugin meet it:
// over HTTP, through the official SDK, and with approvals by elicitation.
package clients
