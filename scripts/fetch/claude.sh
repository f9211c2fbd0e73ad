#!/usr/bin/env bash
# Installs the Claude Code client that the tests drive, as .tools/bin/claude.
set -euo pipefail

version=2.1.358

# The native program comes in a package for the platform, which npm picks among
# the optional dependencies. It runs without the install script.
platform=$(node -p 'process.platform + "-" + process.arch')
program=claude-$version/node_modules/@anthropic-ai/claude-code-$platform/claude
if [ ! -x ".tools/$program" ]; then
	mkdir -p ".tools/claude-$version"
	npm install --prefix ".tools/claude-$version" --ignore-scripts --no-audit --no-fund --no-package-lock \
		--loglevel=error "@anthropic-ai/claude-code@$version"
fi
mkdir -p .tools/bin
ln -sfn "../$program" .tools/bin/claude
