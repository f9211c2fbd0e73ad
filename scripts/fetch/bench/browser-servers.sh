#!/usr/bin/env bash
# Installs the two browser servers that the benchmark compares bridge with.
set -euo pipefail
playwright=0.0.86
devtools=1.13.0
folder=browser-servers-$playwright-$devtools
if [ ! -x ".tools/$folder/node_modules/.bin/chrome-devtools-mcp" ]; then
	mkdir -p ".tools/$folder"
	npm install --prefix ".tools/$folder" --ignore-scripts --no-audit --no-fund --no-package-lock --loglevel=error \
		"@playwright/mcp@$playwright" "chrome-devtools-mcp@$devtools"
fi
mkdir -p .tools/bin
for name in playwright-mcp chrome-devtools-mcp; do
	ln -sfn "../$folder/node_modules/.bin/$name" ".tools/bin/$name"
done
