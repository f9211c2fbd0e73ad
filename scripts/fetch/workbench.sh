#!/usr/bin/env bash
# Installs what the workbench's tests put into their project: Vite, which serves
# the page that they debug, as .tools/bin/vite, and VS Code's typings beside it.
set -euo pipefail

folder=.tools/workbench
# Vite 6 is the last line that runs on every Node.js 20.
packages=(vite@6.4.6 @types/vscode@1.99.1)

if [ "$(cat "$folder/installed" 2>/dev/null)" != "${packages[*]}" ]; then
	mkdir -p "$folder"
	npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund --no-package-lock --loglevel=error "${packages[@]}"
	echo "${packages[*]}" >"$folder/installed"
fi
mkdir -p .tools/bin
ln -sfn ../workbench/node_modules/.bin/vite .tools/bin/vite
