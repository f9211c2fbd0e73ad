LINT_TARGETS += lint-page-scripts

# The scripts that run in a page borrow the extension's linter and type checker.
.PHONY: lint-page-scripts
lint-page-scripts: editors/vscode/node_modules/.package-lock.json
	cd internal/browser && NODE_PATH=../../editors/vscode/node_modules ../../editors/vscode/node_modules/.bin/eslint .
	editors/vscode/node_modules/.bin/tsc -p internal/browser
