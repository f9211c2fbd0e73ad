#!/usr/bin/env bash
# The Claude Code client. Its native program comes in a package for the platform,
# which npm picks among the optional dependencies.
set -euo pipefail
version=2.1.358
from_npm "claude-$version" "@anthropic-ai/claude-code@$version"
offer "claude-$version/node_modules/@anthropic-ai/claude-code-$(node -p 'process.platform + "-" + process.arch')/claude"
