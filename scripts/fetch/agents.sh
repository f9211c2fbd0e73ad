#!/usr/bin/env bash
# Codex CLI, OpenCode and Gemini CLI, each from its maker's package.
set -euo pipefail
codex=0.177.3 opencode=1.19.5 gemini=0.72.0
platform=$(node -p 'process.platform + "-" + process.arch')

# They stay out of .tools/bin, where every test of install and doctor would find them and start them.
offer() { mkdir -p .tools/agents && rm -f ".tools/bin/${1##*/}" && ln -sfn "../$1" ".tools/agents/${1##*/}"; }

from_npm "codex-$codex" "@openai/codex@$codex"
offer "codex-$codex/node_modules/.bin/codex"

# The general package picks its program in an install script, so this takes the platform's own.
from_npm "opencode-$opencode" "opencode-$platform@$opencode"
offer "opencode-$opencode/node_modules/opencode-$platform/bin/opencode"

from_npm "gemini-$gemini" "@google/gemini-cli@$gemini"
offer "gemini-$gemini/node_modules/.bin/gemini"
