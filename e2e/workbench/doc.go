// Package workbench tests the families run, debug and vscode against real VS Code, js-debug, Chromium and Vite.
package workbench
