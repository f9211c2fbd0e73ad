LINT_TARGETS += lint-opencode-plugin

# The plugin borrows the extension's linter and type checker.
.PHONY: lint-opencode-plugin
lint-opencode-plugin: editors/vscode/node_modules/.package-lock.json
	cd internal/opencode && NODE_PATH=../../editors/vscode/node_modules ../../editors/vscode/node_modules/.bin/eslint .
	editors/vscode/node_modules/.bin/tsc -p internal/opencode
