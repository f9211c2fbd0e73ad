#!/usr/bin/env bash
# The official MCP TypeScript SDK. Version 1 speaks the protocol of 2025, and version 2 also the stateless one of 2026.
set -euo pipefail
from_npm mcp-sdk @modelcontextprotocol/sdk@1.32.3 @modelcontextprotocol/client@2.6.0
