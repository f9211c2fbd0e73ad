#!/usr/bin/env bash
# The two browser servers that the benchmark compares bridge with.
set -euo pipefail
from_npm browser-servers @playwright/mcp@0.0.86 chrome-devtools-mcp@1.13.0
offer browser-servers/node_modules/.bin/{playwright-mcp,chrome-devtools-mcp}
