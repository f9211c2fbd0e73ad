#!/usr/bin/env bash
# What the workbench's tests put into their project: Vite, which serves the page
# that they debug, and VS Code's typings. Vite 6 is the last line that runs on every Node.js 20.
set -euo pipefail
from_npm workbench vite@6.4.6 @types/vscode@1.99.1
offer workbench/node_modules/.bin/vite
