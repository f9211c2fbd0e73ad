#!/usr/bin/env bash
# Installs the official MCP TypeScript SDK, as .tools/mcp-sdk. Version 1 speaks
# the protocol of 2025, and version 2 also the stateless one of 2026.
set -euo pipefail

first=1.32.3
second=2.6.0

folder=mcp-sdk-$first-$second
if [ ! -f ".tools/$folder/node_modules/.package-lock.json" ]; then
	mkdir -p ".tools/$folder"
	npm install --prefix ".tools/$folder" --ignore-scripts --no-audit --no-fund --no-package-lock \
		--loglevel=error "@modelcontextprotocol/sdk@$first" "@modelcontextprotocol/client@$second"
fi
ln -sfn "$folder" .tools/mcp-sdk
